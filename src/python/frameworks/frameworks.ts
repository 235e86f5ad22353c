import { GONE_MEMBERS, MEMBERS, names, shortName } from "../../spec/pypi-names.ts";
import type { Framework } from "./framework.ts";
import { HIGH_LEVEL_SERVER } from "./high-level.ts";
import { LOW_LEVEL_SERVER } from "./low-level.ts";
import { STANDALONE_SERVER } from "./standalone.ts";

export const FRAMEWORKS: readonly Framework[] = [HIGH_LEVEL_SERVER, LOW_LEVEL_SERVER, STANDALONE_SERVER];

function byOwner(pick: (framework: Framework) => Readonly<Record<string, string>> | undefined) {
  const entries = FRAMEWORKS.flatMap((framework) => Object.entries(pick(framework) ?? {}));
  return new Map(entries.map(([owner, text]) => [owner, names(text)]));
}

const PORTED = byOwner(({ portedMembers }) => portedMembers);
const EARLIER = byOwner(({ earlierMembers }) => earlierMembers);

/** Whether every use of this object's members is judged. Of other objects, only members that are gone matter. */
export function isJudgedWhole(owner: string): boolean {
  return PORTED.has(owner);
}

/** Whether an old version has this member of an object, and the new one does not. */
export function isGone(owner: string, name: string): boolean {
  return [GONE_MEMBERS.get(shortName(owner)), EARLIER.get(owner)].some((members) => members?.has(name));
}

/** "absent" is a member that no version has, as in `hasattr(server, "on_error")`. The upgrade changes nothing there. */
export function fateOf(owner: string, name: string): "survives" | "lost" | "absent" {
  if (PORTED.get(owner)?.has(name)) return "survives";
  const members = owner.endsWith("()") ? MEMBERS.get(shortName(owner)) : undefined;
  const isTaken = FRAMEWORKS.some(({ kind, readOnly }) => kind === owner && readOnly?.has(name));
  if (!members || isTaken || isGone(owner, name)) return "lost";
  if (!members.has(name)) return "absent";
  return name.startsWith("_") ? "lost" : "survives";
}

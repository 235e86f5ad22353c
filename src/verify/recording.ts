import { type Script, withSecondRun, writeScript } from "./exercise/script.ts";
import { type Look, lookAt, withSecondStart } from "./observation/look.ts";
import { callsTools, type Target } from "./wire/target.ts";
import { unreachable } from "./wire/unreachable.ts";

/** How a server behaved, for a later one to be held to. */
export interface Recording extends Look {
  readonly exercise?: Script;
}

/** Looks and calls a second time. `script` is one that this server has just been through. */
export async function completed(look: Look, target: Target, script?: Script): Promise<Recording> {
  const twice = look.observations.length > 1 ? look : await withSecondStart(look, target);
  const once = script ?? (callsTools(target) ? await writeScript(target, look.era) : undefined);
  return { ...twice, exercise: once && (await withSecondRun(once, target)) };
}

/** Observes a server twice, in the oldest era that it serves. */
export async function record(target: Target): Promise<Recording> {
  const { look, legacyFailure, stderr } = await lookAt(target, ["legacy", "modern"]);
  if (!look) throw unreachable(target, `No client can use the server: ${legacyFailure}.`, stderr);
  return completed(look, target);
}

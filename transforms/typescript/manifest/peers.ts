import { posix } from "node:path";
import semver from "semver";
import { Refused } from "../../../src/core/refusal.ts";
import type { Snapshot } from "../../../src/core/snapshot.ts";
import { FRAMEWORKS } from "../../../src/spec/npm-frameworks.ts";
import { FLOORS, OLDEST_WITHOUT_MIDDLEWARE, SERVER_PACKAGE } from "../../../src/spec/npm-sdks.ts";
import {
  type Dependency,
  dependencyOf,
  foldersFrom,
  installedRange,
} from "../../../src/typescript/manifest/dependencies.ts";
import { readJson, valueAt } from "../../../src/typescript/manifest/package-json.ts";
import { isHelperFile } from "../../../src/typescript/writer/helper-file.ts";
import type { Need } from "./needs.ts";

/** A dependency, and the range that it demands of another package. */
export interface Peer {
  readonly dependent: Dependency;
  readonly range: string;
}

/** What the direct dependencies in npm's lockfile demand of a package. */
export function lockedPeersOn(snapshot: Snapshot, root: string, name: string): Peer[] {
  const [lock] = foldersFrom(root).flatMap(
    (folder) => readJson(snapshot, posix.join(folder, "package-lock.json")) ?? [],
  );
  const locked = (lock && valueAt(lock, ["packages"])) as Record<
    string,
    { peerDependencies?: Record<string, unknown> }
  >;
  return Object.entries(locked ?? {}).flatMap(([path, entry]) => {
    const range = entry?.peerDependencies?.[name];
    const dependent = typeof range === "string" && dependencyOf(snapshot, root, path.replace(/^node_modules\//, ""));
    return dependent ? { dependent, range } : [];
  });
}

function knownPeersOnServer(snapshot: Snapshot, root: string): Peer[] {
  return FRAMEWORKS.flatMap(({ name, exactPeers = [] }) => {
    const dependent = exactPeers.length > 0 && dependencyOf(snapshot, root, name);
    const installed = installedRange(snapshot, root, name);
    const peer = exactPeers.findLast(({ from }) => !semver.validRange(installed) || !semver.gtr(from, installed));
    return dependent && peer ? { dependent, range: peer.server } : [];
  });
}

/** Where a dependency takes only an older server package than the floor, the code gets that one, if it can run on it. */
export function heedingPeers(snapshot: Snapshot, root: string, needs: ReadonlyMap<string, Need>): Map<string, Need> {
  const floor = FLOORS.get(SERVER_PACKAGE) ?? "";
  const peer = [...lockedPeersOn(snapshot, root, SERVER_PACKAGE), ...knownPeersOnServer(snapshot, root)].find(
    ({ range }) => semver.validRange(range) && semver.gtr(floor, range),
  );
  if (!peer) return new Map(needs);
  const { dependent, range } = peer;
  const usesMiddleware = snapshot.paths.some(
    (path) => path.startsWith(root) && isHelperFile(path) && /\.use\(| use["']/.test(snapshot.read(path) ?? ""),
  );
  const oldest = usesMiddleware ? floor : OLDEST_WITHOUT_MIDDLEWARE;
  const version = semver.minVersion(range)?.version ?? "0.0.0";
  if (semver.lt(version, oldest)) {
    const detail = `${dependent.name} ${dependent.range} takes only ${SERVER_PACKAGE} ${range}, and the migrated code needs ${oldest}.`;
    throw new Refused("conflicting-peer", dependent.span, detail);
  }
  const pinned = (name: string, need: Need): Need =>
    need.floor === floor && FLOORS.has(name) ? { ...need, floor: version, pinnedBy: dependent.name } : need;
  return new Map([...needs].map(([name, need]) => [name, pinned(name, need)]));
}

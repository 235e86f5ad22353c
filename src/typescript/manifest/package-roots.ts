import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Snapshot } from "../../core/snapshot.ts";
import { readManifest } from "./package-json.ts";

/** What a copy of a manifest has in common with it, also once the copy is out of date. */
const IDENTITY = ["name", "main", "bin"];

/** Gives the folder of the package.json that declares a file's dependencies; "" for the snapshot's root. */
export function rootFinder(snapshot: Snapshot): (path: string) => string {
  const roots = new Map<string, string>([[".", ""]]);
  const rootAt = (folder: string): string => {
    const known = roots.get(folder);
    if (known !== undefined) return known;
    const above = rootAt(posix.dirname(folder));
    const root = declaresPackage(snapshot, folder) && !isCopy(snapshot, folder, above) ? folder : above;
    roots.set(folder, root);
    return root;
  };
  return (path) => rootAt(posix.dirname(path));
}

export function owningRoot(path: string, snapshot: Snapshot): string {
  return rootFinder(snapshot)(path);
}

/** A package.json that only sets "type" for a build folder declares nothing. */
function declaresPackage(snapshot: Snapshot, folder: string): boolean {
  const manifest = `${folder}/package.json`;
  return snapshot.has(manifest) && /"(name|\w*[dD]ependencies)"|^$/.test(snapshot.read(manifest) ?? "");
}

/** The compiler copies a package.json that the source imports into its output, where nothing installs from it. */
function isCopy(snapshot: Snapshot, folder: string, above: string): boolean {
  const { data } = readManifest(snapshot, folder) ?? {};
  const name = JSON.stringify(data?.name);
  if (!data?.name || !snapshot.read(posix.join(above, "package.json"))?.includes(name)) return false;
  const original = readManifest(snapshot, above)?.data;
  const isWorkspace = original?.workspaces !== undefined || snapshot.has(posix.join(above, "pnpm-workspace.yaml"));
  return !isWorkspace && IDENTITY.every((key) => isDeepStrictEqual(data[key], original?.[key]));
}

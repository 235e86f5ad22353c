import { posix } from "node:path";
import type { Snapshot } from "../../core/snapshot.ts";
import type { Registry } from "../../spec/other-sdks.ts";
import type { Dependency } from "./dependencies.ts";

/** Each registry's lockfile, and where it has a package's name and version. */
const LOCKFILES: Readonly<Partial<Record<Registry, readonly [file: string, entry: RegExp]>>> = {
  crates: ["Cargo.lock", /^name = "(.+)"\nversion = "(.+)"/gm],
  rubygems: ["Gemfile.lock", /^ {4}(\S+) \((.+)\)$/gm],
  packagist: ["composer.lock", /"name": "([^"]+)",\s*"version": "([^"]+)"/g],
  nuget: ["packages.lock.json", /"([\w.]+)": \{[^{}]*?"resolved": "([^"]+)"/g],
  swift: ["Package.resolved", /"location" ?: "[^"]*?([\w-]+\/[\w-]+?)(?:\.git)?"[^}]*?"version" ?: "([^"]+)"/g],
};

/** What is installed, where a lockfile beside or above the manifest holds just one version. */
export function lockedVersion(snapshot: Snapshot, { file, registry, name }: Dependency): string | undefined {
  const [lockfile, entry] = LOCKFILES[registry] ?? [];
  const text = lockfile && nearest(snapshot, file, lockfile);
  const versions = new Set(
    [...(text && entry ? text.matchAll(entry) : [])].flatMap(([, locked, version]) => (locked === name ? version : [])),
  );
  return versions.size === 1 ? [...versions][0] : undefined;
}

/** The text of the file with this name in the same folder, or the closest above. */
export function nearest(snapshot: Snapshot, from: string, name: string): string | undefined {
  const folder = posix.dirname(from);
  return snapshot.read(posix.join(folder, name)) ?? (folder === "." ? undefined : nearest(snapshot, folder, name));
}

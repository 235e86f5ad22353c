import { posix } from "node:path";
import type { Span } from "../../core/edits.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import type { Framework } from "../../spec/npm-frameworks.ts";

/** The file that makes a package a server on a framework. */
export function configurationIn(snapshot: Snapshot, root: string, { configuration }: Framework): Span | undefined {
  const file = configuration?.files.map((name) => posix.join(root, name)).find((path) => snapshot.has(path));
  const match = file && (configuration?.says ?? /^/).exec(snapshot.read(file) ?? "");
  return match ? { file, start: match.index, end: match.index + match[0].length } : undefined;
}

import type { Snapshot } from "../../core/snapshot.ts";
import { foldersUp, inFolder } from "../program/layout.ts";

/** The version of a package in the nearest lockfile, compiled list or frozen list. */
export function lockedVersion(snapshot: Pick<Snapshot, "read">, root: string, name: string): string | undefined {
  const entry = new RegExp(String.raw`^(?:name = "${name}"\nversion = "|${name}(?:\[.*\])?==)(\d[\d.]*)`, "m");
  const files = foldersUp(root).flatMap((folder) =>
    ["uv.lock", "poetry.lock", "pdm.lock", "requirements.txt"].map((file) => inFolder(folder, file)),
  );
  return files.map((file) => entry.exec(snapshot.read(file) ?? "")?.[1]).find(Boolean);
}

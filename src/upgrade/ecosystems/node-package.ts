import { posix } from "node:path";
import ignore from "ignore";
import { parse as parseYaml } from "yaml";
import { relativePath } from "../../disk/paths.ts";
import { type Folder, parsed, tableAt, textAt, textsAt } from "./folder.ts";

export interface NodePackage {
  readonly folder: Folder;
  readonly manifest: unknown;
  readonly name: string | undefined;
  readonly scripts: Readonly<Record<string, string>>;
  /** Those for development too. */
  readonly dependencies: Readonly<Record<string, string>>;
}

export function nodePackage(folder: Folder): NodePackage {
  const manifest = parsed(folder, "package.json", JSON.parse);
  return {
    folder,
    manifest,
    name: textAt(manifest, "name"),
    scripts: tableAt(manifest, "scripts"),
    dependencies: { ...tableAt(manifest, "dependencies"), ...tableAt(manifest, "devDependencies") },
  };
}

function isMember(workspace: Folder, member: Folder): boolean {
  const { manifest } = nodePackage(workspace);
  const patterns = [
    ...textsAt(parsed(workspace, "pnpm-workspace.yaml", parseYaml), "packages"),
    ...textsAt(manifest, "workspaces"),
    ...textsAt(manifest, "workspaces", "packages"),
  ];
  // As patterns for the manifest, so that `packages/*` does not take in a package inside a member.
  const rules = patterns.map((pattern) => pattern.replace(/^(!?)(?:\.\/)?(.*?)\/?$/, "$1/$2/package.json"));
  return ignore()
    .add(rules)
    .ignores(posix.join(relativePath(workspace.path, member.path), "package.json"));
}

/** Where a package is installed from: its workspace, or else its own folder. */
export function workspaceOf(folder: Folder): Folder {
  return folder.upwards().find((above) => above !== folder && isMember(above, folder)) ?? folder;
}

/** The members of its workspace that a package depends on, each after those that it depends on itself. */
export function localDependencies(own: NodePackage, workspace: Folder): NodePackage[] {
  const members = workspace
    .files()
    .filter((file) => file.endsWith("/package.json"))
    .map((file) => workspace.inner(posix.dirname(file)))
    .filter((folder) => isMember(workspace, folder))
    .map(nodePackage);
  const seen = new Set([own.name]);
  const neededBy = ({ dependencies }: NodePackage): NodePackage[] =>
    members.flatMap((member) => {
      if (!member.name || !Object.hasOwn(dependencies, member.name) || seen.has(member.name)) return [];
      seen.add(member.name);
      return [...neededBy(member), member];
    });
  return neededBy(own);
}

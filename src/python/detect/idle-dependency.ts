import { lockedVersion } from "../manifest/locks.ts";
import { allowsFrom } from "../manifest/ranges.ts";
import { normalised, type Requirement } from "../manifest/requirement.ts";
import type { Analysis } from "../model/analysis.ts";
import { importedModules } from "../model/workspace.ts";

const LOCKFILE = /(\.lock|(^|\/)pylock[^/]*\.toml|\.egg-info\/[^/]*)$/;
/** Whatever may import a package or run its command, or tell a user to. */
const MAY_USE =
  /(^|\/)((Docker|Container|Proc|Make|[Jj]ust)file[^/]*|[^/.]+|[^/]*\.(py|ipynb|ya?ml|toml|cfg|ini|conf|service|(ba|z)?sh|bat|cmd|ps1|json|md|rst))$/;
/** Another package finds these through their entry points. */
const LOADED_UNNAMED = /instrument|telemetry|plugin|extension/;
const NO_VERSION_YET = "9999";

/**
 * Whether a dependency with MCP in its name is only installed: nothing imports it or runs it, the SDK does not come
 * through it, and the installer is free to choose a release of it that allows the new SDK.
 */
export function isIdleDependency({ program, files, manifests, sdks, root }: Analysis, entry: Requirement): boolean {
  const { snapshot } = program;
  const declared = [...sdks.mcp.requirements, ...sdks.fastmcp.requirements];
  const hasOwnSdk = declared.some(({ file, isOptional }) => file === entry.file && !isOptional);
  if (!entry.name.includes("mcp") || !hasOwnSdk || entry.isLinked || !allowsFrom(entry.specifier, NO_VERSION_YET))
    return false;
  if (LOADED_UNNAMED.test(entry.name)) return false;

  // Its modules may go by another name. Any counts that shares a word with it, unless another package has that name.
  const declaredNames = new Set(manifests.flatMap(({ requirements }) => requirements.map(({ name }) => name)));
  const words = entry.name.split("-");
  const isAnother = (name: string): boolean =>
    name !== entry.name && (declaredNames.has(name) || lockedVersion(snapshot, root, name) !== undefined);
  const mayBeIts = (module: string): boolean =>
    !/^(fast)?mcp$/.test(module) &&
    (/mcp/i.test(module) ||
      normalised(module)
        .split("-")
        .some((word) => words.includes(word))) &&
    !isAnother(normalised(module));
  if (files.some((file) => importedModules(program, file).some(mayBeIts))) return false;

  const declarations = manifests.flatMap(({ requirements }) => requirements.filter(({ name }) => name === entry.name));
  const mention = new RegExp(String.raw`(?<![a-z\d])${entry.name}(?![a-z\d])`, "g");
  return snapshot.paths
    .filter((file) => file.startsWith(root) && MAY_USE.test(file) && !LOCKFILE.test(file))
    .every((file) => {
      const mentions = normalised(snapshot.read(file) ?? "").match(mention) ?? [];
      return mentions.length <= declarations.filter((declaration) => declaration.file === file).length;
    });
}

import { join } from "node:path";
import ignore from "ignore";
import type { PackagePlan } from "../core/plan.ts";
import { type FileSource, Snapshot, type Unreadable } from "../core/snapshot.ts";
import { folderOf, isUnder, relativePath } from "../disk/paths.ts";
import type { Config } from "./config.ts";

const SOURCE = /\.([cm]?[jt]s|[jt]sx|py|go)$/;
const MANIFEST = /(^|\/)(package\.json|pyproject\.toml)$/;
const USES_SDK = /["']@modelcontextprotocol\/|^\s*(?:from|import) (?:fast)?mcp\b/m;
const MAY_HOLD_SERVER_CODE = new RegExp(
  `${USES_SDK.source}|session[-_]?id|getClient(?:Version|Capabilities)|elicit|"github.com/(?:mark3labs|modelcontextprotocol)/`,
  "im",
);

const WITHHELD: Unreadable = {
  cause: "the configuration ignores it, but it may hold part of the server, so take it off that list",
  glimpse: "",
};

/** Whether the configuration ignores a path of the snapshot. A folder's path ends in "/". */
export function ignoreRules({ folder, ignore: patterns = [] }: Config, root: string): (path: string) => boolean {
  if (patterns.length === 0) return () => false;
  // "./vendor" is how many people write "/vendor", and git's syntax would match nothing for it.
  const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(
    patterns.map((pattern) => pattern.normalize().replace(/^(!?)\.\//, "$1/")),
  );
  return (path) => {
    // macOS and editors may spell an accented letter in different ways.
    const fromConfig = relativePath(folder, join(root, path)).normalize();
    return !fromConfig.startsWith("../") && rules.ignores(path.endsWith("/") ? `${fromConfig}/` : fromConfig);
  };
}

function mentions(source: FileSource, path: string, pattern: RegExp): boolean {
  const content = SOURCE.test(path) ? source.read(path) : "";
  return pattern.test(typeof content === "string" ? content : (content.glimpse ?? ""));
}

/**
 * The files as the planners see them. Ignoring a file must not make a rewrite unsafe, so one that may hold
 * server code stays, as a file that cannot be read: a server that imports it is not migrated.
 */
export function snapshotWithout(source: FileSource, paths: readonly string[], ignored: ReadonlySet<string>): Snapshot {
  return new Snapshot({
    paths: paths.filter((path) => !ignored.has(path) || mentions(source, path, MAY_HOLD_SERVER_CODE)),
    read: (path) => (ignored.has(path) ? WITHHELD : source.read(path)),
  });
}

/** Tells of ignored files that were written for the SDK which their package is about to leave. */
export function withIgnoredNote(plan: PackagePlan, source: FileSource, ignored: ReadonlySet<string>): PackagePlan {
  if (!plan.install || ignored.size === 0) return plan;
  const inner = source.paths
    .filter((path) => MANIFEST.test(path))
    .map(folderOf)
    .filter((folder) => !isUnder(folder, plan.root));
  const files = [...ignored]
    .filter((path) => isUnder(plan.root, path) && !inner.some((folder) => isUnder(folder, path)))
    .filter(
      (path) => (path.endsWith(".py") ? "python" : "typescript") === plan.language && mentions(source, path, USES_SDK),
    );
  if (files.length === 0) return plan;
  const named = files.length > 1 ? `${files[0]} and ${files.length - 1} more` : files[0];
  const note = `Ignored files use the SDK and are not rewritten (${named}). They may not run on the new dependencies.`;
  return { ...plan, notes: [...plan.notes, note] };
}

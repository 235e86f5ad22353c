import type { Span } from "../../core/edits.ts";
import type { Finding } from "../../core/finding.ts";
import type { PackagePlan } from "../../core/plan.ts";
import { reportOnly } from "../../core/report-only.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { isTestFile } from "../../core/test-files.ts";
import { REVISION } from "../../spec/revision.ts";
import { folderOf, foldersUp } from "../program/layout.ts";

/** Packages that make a server out of code which imports no SDK, and of which no version serves the revision. */
const HOSTS = [
  {
    name: "fastapi-mcp",
    imported: /^[ \t]*(?:from|import)[ \t]+fastapi_mcp\b.*/m,
    declared: /\bfastapi[-_.]mcp(?![\w-])[^\n"']*/i,
    steps:
      "0.4.0 does not, and crashes on mcp 2. `FastMCP.from_fastapi(app)` of fastmcp 4 makes tools of the same routes.",
  },
];

const MANIFEST = /(^|\/)(pyproject\.toml|setup\.(py|cfg)|Pipfile|[^/]*requirements[^/]*\.(txt|in))$/;

export function hostedPlans(snapshot: Snapshot, files: readonly string[]): PackagePlan[] {
  const spanIn = (file: string, pattern: RegExp): Span[] => {
    const match = pattern.exec(snapshot.read(file) ?? "");
    return match ? [{ file, start: match.index, end: match.index + match[0].length }] : [];
  };
  return HOSTS.flatMap(({ name, imported, declared, steps }) => {
    const imports = files.flatMap((file) => (isTestFile(file, "") ? [] : spanIn(file, imported)));
    const lines =
      imports.length > 0
        ? snapshot.paths.filter((path) => MANIFEST.test(path)).flatMap((path) => spanIn(path, declared))
        : [];
    const lineFor = (use: Span): Span =>
      foldersUp(folderOf(use.file)).flatMap((folder) => lines.filter(({ file }) => folderOf(file) === folder))[0] ??
      use;
    return [...new Map(imports.map((use) => [lineFor(use).file, use])).values()].map((use): PackagePlan => {
      const message = `No version of ${name} is known to serve ${REVISION}. ${steps}`;
      const finding: Finding = { ...lineFor(use), rule: "legacy-sdk", severity: "error", message };
      const plan = reportOnly(snapshot, folderOf(finding.file), "python", [finding]);
      return { ...plan, entryPoints: [{ ...use, transport: "http", verdict: "blocked", refusals: [] }] };
    });
  });
}

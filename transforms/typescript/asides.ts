import { posix } from "node:path";
import type { Finding } from "../../src/core/finding.ts";
import type { PackagePlan } from "../../src/core/plan.ts";
import type { Refusal } from "../../src/core/refusal.ts";
import type { Snapshot } from "../../src/core/snapshot.ts";
import { readManifest, valueAt } from "../../src/typescript/manifest/package-json.ts";
import type { PackageGroup } from "../../src/typescript/manifest/packages.ts";
import { moduleResolver } from "../../src/typescript/program/resolve-module.ts";
import { specifiersIn, textOrGlimpse } from "../../src/typescript/program/select-files.ts";
import { isTestFile } from "../../src/core/test-files.ts";
import { packageRootOf } from "../../src/typescript/writer/module-system.ts";

const ASIDE =
  /^((examples?|samples?|demos?|docs?|benchmarks?|templates?|fixtures?)\/|test[-_][^/]*$)|(^|\/)__fixtures__\//;
const COMPUTED_LOAD = /\b(import|require)\s*\(\s*(?!["'][^"']*["']\s*[,)])/;
const STARTING_KEYS = [["bin"], ["main"], ["exports"], ["scripts", "start"]];

/**
 * The examples that a plan is blocked by, each with its refusal. A file is one only beside a server that is none, and
 * if neither the manifest nor that server's code leads to it.
 */
export function blockingAsides(snapshot: Snapshot, group: PackageGroup, plan: PackagePlan): Map<string, Refusal> {
  const looksAside = (file: string): boolean => ASIDE.test(posix.relative(packageRootOf(file, snapshot), file));
  const blocked = [
    ...plan.remaining.flatMap(({ refusal }) => (refusal ? [[refusal.file, plan.result.origin(refusal)] as const] : [])),
    ...plan.entryPoints.flatMap(({ file, refusals }) =>
      refusals.map((refusal) => [looksAside(refusal.file) ? refusal.file : file, refusal] as const),
    ),
  ].filter(([file]) => looksAside(file) && group.sources.includes(file));
  if (blocked.length === 0 || plan.entryPoints.every(({ file }) => looksAside(file))) return new Map();

  const resolveModule = moduleResolver(snapshot);
  const isOwnCode = (file: string): boolean =>
    looksAside(file) ? isStarted(snapshot, file) : !isTestFile(file, packageRootOf(file, snapshot));
  const used = new Set(group.sources.filter(isOwnCode));
  for (const file of used)
    for (const specifier of specifiersIn(textOrGlimpse(snapshot, file)))
      used.add(resolveModule(specifier, file) ?? file);
  const mayLoadAny = [...used].some(
    (file) => group.selected.includes(file) && COMPUTED_LOAD.test(textOrGlimpse(snapshot, file)),
  );
  return new Map(mayLoadAny ? [] : blocked.filter(([file]) => !used.has(file)));
}

/** The manifest names the built file, so only the last folder and the name are compared. */
function isStarted(snapshot: Snapshot, file: string): boolean {
  const manifest = readManifest(snapshot, packageRootOf(file, snapshot));
  const ending = file
    .replace(/\.\w+$/, ".")
    .split("/")
    .slice(-2)
    .join("/");
  return STARTING_KEYS.some((key) => manifest && JSON.stringify(valueAt(manifest, key) ?? "").includes(ending));
}

export function asideFinding([file, { detail, ...place }]: readonly [string, Refusal]): Finding {
  const { start, end } = place.file === file ? place : { start: 0, end: 0 };
  const message = `This is taken for an example, and left on the old SDK. Check that it still works with the rest. ${detail}`;
  return { file, start, end, rule: "not-analysed", severity: "note", message };
}

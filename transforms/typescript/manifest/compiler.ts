import { findNodeAtLocation } from "jsonc-parser";
import semver from "semver";
import type { Edit } from "../../../src/core/edits.ts";
import { Refused } from "../../../src/core/refusal.ts";
import { TYPESCRIPT } from "../../../src/spec/npm-sdks.ts";
import { allowsBelow, dependencyOf, installedRange } from "../../../src/typescript/manifest/dependencies.ts";
import { spanAt, valueAt } from "../../../src/typescript/manifest/package-json.ts";
import { type CompilerOptions, compilerOptionsFor } from "../../../src/typescript/manifest/tsconfig.ts";
import type { Analysis } from "../../../src/typescript/model/analysis.ts";
import { isTypeScriptPath } from "../../../src/typescript/program/parse.ts";
import { lockedPeersOn } from "./peers.ts";

/** TypeScript 5 stops at each of these. */
const RETIRED_OPTIONS = `charset importsNotUsedAsValues keyofStringsOnly noImplicitUseStrict noStrictGenericChecks out
  preserveValueImports suppressExcessPropertyErrors suppressImplicitAnyIndexErrors`.split(/\s+/);
/** The first release of each tool that takes TypeScript 5. */
const TOOLS: ReadonlyMap<string, string> = new Map([
  ["ts-jest", "29.1.0"],
  ["typedoc", "0.25.12"],
]);

function optionsIn({ snapshot, program }: Analysis, root: string): CompilerOptions | undefined {
  const source = program.trees.find(({ fileName }) => fileName.startsWith(root) && isTypeScriptPath(fileName));
  return source && compilerOptionsFor(source.fileName, snapshot);
}

/** Turns `skipLibCheck` on, where the declarations of the new SDK and its zod would not pass the project's options. */
export function skippingLibraries(analysis: Analysis, root: string): Edit | undefined {
  const options = optionsIn(analysis, root);
  const [config] = options && !options.skipsLibraries && !options.isRecent ? options.chain : [];
  const settings = config && findNodeAtLocation(config.tree, ["compilerOptions"]);
  if (!config || !settings) return undefined;
  const { file, text } = config;
  const given = findNodeAtLocation(settings, ["skipLibCheck"]);
  if (given) return { file, start: given.offset, end: given.offset + given.length, text: "true" };
  const start = settings.offset + 1;
  const [first] = settings.children ?? [];
  const gap = first ? (/\n[ \t]*$/.exec(text.slice(start, first.offset))?.[0] ?? " ") : "";
  return { file, start, end: start, text: `${gap}"skipLibCheck": true${first ? "," : ""}` };
}

/**
 * The range that the compiler must move to, if the installed one cannot read the new SDK's declarations. It is the
 * nearest that can, since each later one finds new errors in the project's own code.
 */
export function compilerRangeFor(analysis: Analysis, root: string): string | undefined {
  const { snapshot } = analysis;
  const declared = dependencyOf(snapshot, root, "typescript");
  const options = optionsIn(analysis, root);
  if (!declared || !options) return undefined;
  const installed = installedRange(snapshot, root, "typescript");
  const isBefore = (version: string): boolean =>
    semver.validRange(installed) !== null && semver.gtr(version, installed);
  if (!isBefore(options.skipsLibraries ? TYPESCRIPT.parses : TYPESCRIPT.checks)) return undefined;

  const problem = `TypeScript ${installed} cannot read the new SDK's declarations`;
  for (const config of isBefore(TYPESCRIPT.parses) ? options.chain : []) {
    const retired = RETIRED_OPTIONS.find((name) => valueAt(config, ["compilerOptions", name]));
    const detail = `${problem}, and TypeScript 5 rejects this option.`;
    if (retired) throw new Refused("conflicting-peer", spanAt(config, ["compilerOptions", retired]), detail);
  }
  const [tool] = [
    ...lockedPeersOn(snapshot, root, "typescript").flatMap(({ dependent, range }) =>
      semver.satisfies(TYPESCRIPT.floor, range) ? [] : dependent,
    ),
    ...[...TOOLS].flatMap(([name, first]) => {
      const range = installedRange(snapshot, root, name);
      return (allowsBelow(range, first) && semver.gtr(first, range) && dependencyOf(snapshot, root, name)) || [];
    }),
  ];
  if (tool) throw new Refused("conflicting-peer", tool.span, `${problem}, and ${tool.name} takes no newer one.`);
  return semver.valid(declared.range) ? TYPESCRIPT.floor : `~${TYPESCRIPT.floor}`;
}

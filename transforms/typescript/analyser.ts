import type { MigrationOptions } from "../../src/core/plan.ts";
import { OverlappingEdits } from "../../src/core/edits.ts";
import { type Refusal, refuse, Refused } from "../../src/core/refusal.ts";
import type { Snapshot } from "../../src/core/snapshot.ts";
import { isTestFile } from "../../src/core/test-files.ts";
import { buildModel } from "../../src/typescript/model/model.ts";
import type { PackageGroup } from "../../src/typescript/manifest/packages.ts";
import { cachingParser, type ParseFailure } from "../../src/typescript/program/parse.ts";
import { Program } from "../../src/typescript/program/program.ts";
import { moduleResolver } from "../../src/typescript/program/resolve-module.ts";
import { scopesOf } from "../../src/typescript/program/scopes.ts";
import { HELPER_MODULE } from "../../src/typescript/program/sdk-roles.ts";
import { spanOf } from "../../src/typescript/program/syntax.ts";
import type { Analysis } from "../../src/typescript/model/analysis.ts";
import type { Step } from "./step.ts";
import { CodeWriter } from "../../src/typescript/writer/code-writer.ts";
import { isHelperFile } from "../../src/typescript/writer/helper-file.ts";

/** The package after some steps, with what they had to say. */
export interface Progress {
  readonly analysis: Analysis;
  readonly notes: readonly string[];
}

/** Names that new code may use without declaring them. */
const AMBIENT =
  /^(undefined|require|module|exports|const|Awaited|NonNullable|Omit|Parameters|Partial|Pick|Record|ReturnType)$/;

/** Analyses one package again and again, as steps rewrite it. */
export class Analyser {
  readonly failures = new Map<string, ParseFailure>();
  readonly #group: PackageGroup;
  readonly #options: MigrationOptions;
  readonly #parse = cachingParser();

  constructor(group: PackageGroup, options: MigrationOptions) {
    this.#group = group;
    this.#options = options;
  }

  analyse(snapshot: Snapshot): Analysis {
    const { roots, selected } = this.#group;
    const trees = selected.flatMap((path) => {
      const text = isHelperFile(path) ? undefined : snapshot.read(path);
      const parsed = text === undefined ? undefined : this.#parse(path, text);
      if (parsed && "failure" in parsed) this.failures.set(path, parsed.failure);
      return parsed && "tree" in parsed ? parsed.tree : [];
    });
    const resolveModule = moduleResolver(snapshot);
    const read = new Set(trees.map(({ fileName }) => fileName));
    const program = new Program(trees, (specifier, from) => {
      const path = resolveModule(specifier, from);
      if (path && isHelperFile(path)) return HELPER_MODULE;
      return path && read.has(path) ? path : undefined;
    });
    const deepestFirst = roots.toSorted((a, b) => b.length - a.length);
    const isTest = (path: string): boolean =>
      isTestFile(path, deepestFirst.find((root) => path.startsWith(`${root}/`)) ?? "");
    return { snapshot, roots, options: this.#options, program, model: buildModel(program, isTest), isTest };
  }

  /** Runs a step and checks what it wrote. A refusal has the offsets of the files on disk. */
  run({ analysis, notes }: Progress, step: Step): Progress | Refusal {
    const writer = new CodeWriter(analysis.snapshot, this.#parse);
    const added: string[] = [];
    try {
      step({ ...analysis, writer, note: (text) => added.push(text) });
      const snapshot = writer.finish();
      const next = snapshot === analysis.snapshot ? analysis : this.analyse(snapshot);
      return lostName(analysis, next) ?? { analysis: next, notes: [...new Set([...notes, ...added])] };
    } catch (error) {
      if (error instanceof Refused) return analysis.snapshot.origin(error.refusal);
      if (error instanceof OverlappingEdits)
        return analysis.snapshot.origin(refuse("failed-check", error.span, `${error.message}.`));
      throw error;
    }
  }
}

export function isRefusal(outcome: Progress | Refusal): outcome is Refusal {
  return "reason" in outcome;
}

/** A name that the rewrite uses and nothing declares. */
function lostName(before: Analysis, after: Analysis): Refusal | undefined {
  for (const tree of after.program.trees) {
    const old = before.program.tree(tree.fileName);
    if (!old || old === tree) continue;
    const { unresolved, bindings } = scopesOf(old);
    const wasFree = new Set(unresolved.map(({ text }) => text));
    const wasDeclared = new Set(bindings.map(({ name }) => name));
    const isGlobal = (name: string): boolean => !wasDeclared.has(name) && (name in globalThis || AMBIENT.test(name));
    const lost = scopesOf(tree).unresolved.find(({ text }) => !wasFree.has(text) && !isGlobal(text));
    if (lost)
      return after.snapshot.origin(
        refuse("failed-check", spanOf(lost), `After the rewrite, \`${lost.text}\` would be undefined.`),
      );
  }
  return undefined;
}

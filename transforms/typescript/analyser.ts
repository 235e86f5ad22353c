import type { MigrationOptions, OutdatedTest } from "../../src/core/plan.ts";
import { isRefusal } from "../../src/analysis/proof.ts";
import { runStep, type SourceChecks } from "../../src/analysis/step.ts";
import type { Refusal } from "../../src/core/refusal.ts";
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

/** The detectors ask this of each call in the package. */
function testFinder(roots: readonly string[], asides: readonly string[]): (path: string) => boolean {
  const deepestFirst = roots.toSorted((a, b) => b.length - a.length);
  const known = new Map(asides.map((path) => [path, true]));
  return (path) => {
    let isTest = known.get(path);
    if (isTest === undefined) {
      isTest = isTestFile(path, deepestFirst.find((root) => path.startsWith(`${root}/`)) ?? "");
      known.set(path, isTest);
    }
    return isTest;
  };
}

/** Analyses one package again and again, as steps rewrite it. */
export class Analyser {
  readonly failures = new Map<string, ParseFailure>();
  /** What steps have held the package back for, with the offsets of the files on disk. */
  readonly obstacles: Refusal[] = [];
  /** Test files that a step could not rewrite. They stay as they are, and are no longer analysed. */
  readonly testsLeftOut: OutdatedTest[] = [];
  readonly #group: PackageGroup;
  readonly #selected: ReadonlySet<string>;
  readonly #options: MigrationOptions;
  readonly #isTest: (path: string) => boolean;
  readonly #parse = cachingParser();
  readonly #checks: SourceChecks = {
    namesIn: (snapshot, file) => {
      const isSource = this.#selected.has(file) && !isHelperFile(file);
      const parsed = isSource ? this.#parse(file, snapshot.read(file) ?? "") : undefined;
      if (!parsed || !("tree" in parsed)) return undefined;
      const { bindings, unresolved } = scopesOf(parsed.tree);
      return {
        declared: new Set(bindings.map(({ name }) => name)),
        free: unresolved.map((name) => ({ ...spanOf(name), name: name.text })),
      };
    },
    isAmbient: (name) => name in globalThis || AMBIENT.test(name),
  };

  /** `asides` count as tests. */
  constructor(group: PackageGroup, options: MigrationOptions, asides: readonly string[] = []) {
    this.#isTest = testFinder(group.roots, asides);
    this.#group = group;
    this.#selected = new Set(group.selected);
    this.#options = options;
  }

  analyse(snapshot: Snapshot): Analysis {
    const { roots, selected } = this.#group;
    const trees = selected.flatMap((path) => {
      const isLeftOut = isHelperFile(path) || this.testsLeftOut.some(({ file }) => file === path);
      const text = isLeftOut ? undefined : snapshot.read(path);
      const parsed = text === undefined ? undefined : this.#parse(path, text);
      if (parsed && "failure" in parsed) this.failures.set(path, parsed.failure);
      return parsed && "tree" in parsed ? parsed.tree : [];
    });
    const resolveModule = moduleResolver(snapshot);
    const read = new Set(trees.map(({ fileName }) => fileName));
    const resolveRead = (specifier: string, from: string): string | undefined => {
      const path = resolveModule(specifier, from);
      if (path && isHelperFile(path)) return HELPER_MODULE;
      return path && read.has(path) ? path : undefined;
    };
    const isTest = this.#isTest;
    const program = new Program(trees, resolveRead, isTest);
    return { snapshot, roots, options: this.#options, program, model: buildModel(program, isTest), isTest };
  }

  /** Like `run`, but a test blocks nothing: the step runs again without the file. */
  runBesideTests(progress: Progress, step: Step): Progress | Refusal {
    const next = this.run(progress, step);
    const { analysis } = progress;
    if (!isRefusal(next) || !analysis.isTest(next.file) || !analysis.program.tree(next.file)) return next;
    const { file, start, end, detail } = next;
    this.testsLeftOut.push({ file, start, end, name: "the whole file", cause: `It stays on the old SDK. ${detail}` });
    return this.runBesideTests({ ...progress, analysis: this.analyse(analysis.snapshot) }, step);
  }

  /** Runs a step and checks what it wrote. A refusal has the offsets of the files on disk. */
  run({ analysis, notes }: Progress, step: Step): Progress | Refusal {
    const writer = new CodeWriter(analysis.snapshot, this.#parse);
    const added: string[] = [];
    const snapshot = runStep(analysis.snapshot, this.#checks, () => {
      const holdBack = (refusal: Refusal): void => {
        if (!this.#options.waivers?.waives(analysis.snapshot, refusal))
          this.obstacles.push(analysis.snapshot.origin(refusal));
      };
      step({ ...analysis, writer, note: (text) => added.push(text), holdBack });
      return writer.finish();
    });
    if (isRefusal(snapshot)) return analysis.snapshot.origin(snapshot);
    const next = snapshot === analysis.snapshot ? analysis : this.analyse(snapshot);
    return { analysis: next, notes: [...new Set([...notes, ...added])] };
  }
}

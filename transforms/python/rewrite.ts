import type { Step, StepContext } from "./step.ts";
import { isRefusal } from "../../src/analysis/proof.ts";
import { runStep, type SourceChecks } from "../../src/analysis/step.ts";
import type { OutdatedTest } from "../../src/core/plan.ts";
import { doubt, type Refusal, refuse } from "../../src/core/refusal.ts";
import type { Snapshot } from "../../src/core/snapshot.ts";
import type { Analysis } from "../../src/python/model/analysis.ts";
import { isBuiltin } from "../../src/python/program/builtins.ts";
import type { Module } from "../../src/python/program/module.ts";
import { strictSyntaxError } from "../../src/python/program/strict.ts";
import { headOf, nameOf } from "../../src/python/program/syntax.ts";
import type { Workspace } from "../../src/python/model/workspace.ts";
import { Writer } from "../../src/python/writer/writer.ts";

export interface Rewrite {
  /** The snapshot as it was, if there are refusals. */
  readonly result: Snapshot;
  readonly refusals: readonly Refusal[];
  readonly notes: readonly string[];
  readonly outdatedTests?: readonly OutdatedTest[];
}

/** Runs steps over one analysis, and keeps their edits only if nothing refuses and the result is sound. */
export function rewrite(workspace: Workspace, analysis: Analysis, steps: readonly Step[]): Rewrite {
  const { program, model, root } = analysis;
  const { snapshot } = program;
  const notes = new Set<string>();
  const refusals: Refusal[] = [];
  const outdatedTests: OutdatedTest[] = [];
  function holdBack(refusal: Refusal): void {
    const { file, start, detail } = refusal;
    const test = program
      .module(file)
      ?.nodes("function_definition")
      .find((fn) => fn.contains(refusal) && nameOf(fn)?.startsWith("test"));
    if (!model.isTest(file) && !model.isAside(file)) refusals.push(refusal);
    else if (test) outdatedTests.push({ ...snapshot.origin(headOf(test)), name: nameOf(test) ?? "", cause: detail });
    else notes.add(`Port ${file}:${snapshot.read(file)?.slice(0, start).split("\n").length} by hand: ${detail}`);
  }
  const context: StepContext = {
    ...analysis,
    writer: new Writer(program, workspace.parse, root),
    floors: {},
    note: (text) => void notes.add(text),
    unported: (at, detail) => holdBack(refuse("unported-api", at, detail)),
    doubted: (at, detail) => {
      const refusal = doubt("unported-api", at, detail);
      if (!analysis.options.waivers?.waives(snapshot, refusal)) holdBack(refusal);
    },
  };
  const result = runStep(snapshot, checksOf(workspace), () => {
    for (const step of steps) step(context);
    return refusals.length > 0 ? snapshot : context.writer.finish();
  });
  if (isRefusal(result)) return { result: snapshot, refusals: [...refusals, result], notes: [] };
  return refusals.length > 0 ? { result, refusals, notes: [] } : { result, refusals, notes: [...notes], outdatedTests };
}

function checksOf(workspace: Workspace): SourceChecks {
  const moduleOf = (snapshot: Snapshot, file: string): Module | undefined =>
    file.endsWith(".py") ? workspace.module(snapshot, file) : undefined;
  return {
    syntaxErrorIn: (snapshot, file) => {
      const module = moduleOf(snapshot, file);
      return module && (strictSyntaxError(module.text) ?? module.fault?.cause);
    },
    namesIn: (snapshot, file) => {
      const module = moduleOf(snapshot, file);
      if (!module) return undefined;
      return {
        declared: new Set(module.scopes.names.get(module.root)?.keys()),
        free: module.scopes.free.map(({ span, text }) => ({ ...span, name: text })),
      };
    },
    isAmbient: isBuiltin,
  };
}

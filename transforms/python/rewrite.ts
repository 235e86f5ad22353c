import type { Step, StepContext } from "./step.ts";
import { OverlappingEdits } from "../../src/core/edits.ts";
import { type Refusal, refuse, Refused } from "../../src/core/refusal.ts";
import type { Snapshot } from "../../src/core/snapshot.ts";
import type { Analysis } from "../../src/python/model/analysis.ts";
import { strictSyntaxError } from "../../src/python/program/strict.ts";
import type { Workspace } from "../../src/python/model/workspace.ts";
import { isHelperCode } from "../../src/python/writer/helper-section.ts";
import { Writer } from "../../src/python/writer/writer.ts";

export interface Rewrite {
  /** The snapshot as it was, if there are refusals. */
  readonly result: Snapshot;
  readonly refusals: readonly Refusal[];
  readonly notes: readonly string[];
}

/** Runs steps over one analysis, and keeps their edits only if nothing refuses and the result is sound. */
export function rewrite(workspace: Workspace, analysis: Analysis, steps: readonly Step[]): Rewrite {
  const { program, model, root } = analysis;
  const { snapshot } = program;
  const notes = new Set<string>();
  const refusals: Refusal[] = [];
  const context: StepContext = {
    ...analysis,
    writer: new Writer(program, workspace.parse, root),
    floors: {},
    note: (text) => void notes.add(text),
    unported: (at, detail) => {
      if (model.isTest(at.file) || model.isAside(at.file))
        notes.add(
          `Port ${at.file}:${snapshot.read(at.file)?.slice(0, at.start).split("\n").length} by hand: ${detail}`,
        );
      else refusals.push(refuse("unported-api", at, detail));
    },
  };
  try {
    for (const step of steps) step(context);
    if (refusals.length > 0) return { result: snapshot, refusals, notes: [] };
    const result = context.writer.finish();
    check(workspace, analysis, result);
    return { result, refusals, notes: [...notes] };
  } catch (error) {
    if (error instanceof OverlappingEdits)
      refusals.push(refuse("failed-check", error.span, "Two rewrites need this code."));
    else if (error instanceof Refused) refusals.push(error.refusal);
    else throw error;
    return { result: snapshot, refusals, notes: [] };
  }
}

/** Every rewritten file must still be Python, with no name that nothing binds. */
function check(workspace: Workspace, { program }: Analysis, result: Snapshot): void {
  for (const { file, after: text } of result.changes()) {
    const before = program.module(file);
    if (!file.endsWith(".py") || text === program.snapshot.read(file)) continue;
    const start = { file: before ? file : (program.modules[0]?.file ?? file), start: 0, end: 0 };
    const after = workspace.module(result, file);
    const error = (after?.fault && !before?.fault ? after.fault.cause : undefined) ?? strictSyntaxError(text);
    if (error && (!before || !strictSyntaxError(before.text)))
      throw new Refused("failed-check", start, `The rewritten ${file} would not parse: ${error}`);

    const wasBound = (name: string): boolean =>
      before?.global(name) !== undefined && !before.scopes.free.some((node) => node.text === name);
    const unbound = after?.scopes.free.find((node) => wasBound(node.text) && !isHelperCode(node));
    if (unbound) throw new Refused("failed-check", start, `\`${unbound.text}\` would no longer be defined in ${file}.`);
  }
}

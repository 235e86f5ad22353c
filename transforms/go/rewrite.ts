import { isRefusal } from "../../src/analysis/proof.ts";
import { orRefusal, runStep, type SourceChecks } from "../../src/analysis/step.ts";
import type { OutdatedTest } from "../../src/core/plan.ts";
import { type Refusal, refuse } from "../../src/core/refusal.ts";
import type { Snapshot } from "../../src/core/snapshot.ts";
import type { Analysis } from "../../src/go/model/analysis.ts";
import type { Entries, Entry } from "../../src/go/model/entries.ts";
import type { Sources } from "../../src/go/program/program.ts";
import { Writer } from "../../src/go/writer/writer.ts";
import { fixFormatStrings } from "./format-strings.ts";
import { allowRoutingHeaders, dropKeepAlive, readIdentity, returnQuestions } from "./handlers.ts";
import { configureServers, switchEntries } from "./hosting.ts";
import { raiseSdks } from "./manifest.ts";
import { portApi } from "./port.ts";
import type { Step, StepContext } from "./step.ts";

const STEPS: readonly Step[] = [
  raiseSdks,
  portApi,
  fixFormatStrings,
  configureServers,
  switchEntries,
  readIdentity,
  returnQuestions,
  dropKeepAlive,
  allowRoutingHeaders,
];

export interface Rewrite {
  /** Only of use if there are no refusals. */
  readonly result: Snapshot;
  readonly refusals: readonly Refusal[];
  readonly notes: readonly string[];
  readonly outdatedTests: readonly OutdatedTest[];
  readonly keepingSessions: ReadonlySet<Entry>;
}

/** Runs every step, even after one has refused, so that all that blocks is named at once. */
export function rewrite(analysis: Analysis, entries: Entries, sources: Sources): Rewrite {
  const { snapshot } = analysis.program;
  const [notes, refusals, outdatedTests] = [new Set<string>(), [] as Refusal[], [] as OutdatedTest[]];
  const context: StepContext = {
    analysis,
    entries,
    writer: new Writer(analysis.program, sources),
    keepingSessions: new Set(),
    note: (text) => void notes.add(text),
    unported: (at, cause) => {
      const name = at.ancestor("function_declaration", "method_declaration")?.field("name")?.text ?? at.text;
      if (analysis.isTest(at.file)) outdatedTests.push({ ...at.span, name, cause });
      else refusals.push(refuse("unported-api", at, cause));
    },
  };
  for (const step of STEPS) refusals.push(...[orRefusal(() => step(context))].flatMap((refusal) => refusal ?? []));
  const outcome = refusals.length > 0 ? snapshot : runStep(snapshot, checksOf(sources), () => context.writer.finish());
  if (isRefusal(outcome)) refusals.push(outcome);
  return {
    result: isRefusal(outcome) ? snapshot : outcome,
    refusals,
    notes: [...notes],
    outdatedTests,
    keepingSessions: context.keepingSessions,
  };
}

function checksOf(sources: Sources): SourceChecks {
  const sourceOf = (snapshot: Snapshot, file: string): ReturnType<Sources> | undefined =>
    file.endsWith(".go") ? sources(file, snapshot.read(file) ?? "") : undefined;
  return {
    syntaxErrorIn: (snapshot, file) => sourceOf(snapshot, file)?.fault?.cause,
    namesIn: (snapshot, file) => {
      const source = sourceOf(snapshot, file);
      if (!source) return undefined;
      const free = source.nodes.filter((node) => node.type === "identifier" && !source.locals.has(node));
      return {
        declared: new Set([...source.locals.values()].map(({ text }) => text)),
        free: free.filter(({ parent }) => parent?.role !== "key").map(({ span, text }) => ({ ...span, name: text })),
      };
    },
    // The rest of the package and the helper file declare names too.
    isAmbient: () => true,
  };
}

import { CHANGES_FILES } from "../../spec/effects/npm.ts";
import { fillsCache, isEmptying } from "../model/effects/caches.ts";
import { kindOfCall } from "../model/effects/call-kinds.ts";
import { usesOf } from "../model/effects/mentions.ts";
import { handlerUseOf } from "../model/effects/passed-on.ts";
import { homesOf, writesIn } from "../model/effects/writes.ts";
import { meaningOf } from "../model/meaning.ts";
import { handlerFunctions } from "../model/session-code.ts";
import type { SetUp } from "../model/set-up.ts";
import { callsIn } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { isWithin } from "../program/reach.ts";
import { isWritten } from "../program/scopes.ts";
import type { CallNode } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";

/** Where a set-up reads a variable or a file that handlers change, and hands them what it has read. */
export function snapshotsIn(program: Program, { calls, functions }: SetUp): ts.Expression[] {
  const serving = handlerFunctions(program);
  const own = [...functions].filter((owner) => !serving.has(owner));
  const replaced = [...serving]
    .flatMap((owner) => writesIn(program, owner))
    .filter((write) => !write.isKeyed && !ts.isCallExpression(write.node))
    .filter((write) => homesOf(program, write).some((home) => !isWithin(home, functions) && !isWithin(home, serving)))
    .filter((write) => !fillsCache(write) && !isEmptying(write));
  const values = new Set(replaced.flatMap((write) => usesOf(program, write, own)).filter((use) => !isWritten(use)));

  const pathOf = ({ arguments: given }: CallNode): number | undefined => given?.[0] && meaningOf(program, given[0]);
  const reads = calls.filter((call) => kindOfCall(program, call) === "read");
  const changesFile = (call: CallNode): boolean =>
    program.externalsOf(call.expression).some(({ module, path }) => CHANGES_FILES.test(`${module}:${path}`));
  const changed = new Set(reads.length > 0 ? [...serving].flatMap(callsIn).filter(changesFile).map(pathOf) : []);
  const files = reads.filter((call) => changed.has(pathOf(call)));
  return [...values, ...files].filter((read) => handlerUseOf(program, read, serving) !== undefined);
}

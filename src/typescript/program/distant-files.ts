import type { Snapshot } from "../../core/snapshot.ts";
import type { Program } from "./program.ts";
import { moduleResolver } from "./resolve-module.ts";
import { fileOf, isAccess } from "./syntax.ts";
import type { ts } from "./ts.ts";
import type { Value } from "./values.ts";

/** Whether a client, or another of the SDK's objects, may get into one of these files, which the program has not read. */
export function handsSdkTo(snapshot: Snapshot, program: Program, unread: readonly string[]): boolean {
  if (unread.length === 0) return false;
  const [files, resolveModule] = [new Set(unread), moduleResolver(snapshot)];
  const isUnread = (node: ts.Node): boolean =>
    program
      .externalsOf(node)
      .some(({ module }) => module.startsWith(".") || files.has(resolveModule(module, fileOf(node)) ?? ""));
  const given = [
    ...[...program.calls, ...program.constructions].flatMap(
      (call) => (isUnread(call.expression) && call.arguments) || [],
    ),
    ...program.assignments.flatMap(({ left, right }) => (isAccess(left) && isUnread(left.expression) ? right : [])),
  ];
  const reached = new Set<Value>(given.flatMap((node) => program.valuesOf(node)));
  for (const value of reached) {
    if (value.kind === "sdk" && value.path === "") return true;
    for (const part of value.kind === "function" ? program.returnedBy(value.node) : program.valuesIn(value))
      reached.add(part);
  }
  return false;
}

import type { CallEffect } from "../../../spec/effects/effect.ts";
import type { Program } from "../../program/program.ts";
import type { CallNode } from "../../program/syntax.ts";
import { effectOf, kindOfLibraryCall } from "./library-calls.ts";
import { callsLogger } from "./loggers.ts";

/** What a call does. "own" runs the project's code, unless that is proved to do no more than log. */
export type CallKind = "own" | CallEffect;

export function kindOfCall(program: Program, call: CallNode): CallKind {
  if (program.calleesOf(call).length === 0) return kindOfLibraryCall(program, call);
  if (callsLogger(program, call)) return "log";
  return program.externalsOf(call.expression).some((value) => effectOf(value) === "fetch") ? "fetch" : "own";
}

/** Whether what a call does inside may matter. */
export function isWorthFollowing(program: Program, call: CallNode): boolean {
  return !callsLogger(program, call);
}

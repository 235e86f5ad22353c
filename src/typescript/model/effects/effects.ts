import { isCall } from "../../program/call-graph.ts";
import type { Program } from "../../program/program.ts";
import { type CallNode, enclosingFunction, type FunctionNode, isFunctionNode, walk } from "../../program/syntax.ts";
import type { ts } from "../../program/ts.ts";
import { calledParameter, functionsStartedBy } from "../../program/reach.ts";
import { fillsCache, isCacheCall } from "./caches.ts";
import { isWorthFollowing, kindOfCall } from "./call-kinds.ts";
import { isActingTemplate, isPureByGuess, signalsOutside } from "./library-calls.ts";
import { argumentFor, type Frame } from "../../program/frames.ts";
import { onlyReads } from "./http-method.ts";
import { type Write, writesTo } from "./writes.ts";

/** Something that is still so after the code has run. Logs, reads and caches are not effects. */
export interface Effect {
  readonly node: ts.Node;
  /** Undefined for a call that may change the world outside the process. */
  readonly write: Write | undefined;
}

/** One run of a handler or hook. What is created during it and not stored anywhere ends with it. */
export interface Run {
  readonly program: Program;
  readonly functions: ReadonlySet<FunctionNode>;
  readonly caches: "ignored" | "counted";
  readonly lastingWrites: ReadonlyMap<ts.Node, Write>;
}

/** How many ways into one function are told apart. On any further one, what its callers were given is unknown. */
const MAX_WAYS = 24;

/** Filling a cache may be repeated or lost, but not left out: so it counts where code would never run. */
export function runOf(program: Program, functions: ReadonlySet<FunctionNode>, caches: Run["caches"] = "ignored"): Run {
  const outlivesRun = (home: ts.Node): boolean => {
    const owner = enclosingFunction(home);
    return !owner || !functions.has(owner);
  };
  const lasting = writesTo(program, functions, outlivesRun).filter(
    (write) => caches === "counted" || !fillsCache(write),
  );
  return { program, functions, caches, lastingWrites: new Map(lasting.map((write) => [write.node, write])) };
}

/** The effects of some pieces of a run's code and of all that they call, but not of the pieces that are `skipped`. */
export function effectsOf(run: Run, pieces: readonly ts.Node[], skipped: ReadonlySet<ts.Node> = new Set()): Effect[] {
  const { program, lastingWrites } = run;
  const effects = new Map<ts.Node, Effect>();
  const ways = new Map<FunctionNode, Frame[]>();

  const enter = (frame: Frame): void => {
    const known = ways.get(frame.callee) ?? [];
    const isCovered = known.some(({ call, outer }) => call === frame.call && !outer);
    if (isCovered || isRecursive(frame)) return;
    const way = known.length < MAX_WAYS ? frame : { ...frame, outer: undefined };
    ways.set(frame.callee, [...known, way]);
    for (const piece of [...frame.callee.parameters, frame.callee.body]) visit(piece, way);
  };
  const visit = (piece: ts.Node, frame: Frame | undefined): void =>
    walk(piece, (node) => {
      if (isFunctionNode(node) || (!frame && skipped.has(node))) return false;
      const write = lastingWrites.get(node);
      if (write || isActingTemplate(program, node)) effects.set(node, { node, write });
      if (write || !isCall(node) || (run.caches === "ignored" && isCacheCall(program, node))) return true;
      const kind = kindOfCall(program, node);
      const isMissed =
        run.caches === "counted" && (signalsOutside(program, node, run.functions) || isPureByGuess(program, node));
      if (kind === "action" || isMissed || (kind === "fetch" && !onlyReads(program, node, frame)))
        effects.set(node, { node, write });
      else if (isWorthFollowing(program, node)) {
        const callees =
          callbacksAt(program, node, frame) ??
          (kind === "own" ? program.calleesOf(node) : functionsStartedBy(program, node));
        for (const callee of callees) if (run.functions.has(callee)) enter({ call: node, callee, outer: frame });
      }
      return true;
    });
  for (const piece of pieces) visit(piece, undefined);
  return [...effects.values()];
}

function isRecursive({ call, callee, outer }: Frame): boolean {
  let earlier = outer;
  while (earlier && (earlier.call !== call || earlier.callee !== callee)) earlier = earlier.outer;
  return earlier !== undefined;
}

/** What a call of a parameter runs when its function is reached this way. */
function callbacksAt(program: Program, call: CallNode, frame: Frame | undefined): FunctionNode[] | undefined {
  const parameter = calledParameter(call);
  const given = parameter && argumentFor(parameter, frame)?.given;
  return given && program.functionsOf(given);
}

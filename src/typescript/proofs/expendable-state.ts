import type { Program } from "../program/program.ts";
import { enclosingFunction, type FunctionNode, unwrap } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { fillsCache, isEmptying } from "../model/effects/caches.ts";
import { kindOfCall } from "../model/effects/call-kinds.ts";
import { isAwaited } from "../model/effects/library-calls.ts";
import { isConsumed } from "../model/effects/uses.ts";
import { usesOf } from "../model/effects/mentions.ts";
import { isChance, isIncrement, sourceThat } from "../model/effects/volatile.ts";
import { type Write, writesTo } from "../model/effects/writes.ts";
import { callsIn } from "../program/call-graph.ts";
import { dependsOn, isWithin } from "../program/reach.ts";
import type { Handler } from "../model/survey.ts";

/** Tells the writes to a session's server that no answer would miss. `serving` leaves out what only fills a cache. */
export function expendableAmong(
  program: Program,
  handlers: readonly Handler[],
  serving: ReadonlySet<FunctionNode>,
  isHome: (home: ts.Node) => boolean,
): (write: Write) => boolean {
  let everyFill: Write[] | undefined;
  const fillsOf = (write: Write): Write[] => {
    everyFill ??= writesTo(program, new Set(handlers.flatMap(({ reach }) => [...reach])), isHome).filter(
      (other) => !isEmptying(other),
    );
    const uses = new Set(
      usesOf(
        program,
        write,
        everyFill.flatMap(({ node }) => enclosingFunction(node) ?? []),
      ),
    );
    return everyFill.filter(({ target }) => uses.has(unwrap(target)));
  };
  const isCached = (fill: Write): boolean => fillsCache(fill) || !isWithin(fill.node, serving);
  // What is done to the lists through these is judged there.
  const isRegistration = ({ stored }: Write): boolean =>
    stored !== undefined && program.sdkValuesOf(stored, "registration").length > 0;
  // `job ??= await start()` is no cache to a handler that only looks at `job`.
  const isReadUnfilled = (write: Write, fills: readonly Write[]): boolean =>
    handlers.some(
      ({ reach }) =>
        !fills.some(({ node }) => isWithin(node, reach)) &&
        usesOf(program, write, reach).some((use) => isConsumed(program, use)),
    );

  return (write) => {
    if (isRegistration(write)) return true;
    if (isEmptying(write)) {
      const fills = fillsOf(write);
      return fills.length > 0 && fills.every((fill) => isCached(fill) || isRegistration(fill));
    }
    // `run ??= randomUUID()` could not be made again.
    const isNew = (part: ts.Node): boolean => isChance(program, part) || isIncrement(part);
    if (write.stored && !write.isKeyed && sourceThat(program, write.stored, isNew)) return false;
    if (!fillsCache(write) || keepsLiveResource(program, write, serving)) return false;
    return write.isKeyed || !isReadUnfilled(write, fillsOf(write));
  };
}

/** `page ??= await browser.newPage()` is made on demand like a cache, but what is done to it later is state. */
function keepsLiveResource(program: Program, { stored }: Write, serving: ReadonlySet<FunctionNode>): boolean {
  if (!stored || !dependsOn(stored, (part) => ts.isCallExpression(part) && isAwaited(part))) return false;
  const made = program.externalsOf(stored).filter(({ module }) => module !== "global");
  return [...serving].flatMap(callsIn).some((call) => {
    const isOnIt = program
      .externalsOf(call.expression)
      .some(({ module, path }) => made.some((value) => value.module === module && path.startsWith(`${value.path}.`)));
    return isOnIt && kindOfCall(program, call) === "action";
  });
}

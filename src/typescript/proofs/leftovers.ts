import { Refused } from "../../core/refusal.ts";
import type { Analysis } from "../model/analysis.ts";
import { isEmptying } from "../model/effects/caches.ts";
import { type Write, writesIn } from "../model/effects/writes.ts";
import type { Entry } from "../model/entries.ts";
import { lookupShapeOf } from "../model/session-values.ts";
import { closingOf } from "../model/set-up.ts";
import { enclosingFunction, spanOf, unwrap } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { compareRoutes } from "./session-guards.ts";

/** Throws if a transport is filed before its handshake, and closing it without one would not take it out. */
export function checkNothingIsLeftBehind(analysis: Analysis, entry: Entry): void {
  const { program } = analysis;
  const { modern, sessions } = compareRoutes(analysis, entry);
  const changesMap = ({ node, object }: Write): boolean => !!object && sessions.isStore(object) && !modern.isDead(node);
  const hasKey = ({ node }: Write): boolean => {
    const place = ts.isDeleteExpression(node) ? unwrap(node.expression) : node;
    return !modern.isMissing(ts.isCallExpression(place) ? place.arguments[0] : lookupShapeOf(program, place)?.key);
  };
  const opener = enclosingFunction(entry.node);
  const filing = (opener ? writesIn(program, opener) : []).find(
    (write) => write.isKeyed && !isEmptying(write) && changesMap(write),
  );
  const isTakenOut = [...closingOf(program, [entry.node, ...entry.servers])]
    .flatMap((owner) => writesIn(program, owner))
    .some((write) => isEmptying(write) && changesMap(write) && hasKey(write));
  if (filing && !isTakenOut)
    throw new Refused(
      "session-bookkeeping",
      spanOf(filing.node),
      "Each 2026-07-28 request would add an entry here that nothing removes.",
    );
}

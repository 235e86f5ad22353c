import type { Entry } from "../model/entries.ts";
import { optionOf } from "../model/options.ts";
import { SessionValues } from "../model/session-values.ts";
import { closingOf } from "../model/set-up.ts";
import type { Survey } from "../model/survey.ts";
import { sessionSetUpOf } from "../proofs/session-set-up.ts";
import { functionsLeadingTo, functionsRunBy } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { contains, enclosingFunction, type FunctionNode, isAssignment, memberName, unwrap } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { fillsCache, isEmptying } from "../model/effects/caches.ts";
import { isConsumed } from "../model/effects/uses.ts";
import { usesOf } from "../model/effects/mentions.ts";
import { homesOf, type Write, writesIn } from "../model/effects/writes.ts";
import { type Feature, refusalAt } from "./feature.ts";
import { dependsOn, isWithin } from "../program/reach.ts";

/**
 * Module-level state that handlers build up, and that is reset whenever a session starts or ends. Without sessions
 * each request would reset it.
 */
export function resetsBehind(survey: Survey, entry: Entry, serving: ReadonlySet<FunctionNode>): Feature[] {
  const { program } = survey;
  const sessions = new SessionValues(program, entry);
  const isShared = (write: Write): boolean =>
    homesOf(program, write).some((home) => !isWithin(home, entry.perRequest) && !isWithin(home, serving));
  const isBuiltUp = (reset: Write): boolean => {
    // `items.length = 0` empties the list.
    const list = memberName(reset.target) === "length" ? reset.object : undefined;
    const uses = usesOf(program, { ...reset, target: list ?? reset.target }, serving);
    const changes = [...serving]
      .flatMap((owner) => writesIn(program, owner))
      .filter((write) => !isEmptying(write) && !fillsCache(write) && uses.some((use) => contains(write.target, use)));
    return changes.length > 0 && uses.some((use) => isConsumed(program, use));
  };
  return [...new Set([...writesAtTheEdges(program, entry), ...sessionSetUpOf(survey, entry).writes])]
    .filter((write) => isReset(write) && !isWithin(write.node, serving) && !sessions.isStore(write.target))
    .filter((write) => isShared(write) && isBuiltUp(write))
    .map(({ node }) => ({
      rule: "session-store",
      node,
      servers: entry.servers,
      message:
        "Handlers keep state that is reset here, once for each session. 2026-07-28 would reset it for each request.",
      breaks: ["http"],
      needsSession: true,
      refusal: refusalAt("session-state", node, "All sessions share this state, so no handle can stand for it."),
    }));
}

/** `count = 0`, `carts.set(user, [])` or `carts.delete(user)`: what was there before counts for nothing. */
function isReset(write: Write): boolean {
  const { node, isKeyed, target, stored } = write;
  if (isEmptying(write)) return true;
  const isPlain = isAssignment(node) ? node.operatorToken.kind === ts.SyntaxKind.EqualsToken : isKeyed;
  return (
    isPlain &&
    !!stored &&
    !dependsOn(stored, (part) => part.getText() === unwrap(target).getText()) &&
    !fillsCache(write)
  );
}

/** What runs beside the making of a transport or a server, and in the hooks of their start and end. */
function writesAtTheEdges(program: Program, entry: Entry): Write[] {
  const { node, servers, perRequest } = entry;
  const routes = functionsLeadingTo(program, [node]);
  const builders = [...functionsLeadingTo(program, servers)].filter(
    (owner) => perRequest.has(owner) && !routes.has(owner),
  );
  const hooks = ["onsessioninitialized", "onsessionclosed"]
    .flatMap((name) => (ts.isNewExpression(node) && optionOf(program, node.arguments?.[0], name)) || [])
    .flatMap((hook) => program.functionsOf(program.resolve(hook)).concat(program.functionsOf(hook)));
  const [opener, opening] = [enclosingFunction(node), ts.findAncestor(node, ts.isBlock)];
  return [
    ...(opener && opening ? writesIn(program, opener).filter((write) => contains(opening, write.node)) : []),
    ...[
      ...functionsRunBy(program, [
        ...builders,
        ...hooks,
        ...closingOf(program, [node, ...servers]),
        ...(opening ? [opening] : []),
      ]),
    ].flatMap((owner) => writesIn(program, owner)),
  ];
}

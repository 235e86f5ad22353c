import { REMOVED_METHODS } from "../../spec/revision.ts";
import {
  contains,
  descendants,
  enclosingFunction,
  type FunctionNode,
  isFunctionNode,
  methodCall,
  outermost,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { effectsOf, runOf } from "../model/effects/effects.ts";
import { isConsumed } from "../model/effects/uses.ts";
import { usesOf } from "../model/effects/mentions.ts";
import { isKeptFromModern } from "../model/era-guards.ts";
import { EVERYWHERE, type Feature, refusalAt, type Remedy } from "./feature.ts";
import { RESOURCE_UPDATED, senderOf } from "../model/messages.ts";
import { isWithin } from "../program/reach.ts";
import { type Handler, serversOf, type Survey } from "../model/survey.ts";

const INSTEAD: Readonly<Record<string, string>> = {
  ping: "2026-07-28 has no `ping`.",
  "logging/setLevel": "2026-07-28 has no `logging/setLevel`: each request names its own level.",
  "resources/subscribe": "2026-07-28 has no `resources/subscribe`: the SDK answers `subscriptions/listen` itself.",
  "resources/unsubscribe":
    "2026-07-28 has no `resources/unsubscribe`: a client closes its `subscriptions/listen` stream.",
};

type Gate = NonNullable<Remedy["gates"]>[number];

export function findRemovedMethods(survey: Survey): Feature[] {
  const handled = survey.handlers.flatMap((handler): Feature | [] => {
    const { node, servers, method = "" } = handler;
    if (!REMOVED_METHODS.has(method)) return [];
    const message = `${INSTEAD[method]} Only 2025 clients reach this handler.`;
    const feature: Feature = {
      rule: "removed-method",
      node,
      servers,
      message,
      breaks: [],
      otherwise: "warning",
      isLegacyOnly: true,
      needsSession: false,
    };
    const isSubscription = method === "resources/subscribe" && !isKeptFromModern(survey.program, node);
    return isSubscription ? { ...feature, ...judgeSubscription(survey, handler) } : feature;
  });
  const pings = survey.messages.flatMap(({ call, method, senders, isOnRequest }): Feature | [] => {
    if (method !== "ping" || isKeptFromModern(survey.program, call)) return [];
    return {
      rule: "removed-method",
      node: call,
      servers: serversOf(survey, senders),
      message: "2026-07-28 has no `ping`, so this throws for its clients.",
      breaks: EVERYWHERE,
      needsSession: true,
      remedy: { adapters: ["pingLegacyClientsOnly"] },
      refusal: isOnRequest
        ? refusalAt("unsafe-question", call, "Call `server.ping()` instead, which `apply` can adapt.")
        : undefined,
    };
  });
  return [...handled, ...pings];
}

/** The SDK filters updates for modern clients. So a set of subscriptions that only guards the sending can be passed by. */
function judgeSubscription(survey: Survey, handler: Handler): Partial<Feature> {
  const { program } = survey;
  const bookkeeping = new Set(
    survey.handlers.filter(({ method }) => method?.endsWith("subscribe")).flatMap(({ reach }) => [...reach]),
  );
  const elsewhere = program.trees
    .filter(({ fileName }) => !survey.isTest(fileName))
    .flatMap((tree) => descendants(tree, isFunctionNode))
    .filter((owner) => !bookkeeping.has(owner));
  const refused = (node: ts.Node, detail: string): Partial<Feature> => ({
    breaks: EVERYWHERE,
    needsSession: true,
    refusal: refusalAt("subscription-handler", node, detail),
  });

  const gates: Gate[] = [];
  for (const { node, write } of effectsOf(
    runOf(program, handler.reach, "counted"),
    handler.functions.map(({ body }) => body),
  )) {
    if (!write)
      return refused(node, "This is done when a client subscribes, which a modern client does without this handler.");
    for (const use of usesOf(program, write, elsewhere).filter(
      (found) => isConsumed(program, found) && !isOnlyCleared(found),
    )) {
      const gate = gateAt(survey, use);
      if (!gate)
        return refused(
          use,
          "This depends on the recorded subscriptions, and those of modern clients are never recorded.",
        );
      if (!isKeptFromModern(program, gate.test)) gates.push(gate);
    }
  }
  return gates.length > 0 ? { breaks: EVERYWHERE, remedy: { adapters: [], gates } } : {};
}

function callOn(use: ts.Expression): ts.CallExpression | undefined {
  const call = outermost(use).parent.parent;
  return ts.isCallExpression(call) && methodCall(call)?.receiver === outermost(use) ? call : undefined;
}

function isOnlyCleared(use: ts.Expression): boolean {
  const call = callOn(use);
  return call !== undefined && /^(clear|delete)$/.test(methodCall(call)?.name ?? "");
}

/** `if (subscribed.has(uri)) send()`, or `if (!subscribed.has(uri)) return;` before it. */
function gateAt({ messages, program }: Survey, use: ts.Expression): Gate | undefined {
  const test = callOn(use);
  const branch = ts.findAncestor(use, ts.isIfStatement);
  const owner: FunctionNode | undefined = enclosingFunction(use);
  if (
    !test ||
    !branch ||
    !owner ||
    !contains(branch.expression, test) ||
    !/^(has|includes)$/.test(methodCall(test)?.name ?? "")
  )
    return undefined;
  const update = messages.find(
    ({ call, method }) => method === RESOURCE_UPDATED && isWithin(call, new Set([owner])) && call.pos >= test.end,
  );
  const server = update && senderOf(update);
  // The server is named again in the test, so it must be in scope there, and sure to be set.
  const names = server ? descendants(server, ts.isIdentifier) : [];
  const isDeclaredLater = names.some((name) => {
    const declaration = program.definitionOf(name)?.declaration;
    return declaration !== undefined && contains(owner, declaration) && declaration.pos >= test.pos;
  });
  return server && !isDeclaredLater && !ts.isOptionalChain(update.call) ? { test, server } : undefined;
}

import { fileOf, isAccess, memberName, methodCall, unwrap } from "../program/syntax.ts";
import type { ts } from "../program/ts.ts";
import { type Adapter, EVERYWHERE, type Feature } from "./feature.ts";
import type { Message } from "../model/messages.ts";
import { serversOf, type Survey } from "../model/survey.ts";

// Tools that are loaded by a computed path, or handed their server by a container, cannot be traced to it.
// Switching such a server on must not change them unnoticed.

const ADAPTER_OF_METHOD: ReadonlyMap<string, Adapter> = new Map([
  ["getClientVersion", "readClientFromRequests"],
  ["getClientCapabilities", "readClientFromRequests"],
  ["sendLoggingMessage", "notifyWithRequests"],
]);

const QUESTION_OF_METHOD: ReadonlyMap<string, string> = new Map([
  ["elicitInput", "elicitation/create"],
  ["createMessage", "sampling/createMessage"],
  ["listRoots", "roots/list"],
]);

function untracedCalls({
  program,
  model,
  isTest,
}: Survey): { call: ts.CallExpression; name: string; receiver: ts.Expression }[] {
  if (model.servers.length === 0) return [];
  return program.calls.flatMap((call) => {
    const method = methodCall(call);
    const isKnown = method && (ADAPTER_OF_METHOD.has(method.name) || QUESTION_OF_METHOD.has(method.name));
    const isUntraced = isKnown && program.valuesOf(method.receiver).length === 0 && !isTest(fileOf(call));
    return isUntraced ? { call, ...method } : [];
  });
}

export function findSuspectedUses(survey: Survey): Feature[] {
  if (survey.model.entries.every(({ isModern }) => isModern)) return [];
  return untracedCalls(survey).flatMap(({ call, name }): Feature | [] => {
    const adapter = ADAPTER_OF_METHOD.get(name);
    if (!adapter) return [];
    const suspicion = { rule: "handshake-state", node: call, message: "", isSuspected: true } as const;
    return {
      ...suspicion,
      servers: serversOf(survey, []),
      breaks: EVERYWHERE,
      needsSession: true,
      remedy: { adapters: [adapter] },
    };
  });
}

/** No remedy for a question is harmless, so these are judged like any other. Only `elicitInput` is the SDK's word alone. */
export function untracedQuestions(survey: Survey): Message[] {
  return untracedCalls(survey).flatMap(({ call, name, receiver }) => {
    const method = QUESTION_OF_METHOD.get(name);
    const owner = unwrap(receiver);
    const isLikely = name === "elicitInput" || (isAccess(owner) && memberName(owner) === "server");
    if (!method || !isLikely) return [];
    return { call, method, params: call.arguments[0], senders: [], isRequest: true, isOnRequest: false };
  });
}

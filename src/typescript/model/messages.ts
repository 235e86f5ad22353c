import { METHOD_OF_SCHEMA } from "../../spec/npm-surface.ts";
import { optionOf } from "./options.ts";
import type { Program } from "../program/program.ts";
import type { Registration } from "../program/registrations.ts";
import { enclosingFunction, isAssignment, methodCall } from "../program/syntax.ts";
import type { ts } from "../program/ts.ts";
import type { SdkValue } from "../program/values.ts";

/** A request or notification that a server sends to its client. */
export interface Message {
  readonly call: ts.CallExpression;
  /** As on the wire, such as "elicitation/create". Empty where it is computed. */
  readonly method: string;
  readonly isRequest: boolean;
  readonly params: ts.Node | undefined;
  /** The servers or handler contexts that it is sent through. */
  readonly senders: readonly SdkValue[];
  /** Sent through a handler's context, and so on the stream of that request. */
  readonly isOnRequest: boolean;
}

export const QUESTIONS: ReadonlySet<string> = new Set(["elicitation/create", "sampling/createMessage", "roots/list"]);
export const LOG_MESSAGE = "notifications/message";
export const RESOURCE_UPDATED = "notifications/resources/updated";
export const ROOTS_CHANGED = "notifications/roots/list_changed";
export const CHANGE_NOTICES: ReadonlySet<string> = new Set([
  "notifications/tools/list_changed",
  "notifications/prompts/list_changed",
  "notifications/resources/list_changed",
  RESOURCE_UPDATED,
]);

const METHOD_OF_SENDER: ReadonlyMap<string, string> = new Map([
  ["elicitInput", "elicitation/create"],
  ["mcpReq.elicitInput", "elicitation/create"],
  ["createMessage", "sampling/createMessage"],
  ["mcpReq.requestSampling", "sampling/createMessage"],
  ["listRoots", "roots/list"],
  ["ping", "ping"],
  ["sendLoggingMessage", LOG_MESSAGE],
  ["mcpReq.log", LOG_MESSAGE],
  ["sendResourceUpdated", RESOURCE_UPDATED],
  ["sendToolListChanged", "notifications/tools/list_changed"],
  ["sendPromptListChanged", "notifications/prompts/list_changed"],
  ["sendResourceListChanged", "notifications/resources/list_changed"],
]);

/** These take `{ method, params }`. */
const RAW_SENDER = /^(request|notification|sendRequest|sendNotification|mcpReq\.send|mcpReq\.notify)$/;

/** v1 names a handler's method by its schema. */
const METHOD_OF_KIND = { tool: "tools/call", prompt: "prompts/get", resource: "resources/read" } as const;

/** The method that a handler serves. Undefined for one of the project's own. */
export function methodOf(program: Program, { kind, call }: Registration): string | undefined {
  if (kind !== "request" && kind !== "notification") return METHOD_OF_KIND[kind];
  const [named] = call.arguments;
  if (!named) return undefined;
  const schema = program.sdkExportOf(named);
  return schema ? METHOD_OF_SCHEMA.get(schema.path) : program.constantOf(named)?.toString();
}

export function messageAt(program: Program, call: ts.CallExpression): Message | undefined {
  const members = program.sdkMembersOf(call.expression, "server", "protocol", "context");
  const senders = members.filter(({ path }) => METHOD_OF_SENDER.has(path) || RAW_SENDER.test(path));
  const [first] = call.arguments;
  const isOnRequest = senders.length > 0 && senders.every(({ role }) => role === "context");
  const named = METHOD_OF_SENDER.get(senders[0]?.path ?? "");
  if (named)
    return { call, method: named, isRequest: !named.startsWith("notifications/"), params: first, senders, isOnRequest };
  if (senders.length === 0 || !first || isPassedThrough(program, call)) return undefined;
  const given = optionOf(program, first, "method");
  const method = given && program.constantOf(given);
  const isRequest = senders.some(({ path }) => !/notif/i.test(path));
  return {
    call,
    method: typeof method === "string" ? method : "",
    isRequest,
    params: optionOf(program, first, "params"),
    senders,
    isOnRequest,
  };
}

/** `server.request = (...args) => original(...args)` sends nothing of its own. */
function isPassedThrough(program: Program, call: ts.CallExpression): boolean {
  const assignment = enclosingFunction(call)?.parent;
  const isPatch = assignment !== undefined && isAssignment(assignment);
  return (
    isPatch && program.sdkMembersOf(assignment.left, "server", "protocol").some(({ path }) => RAW_SENDER.test(path))
  );
}

/** The server that a message is sent on, as the call spells it. */
export function senderOf({ call, isOnRequest }: Message): ts.Expression | undefined {
  return isOnRequest ? undefined : methodCall(call)?.receiver;
}

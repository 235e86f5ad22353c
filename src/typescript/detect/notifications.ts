import { optionOf } from "../model/options.ts";
import { functionsRunBy } from "../program/call-graph.ts";
import { enclosingFunction, fileOf, memberName } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { SdkValue } from "../program/values.ts";
import { isKeptFromModern } from "../model/era-guards.ts";
import { EVERYWHERE, type Feature, refusalAt } from "./feature.ts";
import { CHANGE_NOTICES, LOG_MESSAGE, type Message, RESOURCE_UPDATED } from "../model/messages.ts";
import { isWithin } from "../program/reach.ts";
import { constructsSdkClass, entriesOf, handlersAt, serversOf, type Survey } from "../model/survey.ts";

/** Logs and change notices. Those sent through a handler's context travel with its answer, and are not lost. */
export function findNotifications(survey: Survey, idleHooks: ReadonlySet<ts.Node>): Feature[] {
  return survey.messages.flatMap((sent): Feature | [] => {
    const { call, method, senders, isOnRequest, isRequest } = sent;
    if (isRequest || isOnRequest || optionOf(survey.program, call.arguments[1], "relatedRequestId")) return [];
    const handlers = handlersAt(survey, call);
    const message =
      method === LOG_MESSAGE
        ? "This log message belongs to no request. 2026-07-28 clients get only the logs that a request asks for."
        : CHANGE_NOTICES.has(method)
          ? "Over HTTP, 2026-07-28 clients hear of a change only through `subscriptions/listen`, which this does not reach."
          : "This notification belongs to no request. Over HTTP, 2026-07-28 clients have no stream for it.";
    const feature = {
      rule: "lost-notification",
      node: call,
      servers: serversOf(survey, senders),
      message,
      needsSession: true,
    } as const;
    const isIdle = handlers.length > 0 && handlers.every(({ node }) => idleHooks.has(node));
    if (isIdle || isKeptFromModern(survey.program, call)) return { ...feature, breaks: [] };
    return {
      ...feature,
      ...(method === LOG_MESSAGE
        ? judgeLog(survey, feature.servers)
        : judgeNotice(survey, sent, feature.servers, handlers.length > 0)),
    };
  });
}

type Verdict = Pick<Feature, "breaks"> & Partial<Feature>;

function judgeLog(survey: Survey, servers: readonly ts.Node[]): Verdict {
  if (servers.length === 0 || servers.some((server) => mayDeclare(survey, server, ["logging"]))) {
    return { breaks: EVERYWHERE, remedy: { adapters: ["notifyWithRequests"] } };
  }
  const message = "The server does not declare the `logging` capability, so no client gets this message.";
  return { message, breaks: [], otherwise: "note", needsSession: false };
}

function mayDeclare({ program }: Survey, server: ts.Node, capability: readonly string[]): boolean {
  if (!constructsSdkClass(program, server)) return true;
  const mayHave = (start: ts.Node | undefined, [name, ...deeper]: readonly string[]): boolean => {
    if (!start || name === undefined) return start !== undefined;
    const literal = program.resolve(start);
    if (!ts.isObjectLiteralExpression(literal) || literal.properties.some((member) => !memberName(member))) return true;
    return mayHave(optionOf(program, literal, name), deeper);
  };
  const adds = ({ expression, arguments: [added] }: ts.CallExpression): boolean =>
    program.sdkMembersOf(expression, "protocol").some(({ path }) => path === "registerCapabilities") &&
    mayHave(added, capability);
  return mayHave(server.arguments?.[1], ["capabilities", ...capability]) || program.sdkCalls.some(adds);
}

function judgeNotice(
  survey: Survey,
  { call, method }: Message,
  servers: readonly ts.Node[],
  isInHandler: boolean,
): Verdict {
  const { program } = survey;
  if (publishesItself(survey, method)) return { breaks: [] };
  const [ownBus] = entriesOf(survey, servers)
    .flatMap(({ node }) => (ts.isCallExpression(node) && optionOf(program, node.arguments[1], "bus")) || [])
    .filter((bus) => !program.helperOf(bus));
  if (ownBus && CHANGE_NOTICES.has(method)) {
    return {
      breaks: ["http"],
      refusal: refusalAt(
        "background-notification",
        call,
        "The HTTP handler has a bus of its own, which this does not publish on.",
      ),
    };
  }
  if (
    isInHandler &&
    CHANGE_NOTICES.has(method) &&
    servers.length > 0 &&
    !servers.some((server) => offers(survey, server, method))
  ) {
    const message =
      "2026-07-28 clients can listen only for what the server's capabilities declare, and they do not declare this.";
    return { message, breaks: [], otherwise: "warning" };
  }
  // A computed method may be a log as well as a change.
  if (isInHandler && method === "")
    return { breaks: EVERYWHERE, remedy: { adapters: ["notifyWithRequests", "publishChanges"] } };
  if (isInHandler)
    return {
      breaks: ["http"],
      remedy: { adapters: [CHANGE_NOTICES.has(method) ? "publishChanges" : "notifyWithRequests"] },
    };
  // It greets a client that has just connected, and a modern client lists afresh anyway.
  if (isSetUp(survey, call)) return { breaks: [], needsSession: false };
  const detail = "It is sent outside any request, when no server of a modern HTTP client is alive.";
  return { breaks: ["http"], refusal: refusalAt("background-notification", call, detail) };
}

const NOTIFIER_OF_METHOD: ReadonlyMap<string, string> = new Map([
  ["notifications/tools/list_changed", "notify.toolsChanged"],
  ["notifications/prompts/list_changed", "notify.promptsChanged"],
  ["notifications/resources/list_changed", "notify.resourcesChanged"],
  [RESOURCE_UPDATED, "notify.resourceUpdated"],
]);

/** The package already tells its HTTP handler of this kind of change, so the server's own notice is for stdio and 2025. */
function publishesItself({ program, isTest }: Survey, method: string): boolean {
  const isPublisher = ({ path }: SdkValue): boolean =>
    path === "bus.publish" || path === NOTIFIER_OF_METHOD.get(method);
  return (
    CHANGE_NOTICES.has(method) &&
    program.sdkCalls.some(
      (call) => program.sdkMembersOf(call.expression, "http-handler").some(isPublisher) && !isTest(fileOf(call)),
    )
  );
}

/** `McpServer` declares `listChanged` by itself. */
function offers(survey: Survey, server: ts.Node, method: string): boolean {
  const [, subject = "", change] = method.split("/");
  if (change === "updated") return mayDeclare(survey, server, [subject, "subscribe"]);
  return (
    survey.program.sdkValuesOf(server, "server").length > 0 || mayDeclare(survey, server, [subject, "listChanged"])
  );
}

const startUps = new WeakMap<Survey, ReturnType<typeof functionsRunBy>>();

/** Whether code runs as the process starts or as a client connects, and not from a timer or an event. */
function isSetUp(survey: Survey, node: ts.Node): boolean {
  const { program, model } = survey;
  const startUp = startUps.get(survey) ?? functionsRunBy(program, program.trees);
  startUps.set(survey, startUp);
  return (
    !enclosingFunction(node) ||
    isWithin(node, startUp) ||
    model.entries.some(({ perRequest }) => isWithin(node, perRequest))
  );
}

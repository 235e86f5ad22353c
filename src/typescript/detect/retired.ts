import { optionMember } from "../model/options.ts";
import { descendants, fileOf, memberName } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { EVERYWHERE, type Feature, refusalAt } from "./feature.ts";
import { LOG_MESSAGE } from "../model/messages.ts";
import { serversOf, type Survey } from "../model/survey.ts";
import type { SdkValue } from "../program/values.ts";

const TASKS_MEMBER = /^(experimental\.tasks\.\w+|taskStore\.\w+)$/;

/** The 2025 tasks API, which the v2 SDK does not have. */
export function findLegacyTasks(survey: Survey): Feature[] {
  const { program, model, handlers, isTest } = survey;
  const tasks = (node: ts.Node, servers: readonly ts.Node[]): Feature => ({
    rule: "legacy-tasks",
    node,
    servers,
    message: "The 2025 tasks API is not part of 2026-07-28, where tasks are an extension with other methods.",
    breaks: EVERYWHERE,
    needsSession: true,
    refusal: refusalAt(
      "legacy-tasks",
      node,
      "The extension's clients poll and answer differently, so this is not a rewrite.",
    ),
  });
  const calls = program.sdkCalls.flatMap((call) => {
    const isTasks = ({ path }: SdkValue): boolean => TASKS_MEMBER.test(path);
    const owners = program.sdkMembersOf(call.expression, "server", "protocol", "context").filter(isTasks);
    return owners.length > 0 ? tasks(call, serversOf(survey, owners)) : [];
  });
  const options = model.servers.flatMap(({ site }) => {
    const store = optionMember(program, site.arguments?.[1], "taskStore");
    return store ? tasks(store, [site]) : [];
  });
  // The extension has a `tasks/get` and a `tasks/cancel` too, which v1's schemas do not describe.
  const handled = handlers.flatMap(({ node, method = "", servers, registration }) => {
    const schema = registration?.call.arguments[0];
    const isOld =
      /^tasks\/(result|list)$/.test(method) || (method.startsWith("tasks/") && schema && program.sdkExportOf(schema));
    return isOld ? tasks(node, servers) : [];
  });
  return [...calls, ...options, ...handled].filter(({ node }) => !isTest(fileOf(node)));
}

const DEPRECATED = {
  roots: "Roots are deprecated. Take directories as tool arguments or from the server's configuration.",
  sampling: "Sampling is deprecated. Call the model provider's API from the server.",
  logging: "Logging to the client is deprecated. Write to stderr, or use OpenTelemetry.",
  registration: "Dynamic client registration is deprecated in favour of client ID metadata documents.",
} as const;

const DEPRECATED_BY_NAME: ReadonlyMap<string | undefined, string> = new Map([
  ["roots/list", DEPRECATED.roots],
  ["inputRequired.listRoots", DEPRECATED.roots],
  ["sampling/createMessage", DEPRECATED.sampling],
  ["inputRequired.createMessage", DEPRECATED.sampling],
  ["clientRegistrationHandler", DEPRECATED.registration],
]);

/** What still works in 2026-07-28, but is on its way out. Logging is reported once in a file. */
export function findDeprecations(survey: Survey): Feature[] {
  const { program, messages, model, isTest } = survey;
  const deprecated = (node: ts.Node, message: string | undefined): Feature[] =>
    message && !isTest(fileOf(node))
      ? [
          {
            rule: "deprecated-feature",
            node,
            message,
            servers: [],
            breaks: [],
            otherwise: "warning",
            needsSession: false,
          },
        ]
      : [];
  const logs = messages.filter(({ method }) => method === LOG_MESSAGE).map(({ call }) => call);
  const firstLogs = logs.filter((call) => logs.find((other) => fileOf(other) === fileOf(call)) === call);
  const metadata =
    model.servers.length > 0 ? program.trees.filter(({ text }) => text.includes("registration_endpoint")) : [];
  const endpoints = metadata
    .flatMap((tree) => descendants(tree, ts.isPropertyAssignment))
    .filter(
      (member) =>
        memberName(member) === "registration_endpoint" && optionMember(program, member.parent, "token_endpoint"),
    );
  return [
    ...messages.flatMap(({ call, method }) => deprecated(call, DEPRECATED_BY_NAME.get(method))),
    ...program.sdkCalls.flatMap((call) =>
      deprecated(call, DEPRECATED_BY_NAME.get(program.sdkExportOf(call.expression)?.path)),
    ),
    ...firstLogs.flatMap((call) => deprecated(call, DEPRECATED.logging)),
    ...endpoints.flatMap((member) => deprecated(member, DEPRECATED.registration)),
  ];
}

import { type Adapter, adapterCall, type Remedy, wantsRemedy } from "../../../src/typescript/detect/feature.ts";
import { featuresOf } from "../../../src/typescript/detect/features.ts";
import { entriesOf, isHttp } from "../../../src/typescript/model/survey.ts";
import { optionMember } from "../../../src/typescript/model/options.ts";
import { enclosingFunction, hasModifier, unwrap } from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import type { StepContext } from "../step.ts";
import { code } from "../../../src/typescript/writer/code.ts";
import { distinctServers, installAdapters } from "./install-adapters.ts";

const NOTES: Partial<Record<Adapter, string>> = {
  notifyWithRequests:
    "2026-07-28 clients get a log message only if their request asks for logs. One that belongs to no request goes to stderr.",
  publishChanges:
    "Change notices reach the 2026-07-28 listeners of the same process. Several instances need a shared bus in place of `changeBus`.",
  askInRounds:
    "For 2026-07-28 clients a handler runs again from the top after each question, so the reads before it are repeated.",
  runInitializeOnFirstRequest: "For 2026-07-28 clients the `initialize` handler runs before a server's first request.",
  runHookOnFirstRequest: "For 2026-07-28 clients `oninitialized` runs before a server's first request.",
  refreshRootsOnCalls: "2026-07-28 clients are asked for their roots with a call, since they announce no change.",
};

const KEY_NOTE =
  "Set MCP_STATE_KEY to the same secret on every instance. It signs the answers that a client carries between questions.";

/** Makes client identity, questions, logs, change notices and handshake hooks work for modern clients too. */
export function adaptHandlers(context: StepContext): void {
  const features = featuresOf(context).filter((feature) => wantsRemedy(context, feature) && !feature.remedy?.handles);
  const publishers: ts.Node[] = [];
  for (const site of distinctServers(context, features)) {
    const wanted = features.flatMap(({ servers, remedy }) => (servers.includes(site) && remedy ? remedy.adapters : []));
    const adapters = new Set(wanted.filter((adapter) => !adapterCall(context, site, adapter)));
    installAdapters(context, site, adapters);
    for (const adapter of adapters) if (NOTES[adapter]) context.note(NOTES[adapter]);
    if (adapters.has("askInRounds") && entriesOf(context, [site]).some(isHttp)) context.note(KEY_NOTE);
    if (adapters.has("publishChanges")) publishers.push(site);
  }
  if (publishers.length > 0) listenToChanges(context, publishers);
  const remedies = features.flatMap(({ remedy }) => remedy ?? []);
  openGates(context, remedies);
  awaitLastCalls(context, remedies);
}

/** An entry point that is switched on later gets the bus then. */
function listenToChanges(context: StepContext, servers: readonly ts.Node[]): void {
  const { program, writer } = context;
  for (const { node, transport } of entriesOf(context, servers)) {
    if (transport !== "http" || !ts.isCallExpression(node)) continue;
    const options = node.arguments[1] && unwrap(node.arguments[1]);
    if (optionMember(program, options, "bus")) continue;
    const bus = `bus: ${writer.helper(node, "changeBus")}`;
    if (!options) writer.appendItems(node, node.arguments, `{ ${bus} }`);
    else if (ts.isObjectLiteralExpression(options)) writer.appendItems(options, options.properties, bus);
    else writer.replace(options, code`{ ${bus}, ...${options} }`);
  }
}

function openGates({ writer }: StepContext, remedies: readonly Remedy[]): void {
  const serverByTest = new Map(remedies.flatMap(({ gates = [] }) => gates.map(({ test, server }) => [test, server])));
  for (const [test, server] of serverByTest) {
    const either = code`${writer.helper(test, "servesModernClient")}(${server}) || `;
    if (ts.isIfStatement(test.parent)) writer.wrap(test, either);
    else writer.wrap(test, ["(", either], ")");
  }
}

function awaitLastCalls({ writer }: StepContext, remedies: readonly Remedy[]): void {
  const calls = [...new Set(remedies.flatMap(({ awaits = [] }) => awaits))];
  for (const call of calls) writer.replace(call, code`await ${ts.isVoidExpression(call) ? call.expression : call}`);
  for (const hook of new Set(calls.flatMap((call) => enclosingFunction(call) ?? []))) {
    if (hasModifier(hook, ts.SyntaxKind.AsyncKeyword)) continue;
    const keyword = hook.getChildren().find(({ kind }) => kind === ts.SyntaxKind.FunctionKeyword) ?? hook;
    writer.insertAt(hook, keyword.getStart(), "async ");
  }
}

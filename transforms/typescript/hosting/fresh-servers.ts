import { Refused } from "../../../src/core/refusal.ts";
import { planFactory } from "../../../src/typescript/proofs/factory-plan.ts";
import { isInside } from "../../../src/typescript/model/session-code.ts";
import { isTemplate } from "../../../src/typescript/proofs/templates.ts";
import { type Entry, receiverOf } from "../../../src/typescript/model/entries.ts";
import { bindingOf, writesOf } from "../../../src/typescript/program/scopes.ts";
import {
  enclosingFunction,
  enclosingStatement,
  returnedExpressions,
  spanOf,
  unwrap,
} from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import type { StepContext } from "../step.ts";
import { code } from "../../../src/typescript/writer/code.ts";
import { extractFactory } from "./factory.ts";
import { closeListenerAround, statementOfCall } from "./statements.ts";
import { copyFor, makeTemplates } from "./template.ts";

/** Has each `connect` of a server that is built once build its own, by moving the set-up into a function. */
export function buildOnEachConnect(context: StepContext, entry: Entry): void {
  const { program } = context;
  const [connect, ...others] = entry.connects;
  const plan =
    connect &&
    others.length === 0 &&
    !entry.servers.some((site) => isTemplate(program, site)) &&
    planFactory(program, entry, connect, "per-request");
  if (!plan || plan.closes.length > 0)
    throw new Refused(
      "tangled-server",
      spanOf(connect ?? entry.node),
      "The server's set-up cannot be moved into a factory.",
    );
  if (plan.variable) extractFactory(context, plan);
}

/** Has each `connect` take a copy of the server, whose set-up stays where it is. */
export function copyOnEachConnect(context: StepContext, entry: Entry): void {
  const { program, writer } = context;
  makeTemplates(context, entry);
  for (const connect of entry.connects) {
    const receiver = unwrap(receiverOf(connect));
    const statement = enclosingStatement(connect);
    if (ts.isCallExpression(receiver) && /copyOf$/i.test(program.helperOf(receiver.expression) ?? "")) continue;
    if (entry.sharesTransport && statement && !isConstant(receiver)) {
      // The factory would evaluate the receiver for each request, and not know what a check has proved of it.
      const name = writer.freshName(connect, "server", "template");
      writer.insertBefore(statement, code`const ${name} = ${receiver};`);
      writer.replace(connect.expression, `${writer.helper(connect, "copyOf")}(${name}).connect`);
    } else writer.replace(connect.expression, code`${copyFor(context, entry, connect)}.connect`);
  }
  if (entry.serverLifetime === "process" && !entry.sharesTransport) removeClosesInRoutes(context, entry);
}

function isConstant(node: ts.Expression): boolean {
  const binding = bindingOf(node);
  return node.kind === ts.SyntaxKind.ThisKeyword || (binding !== undefined && writesOf(binding).length === 0);
}

/** Closing a template would end the requests of every caller. Each copy ends with its own transport. */
function removeClosesInRoutes({ program, writer }: StepContext, { connects, servers, perRequest }: Entry): void {
  const routes = connects.flatMap((connect) => enclosingFunction(connect) ?? []).filter((one) => perRequest.has(one));
  const closes = program.calls.filter(
    (call) =>
      isInside(call, new Set(routes)) &&
      program
        .sdkMembersOf(call.expression, "server", "protocol")
        .some(({ path, site }) => path === "close" && site && servers.includes(site)),
  );
  for (const close of closes) {
    const listener = closeListenerAround(close);
    const isAllItDoes = (ts.isVoidExpression(close.parent) ? close.parent : close).parent === listener?.callback;
    const statement = isAllItDoes ? listener?.statement : statementOfCall(close);
    if (!statement) throw new Refused("tangled-server", spanOf(close), "This would end every caller's requests.");
    writer.removeStatement(statement);
  }
}

/** For `createMcpHandler(() => server)`. */
export function copyInFactory(context: StepContext, entry: Entry): void {
  const { program, writer } = context;
  makeTemplates(context, entry);
  const factories =
    ts.isCallExpression(entry.node) && entry.node.arguments[0] ? program.functionsOf(entry.node.arguments[0]) : [];
  const [factory] = ts.isCallExpression(entry.node) ? entry.node.arguments : [];
  const [inline] = factories.filter((node) => factory && node === unwrap(factory));
  if (inline)
    for (const result of returnedExpressions(inline)) writer.wrap(result, `${writer.helper(result, "copyOf")}(`, ")");
  else if (factory && factories.every(({ parameters }) => parameters.length === 0))
    writer.wrap(factory, `async () => ${writer.helper(factory, "copyOf")}(await `, "())");
  else
    throw new Refused("tangled-server", spanOf(entry.node), "The factory takes arguments and returns a shared server.");
}

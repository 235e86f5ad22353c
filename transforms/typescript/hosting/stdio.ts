import { Refused } from "../../../src/core/refusal.ts";
import { type FactoryPlan, planFactory } from "../../../src/typescript/proofs/factory-plan.ts";
import type { Repetition } from "../../../src/typescript/proofs/repeatable.ts";
import { isTemplate } from "../../../src/typescript/proofs/templates.ts";
import type { Entry } from "../../../src/typescript/model/entries.ts";
import { latestValueOf } from "../../../src/typescript/program/latest-value.ts";
import { hasRole } from "../../../src/typescript/program/sdk-roles.ts";
import { bindingOf } from "../../../src/typescript/program/scopes.ts";
import {
  contains,
  enclosingFunction,
  isAssignment,
  memberName,
  spanOf,
  unwrap,
} from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import type { StepContext } from "../step.ts";
import { type Code, code } from "../../../src/typescript/writer/code.ts";
import { extractFactory } from "./factory.ts";
import { member, objectOf, replaceConnect, statementOfCall } from "./statements.ts";
import { connected, makeTemplates } from "./template.ts";

const STDIO_MODULE = "@modelcontextprotocol/server/stdio";
const STDIN_NOTE =
  "On stdio, the new SDK stops when stdin ends, and drops the requests that are still running. A script that pipes requests in must keep the pipe open until it has the answers.";

/** `serveStdio(factory)`, where the server's set-up can run in a factory as it is. */
export function serveFromFactory(context: StepContext, entry: Entry, repetition: Repetition): void {
  const { program, writer } = context;
  const [connect, ...others] = entry.connects;
  const isPlain = connect && others.length === 0 && !entry.servers.some((site) => isTemplate(program, site));
  const plan =
    isPlain &&
    !hasHooks(context, entry) &&
    !takesOtherTransports(context, entry, connect) &&
    planFactory(program, entry, connect, repetition);
  if (!connect || !plan || !canCloseConnection(plan, connect)) {
    throw new Refused(
      "tangled-server",
      spanOf(connect ?? entry.node),
      "The server's set-up cannot be moved into a factory.",
    );
  }
  const factory = extractFactory(context, plan, connect);
  const options = [...connectionOptions(context, entry, connect), "onerror: console.error"];
  const call = code`${writer.importName(connect, STDIO_MODULE, "serveStdio")}(${factory}, ${objectOf(options)})`;
  const statement = statementOfCall(connect);
  // What `serveStdio` returns has the `close()` that the server was kept for.
  if (statement && plan.variable && plan.closes.length > 0)
    writer.replace(statement, code`const ${plan.variable.name} = ${call};`);
  else replaceConnect(writer, connect, call);
}

/** For any other server: its set-up stays where it is, and copies of it serve the connection. */
export function serveFromTemplate(context: StepContext, entry: Entry): void {
  const { writer } = context;
  if (entry.connects.length === 0) {
    throw new Refused(
      "no-entry-point",
      spanOf(entry.node),
      "Nothing in this package connects a server to this transport.",
    );
  }
  makeTemplates(context, entry);
  for (const connect of entry.connects) {
    const options = connectionOptions(context, entry, connect);
    const call = code`${writer.helper(connect, "serveStdioCopies")}(${connected(connect)}${options.length > 0 ? [", ", objectOf(options)] : ""})`;
    const [transport] = connect.arguments;
    if (!takesOtherTransports(context, entry, connect)) replaceConnect(writer, connect, call);
    else if (entry.transport === "stdio" && transport && /^[\w$#.]+$/.test(transport.getText())) {
      const test = code`${transport} instanceof ${writer.importName(connect, STDIO_MODULE, "StdioServerTransport")}`;
      const statement = statementOfCall(connect);
      if (statement) writer.replace(statement, code`if (${test}) ${call};\nelse ${statement}`);
      else writer.replace(connect, code`(${test} ? Promise.resolve(${call}) : ${connect})`);
    } else throw new Refused("custom-transport", spanOf(connect), "This also connects transports of other kinds.");
  }
}

function connectionOptions(context: StepContext, entry: Entry, connect: ts.CallExpression): Code[] {
  const { options, writer, note } = context;
  const [transport] = connect.arguments;
  const legacy = options.legacy === "drop" ? ['legacy: "reject"'] : [];
  if (entry.transport === "stdio") note(STDIN_NOTE);
  if (!transport) return legacy;
  const isDefault =
    ts.isNewExpression(entry.node) &&
    !entry.node.arguments?.length &&
    context.program.sdkExportOf(entry.node.expression);
  if (isDefault && unwrap(transport) === entry.node) return legacy;
  const variable = bindingOf(unwrap(transport));
  const { parent: declaration } = entry.node;
  const isAlone =
    variable?.declaration === declaration &&
    variable.references.length === 1 &&
    ts.isVariableDeclarationList(declaration.parent);
  const statement = declaration.parent.parent;
  if (
    !isDefault ||
    !isAlone ||
    !ts.isVariableStatement(statement) ||
    statement.modifiers ||
    statement.declarationList.declarations.length > 1
  ) {
    return [member("transport", transport), ...legacy];
  }
  writer.removeStatement(statement);
  return legacy;
}

/** `serveStdio` overwrites the callbacks of its transport, which `connect` kept. */
function hasHooks({ program }: StepContext, { node }: Entry): boolean {
  const made = program.valuesOf(node);
  return program.assignments.some(
    (assignment) =>
      isAssignment(assignment) &&
      ts.isPropertyAccessExpression(assignment.left) &&
      /^on(message|error|close)$/.test(memberName(assignment.left) ?? "") &&
      program.valuesOf(assignment.left.expression).some((value) => made.includes(value)),
  );
}

function takesOtherTransports(
  { program }: StepContext,
  { node, transport }: Entry,
  connect: ts.CallExpression,
): boolean {
  const [argument] = connect.arguments;
  if (!argument || transport !== "stdio") return false;
  const declaration = bindingOf(unwrap(argument))?.declaration;
  const made = program.valuesOf(node);
  const isOther = program
    .valuesOf(latestValueOf(argument))
    .some((value) => !made.includes(value) && !(hasRole(value, "transport") && !value.site));
  // Another package, or a test, may pass a parameter anything.
  return (
    isOther ||
    (declaration !== undefined &&
      ts.isParameter(declaration) &&
      !program.sdkValuesOf(declaration.name, "transport").some(({ site }) => !site))
  );
}

function canCloseConnection({ closes, connects }: FactoryPlan, connect: ts.CallExpression): boolean {
  if (closes.length === 0) return true;
  const block = statementOfCall(connect)?.parent;
  const isInScope = (close: ts.CallExpression): boolean =>
    !!block &&
    contains(block, close) &&
    (close.pos > connect.pos || enclosingFunction(close) !== enclosingFunction(connect));
  return connects.length === 1 && !!block && (ts.isBlock(block) || ts.isSourceFile(block)) && closes.every(isInScope);
}

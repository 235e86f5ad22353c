import { doubt, Refused } from "../../../src/core/refusal.ts";
import { adapterCall } from "../../../src/typescript/detect/feature.ts";
import { isInLog } from "../../../src/typescript/model/effects/uses.ts";
import { type Entry, receiverOf } from "../../../src/typescript/model/entries.ts";
import { isInside } from "../../../src/typescript/model/session-code.ts";
import { surveyOf } from "../../../src/typescript/model/survey.ts";
import { functionsLeadingTo } from "../../../src/typescript/program/call-graph.ts";
import { latestValueOf } from "../../../src/typescript/program/latest-value.ts";
import { callTaking } from "../../../src/typescript/program/reach.ts";
import { bindingOf, writesOf } from "../../../src/typescript/program/scopes.ts";
import { hasRole } from "../../../src/typescript/program/sdk-roles.ts";
import {
  descendants,
  enclosingFunction,
  fileOf,
  isAccess,
  memberName,
  methodCall,
  spanOf,
  unwrap,
} from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import { mayStopTheStart, planFactory, withoutAwait } from "../../../src/typescript/proofs/factory-plan.ts";
import { checkBuiltHere, isTemplate } from "../../../src/typescript/proofs/templates.ts";
import { type Code, code } from "../../../src/typescript/writer/code.ts";
import { connectionMocks } from "../../../src/typescript/model/stand-ins.ts";
import type { StepContext } from "../step.ts";
import { factoryFrom, meansTheSameAt } from "./factory.ts";
import { introducing } from "./introduction.ts";
import { member, objectOf, replaceConnect, statementOfCall } from "./statements.ts";
import { connected, copyFor, makeTemplates } from "./template.ts";

const STDIO_MODULE = "@modelcontextprotocol/server/stdio";
const REJECT = 'legacy: "reject"';
const STDIN_NOTE =
  "On stdio, the new SDK stops when stdin ends, and drops the requests that are still running. A script that pipes requests in must keep the pipe open until it has the answers. A message of more than 10 MB closes the connection, unless the transport is given a `maxBufferSize`.";
const NEEDS_CONNECTION = /^(send\w+|notification|close|onclose|isConnected)$/;

/** `serveStdio(factory)`, where the project has a function that builds the server and does nothing else. */
export function serveFromFactory(context: StepContext, entry: Entry): void {
  const { program, writer } = context;
  const [connect, ...others] = entry.connects;
  const isPlain =
    connect &&
    others.length === 0 &&
    connectionMocks(context).length === 0 &&
    !entry.servers.some((site) => isTemplate(program, site)) &&
    !hasCallbacks(context, entry) &&
    !takesOtherTransports(context, entry, connect);
  const plan = isPlain ? planFactory(program, entry, connect, "twice") : undefined;
  const [declaration, ...setUp] = plan?.statements ?? [];
  const isOneCall =
    plan &&
    ts.isCallExpression(withoutAwait(plan.creation)) &&
    setUp.length + plan.closes.length + plan.connects.length === 1;
  if (!connect || !isOneCall || mayStopTheStart(program, plan) || !meansTheSameAt(plan.creation, connect))
    throw new Refused("tangled-server", spanOf(entry.node), "No function builds this server and does nothing else.");
  if (declaration) writer.removeStatement(declaration);
  serveDirectly(context, entry, connect, factoryFrom(program, plan.creation));
}

/** Serves the server object itself, so that its set-up, its patches and its subclass stay as they are. */
export function serveOneServer(context: StepContext, entry: Entry): void {
  const { program, writer, options, note } = context;
  if (entry.connects.length === 0)
    throw new Refused(
      "no-entry-point",
      spanOf(entry.node),
      "Nothing in this package connects a server to this transport.",
    );
  checkBuiltHere(entry);
  checkTransportUnread(context, entry);
  if (entry.transport === "stdio") note(STDIN_NOTE);
  const introduce = introducing(context, entry, entry.connects);
  const isDropping = options.legacy === "drop";
  for (const connect of entry.connects) {
    const [transport = entry.node] = connect.arguments;
    const isPlain = !hasCallbacks(context, entry) && !takesOtherTransports(context, entry, connect);
    const copied = entry.servers.some((site) => isTemplate(program, site));
    if (isPlain && entry.serverLifetime === "process" && acceptsManyConnections(context, entry, connect)) {
      makeTemplates(context, entry);
      serveDirectly(context, entry, connect, code`() => ${copyFor(context, entry, connect)}`);
    } else if (isPlain && isDropping && !copied && isSettled(receiverOf(connect)) && !isUsedEarly(context, entry)) {
      // With 2025 clients turned away, the factory is called once.
      serveDirectly(context, entry, connect, code`() => ${receiverOf(connect)}`);
    } else {
      const receiver = unwrap(receiverOf(connect));
      const isCopy = ts.isCallExpression(receiver) && /copyOf$/i.test(program.helperOf(receiver.expression) ?? "");
      const server =
        copied && !isCopy ? code`${writer.helper(connect, "onlyCopyOf")}(${connected(connect)})` : serverOf(connect);
      const wire = hasCallbacks(context, entry)
        ? code`${writer.helper(connect, "keepingCallbacks")}(${transport})`
        : transport;
      const call = connecting(context, entry, connect, {
        server,
        wire,
        introduce,
        settings: isDropping ? [REJECT] : [],
      });
      const guarded = ts.isOptionalChain(connect) ? code`(${receiverOf(connect)} && ${call})` : call;
      writer.replace(connect, onlyForStdio(context, entry, connect, guarded));
    }
  }
}

/** For `serveStdio(() => server)`, whose server a probe would fix in the modern era. */
export function serveSharedServer(context: StepContext, entry: Entry): void {
  const { writer } = context;
  const { node } = entry;
  const [factory, given] = ts.isCallExpression(node) ? node.arguments.map(unwrap) : [];
  const server = factory && ts.isArrowFunction(factory) && ts.isExpression(factory.body) ? factory.body : undefined;
  const members = given && ts.isObjectLiteralExpression(given) ? [...given.properties] : [];
  const isPlain =
    !given || (members.length > 0 && members.every((one) => !/^(transport)?$/.test(memberName(one) ?? "")));
  if (
    entry.transport !== "stdio" ||
    !server ||
    !isSettled(server) ||
    !isPlain ||
    !ts.isExpressionStatement(node.parent)
  )
    throw new Refused("tangled-server", spanOf(node), "This does more than serve one server on stdio.");
  const wire = `new ${writer.importName(node, STDIO_MODULE, "StdioServerTransport")}()`;
  const introduce = introducing(context, entry, [node]);
  writer.replace(node, code`void ${connecting(context, entry, node, { server, wire, introduce, settings: members })}`);
}

interface Connection {
  readonly server: Code;
  readonly wire: Code;
  readonly introduce: ReturnType<typeof introducing>;
  readonly settings: readonly Code[];
}

function connecting(context: StepContext, entry: Entry, at: ts.Node, connection: Connection): Code {
  const { writer } = context;
  const { server, wire, introduce, settings } = connection;
  const connect = writer.helper(at, isUsedEarly(context, entry) ? "connectStandingBy" : "connectEitherEra");
  if (introduce) return code`${connect}(${server}, ${wire}, ${objectOf([...introduce(at), ...settings])})`;
  const callWith = (name: Code): Code => {
    const read = code`${writer.helper(at, "introductionOf")}(${name})`;
    return code`${connect}(${name}, ${wire}, ${settings.length > 0 ? objectOf([["...", read], ...settings]) : read})`;
  };
  const text = typeof server === "object" && "getText" in server ? server.getText() : server;
  if (typeof text === "string" && /^[\w$#.!]+$/.test(text)) return callWith(server);
  const name = writer.freshName(at, "server", "mcpServer");
  const statement = ts.isCallExpression(at) ? statementOfCall(at) : undefined;
  if (!statement) return code`Promise.resolve(${server}).then((${name}) => ${callWith(name)})`;
  writer.insertBefore(statement, code`const ${name} = ${server};`);
  return callWith(name);
}

/** The SDK calls `connect` on what it is given, so an override that has led here must not run again. */
function serverOf(connect: ts.CallExpression): Code {
  const owner = ts.findAncestor(connect, ts.isClassLike);
  const isSuper = unwrap(receiverOf(connect)).kind === ts.SyntaxKind.SuperKeyword;
  const isOverridden = isSuper && owner?.members.some((one) => memberName(one) === "connect");
  return isOverridden ? "Object.assign(this, { connect: super.connect })" : connected(connect);
}

function onlyForStdio(context: StepContext, entry: Entry, connect: ts.CallExpression, call: Code): Code {
  if (!takesOtherTransports(context, entry, connect)) return call;
  const [transport] = connect.arguments;
  if (!transport || !/^[\w$#.]+$/.test(transport.getText()))
    throw new Refused("custom-transport", spanOf(connect), "This also connects transports of other kinds.");
  const stdio = context.writer.importName(connect, STDIO_MODULE, "StdioServerTransport");
  return code`(${transport} instanceof ${stdio}\n  ? ${call}\n  : ${connect})`;
}

function serveDirectly(context: StepContext, entry: Entry, connect: ts.CallExpression, factory: Code): void {
  const { writer, options, note } = context;
  if (entry.transport === "stdio") note(STDIN_NOTE);
  const legacy = options.legacy === "drop" ? [REJECT] : [];
  const settings = objectOf([...transportOption(context, entry, connect), ...legacy, "onerror: console.error"]);
  replaceConnect(
    writer,
    connect,
    code`${writer.importName(connect, STDIO_MODULE, "serveStdio")}(${factory}, ${settings})`,
  );
}

/** `serveStdio` makes the default transport itself. */
function transportOption(context: StepContext, entry: Entry, connect: ts.CallExpression): Code[] {
  const [transport = entry.node] = connect.arguments;
  if (!isProcessStdio(context, entry)) return [member("transport", transport)];
  if (unwrap(transport) === entry.node) return [];
  const variable = bindingOf(unwrap(transport));
  const { parent: declaration } = entry.node;
  const statement = declaration.parent.parent;
  const isAlone =
    variable?.declaration === declaration &&
    variable.references.length === 1 &&
    ts.isVariableStatement(statement) &&
    !statement.modifiers &&
    statement.declarationList.declarations.length === 1;
  if (!isAlone) return [member("transport", transport)];
  context.writer.removeStatement(statement);
  return [];
}

function isProcessStdio({ program }: StepContext, { node }: Entry): boolean {
  return ts.isNewExpression(node) && !node.arguments?.length && program.sdkExportOf(node.expression) !== undefined;
}

/** A process has one stdin, but a listener hands out any number of sockets. */
function acceptsManyConnections(context: StepContext, entry: Entry, connect: ts.CallExpression): boolean {
  const { program } = context;
  const isListener = (owner: Parameters<typeof callTaking>[0]): boolean =>
    owner.parameters.length > 0 && program.callersOf(owner).length === 0 && callTaking(owner) !== undefined;
  return !isProcessStdio(context, entry) && [...functionsLeadingTo(program, [connect])].some(isListener);
}

function isSettled(expression: ts.Expression): boolean {
  const binding = bindingOf(unwrap(expression));
  return binding !== undefined && writesOf(binding).length === 0;
}

/** `serveStdio` overwrites the callbacks of its transport, which `connect` kept. */
function hasCallbacks({ program }: StepContext, { node }: Entry): boolean {
  const made = program.valuesOf(node);
  return program.assignments.some(
    ({ left }) =>
      isAccess(left) &&
      /^on(message|error|close)$/.test(memberName(left) ?? "") &&
      program.valuesOf(left.expression).some((value) => made.includes(value)),
  );
}

/** The server gets its transport at a client's first message, and so has none for code that runs before a handler. */
function checkTransportUnread(context: StepContext, { servers }: Entry): void {
  const { program, model, options, snapshot, isTest } = context;
  const reads = program.accesses.filter(
    (access) =>
      memberName(access) === "transport" &&
      program.sdkValuesOf(access.expression, "protocol").some(({ site }) => !site || servers.includes(site)) &&
      !isTest(fileOf(access)) &&
      !isInLog(program, access),
  );
  if (reads.length === 0) return;
  const serving = [
    ...surveyOf(context).handlers.map(({ reach }) => reach),
    ...model.entries.flatMap(({ transport, perRequest }) => (transport === "stdio" ? [] : perRequest)),
  ];
  for (const read of reads.filter((one) => !serving.some((functions) => isInside(one, functions)))) {
    const detail = "The server has no transport until a client's first message. Use the transport's own variable.";
    const early = doubt("tangled-server", spanOf(read), detail);
    if (!options.waivers?.waives(snapshot, early)) throw new Refused(early.reason, early, detail);
  }
}

/** Whether the server may be told to notify, to close or to say whether it is connected before a client's first message has connected it. */
function isUsedEarly(context: StepContext, { servers }: Entry): boolean {
  const { program, isTest } = context;
  const handlers = new Set(program.registrations.flatMap(({ functions }) => functions));
  const logsToStderr = servers.every((site) => adapterCall(context, site, "notifyWithRequests"));
  const endsProcess = (access: ts.Node): boolean =>
    descendants(enclosingFunction(access) ?? access, ts.isCallExpression).some(
      (call) =>
        methodCall(call)?.name === "exit" &&
        program.externalsOf(call.expression).some(({ path }) => path.endsWith("exit")),
    );
  return program.accesses.some((access) => {
    const name = memberName(access) ?? "";
    if (!NEEDS_CONNECTION.test(name) || isTest(fileOf(access)) || isInside(access, handlers)) return false;
    if ((name === "sendLoggingMessage" && logsToStderr) || (name === "close" && endsProcess(access))) return false;
    return program.sdkValuesOf(access.expression, "server", "protocol").length > 0;
  });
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

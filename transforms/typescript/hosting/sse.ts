import { bearsDeferring } from "../../../src/typescript/proofs/later-writes.ts";
import { checkNothingLeftBehind } from "../../../src/typescript/proofs/sse-guards.ts";
import { modernPathBeside, scopedMiddleware } from "../../../src/typescript/proofs/sse-paths.ts";
import { refuseRoute, type SseRoute, type SseRoutes, sseRoutes } from "../../../src/typescript/proofs/sse-routes.ts";
import { type Entry, receiverOf } from "../../../src/typescript/model/entries.ts";
import { bindingOf } from "../../../src/typescript/program/scopes.ts";
import { fileOf, hasModifier, ownDescendants } from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import type { StepContext } from "../step.ts";
import { type Code, code, joined } from "../../../src/typescript/writer/code.ts";
import { withComments } from "../../../src/typescript/writer/layout.ts";
import { factoryFrom, meansTheSameAt } from "./factory.ts";
import { handlerCode, NODE_MODULE } from "./handler.ts";

/** The endpoint that is added, and the old routes that it must stand beside. */
interface NewRoute extends SseRoutes {
  readonly path: string;
  /** The middleware of both old routes. */
  readonly guards: readonly ts.Expression[];
  /** Its statements, indented for a block. */
  readonly serving: (how: "await" | "void", ...after: readonly Code[]) => Code;
  /** Whether the old routes stay. */
  readonly isBeside: boolean;
}

/** Adds `/mcp` beside the two routes of HTTP+SSE, behind the checks of both. */
export function addModernRoute(context: StepContext, entry: Entry): void {
  const { program, options, writer, note } = context;
  const routes = sseRoutes(program, entry);
  const { stream, messages, request, response, body, checks } = routes;
  const [connect] = entry.connects;
  if (!connect) refuseRoute(entry.node, "Nothing in this package connects a server to this transport.");
  checkNothingLeftBehind(context, entry, routes);
  const path = modernPathBeside(context, stream);
  const guards = [...scopedMiddleware(context, [stream, messages], path), ...stream.middleware, ...messages.middleware];

  const creation = receiverOf(connect);
  const isDeferred = ts.isIdentifier(creation) || bearsDeferring(program, entry, creation);
  const built = isDeferred ? undefined : writer.freshName(connect, "server", "requestServer");
  const handler = handlerCode(context, entry, connect, built ? `() => ${built}` : factoryFrom(program, creation), true);
  const serve = code`${writer.importName(connect, NODE_MODULE, "toNodeHandler")}(handler)(${request}, ${response}${body ? `, ${body}` : ""})`;
  const lines = [
    ...checks.map((check) => withComments(check)),
    ...(built ? [code`const ${built} = ${creation};`] : []),
    code`const handler = ${handler};`,
  ];
  const route: NewRoute = {
    ...routes,
    path,
    guards: [...new Map(guards.map((guard) => [guard.getText(), guard])).values()],
    serving: (how, ...after) => code`{\n  ${joined([...lines, code`${how} ${serve};`, ...after], "\n  ")}\n}`,
    isBeside: options.legacy !== "drop",
  };
  if (stream.subject && messages.subject) addBranch(context, route, stream.subject);
  else if (!stream.registration || !messages.registration)
    refuseRoute(messages.statement, "The two routes are set up in different ways, so their checks cannot be joined.");
  else if (receiverOf(stream.registration).getText() !== receiverOf(messages.registration).getText())
    refuseRoute(messages.statement, "The two routes are on different routers, so their checks cannot be joined.");
  else if (route.isBeside && messages.path === path) shareMessagesRoute(context, route);
  else register(context, route, stream.registration);

  const isNew = stream.path !== path && messages.path !== path;
  note(
    isNew
      ? `Clients of 2026-07-28, and those that speak Streamable HTTP, connect to the new route ${path}. Check that your proxy lets it through, and guards it as it does ${stream.path ?? "the old routes"}.`
      : `Clients of 2026-07-28, and those that speak Streamable HTTP, POST to ${path}.`,
  );
}

function register({ writer }: StepContext, route: NewRoute, registration: ts.CallExpression): void {
  const { stream, messages, path, guards, request } = route;
  const isStreamLast =
    stream.statement.end > messages.statement.end || stream.statement.parent !== messages.statement.parent;
  const last = (isStreamLast ? stream : messages).statement;
  const stranger = guards.find((guard) => fileOf(guard) !== fileOf(last) || !meansTheSameAt(guard, last));
  if (stranger) refuseRoute(stranger, "This middleware is not in scope where the new route would stand.");
  const sharesPath = route.isBeside && stream.path === path;
  if (sharesPath && !stream.isOnlyGet) refuseRoute(registration, `This route takes every request to ${path}.`);
  // Fastify, whose routes unwrap the request, throws if a method and a path are registered twice.
  const mayClash = sharesPath || (route.isBeside && stream.path === undefined && request.includes("."));
  const callback = code`async (${joined(parametersFor(stream, request), ", ")}) => ${route.serving("await")}`;
  const given = joined([JSON.stringify(path), ...guards, callback], ", ");
  writer.insertAfter(last, code`\n${receiverOf(registration)}.${mayClash ? "post" : "all"}(${given});`);
}

/** Messages of HTTP+SSE name their stream in the query, and other POSTs to the same path do not. */
function lacksStream(request: string): string {
  return `!${request}.url?.includes("sessionId=")`;
}

function shareMessagesRoute({ writer }: StepContext, route: NewRoute): void {
  const { stream, messages, path, guards, request, checks } = route;
  const { callback, statements, middleware } = messages;
  const [first] = statements;
  const differs = stream.callback?.parameters.find(
    ({ name }, index) =>
      bindingOf(name)?.references.length !== 0 && name.getText() !== callback?.parameters[index]?.name.getText(),
  );
  const isAsync = callback !== undefined && hasModifier(callback, ts.SyntaxKind.AsyncKeyword);
  const obstacle =
    guards.find((guard) => !middleware.some((own) => own.getText() === guard.getText())) ??
    differs ??
    checks.find((check) => !isAsync && ownDescendants(check, ts.isAwaitExpression).length > 0);
  if (obstacle || !first || (stream.path === path && !stream.isOnlyGet))
    refuseRoute(
      obstacle ?? messages.statement,
      `Messages are sent to ${path} already, and that route cannot take this over.`,
    );
  writer.insertBefore(
    first,
    code`if (${lacksStream(request)}) ${route.serving(isAsync ? "await" : "void", "return;")}\n`,
  );
}

/** The branch stands just before the later of the old ones, so whatever check comes before either comes before it. */
function addBranch({ writer }: StepContext, route: NewRoute, subject: ts.Expression): void {
  const { stream, messages, path, request } = route;
  const [earlier, later] = stream.statement.pos <= messages.statement.pos ? [stream, messages] : [messages, stream];
  if (
    chainOf(earlier.statement).parent !== chainOf(later.statement).parent ||
    !meansTheSameAt(subject, later.statement)
  )
    refuseRoute(later.statement, "The two routes stand behind different conditions, so their checks cannot be joined.");
  const takes = ({ path: own, isPrefix }: SseRoute): boolean =>
    route.isBeside && (isPrefix ? path.startsWith(own ?? "") : path === own);
  if (earlier.statement !== later.statement && takes(earlier) && !earlier.isOnlyGet)
    refuseRoute(earlier.statement, `This route would take the requests to ${path}.`);
  const tests = [
    ...(takes(stream) || takes(messages) ? [`${request}.method === "POST"`] : []),
    code`${subject} === ${JSON.stringify(path)}`,
    ...(takes(messages) ? [lacksStream(request)] : []),
  ];
  const branch = code`if (${joined(tests, " && ")}) ${route.serving("void", "return;")}`;
  if (chainOf(later.statement) === later.statement) writer.insertBefore(later.statement, code`${branch}\n`);
  else writer.insertAt(later.statement, later.statement.getStart(), code`${branch} else `);
}

/** The first `if` of a chain of `else if`. */
function chainOf(statement: ts.Node): ts.Node {
  const { parent } = statement;
  return ts.isIfStatement(parent) && parent.elseStatement === statement ? chainOf(parent) : statement;
}

/** An unused `_req` becomes `req`. */
function parametersFor({ callback }: SseRoute, request: string): Code[] {
  const [first, ...others] = callback?.parameters ?? [];
  const name = request.split(".")[0] ?? request;
  return [first?.type ? code`${name}: ${first.type}` : name, ...others];
}

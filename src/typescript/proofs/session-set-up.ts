import { isRefusal } from "../../analysis/proof.ts";
import { orRefusal } from "../../analysis/step.ts";
import type { Analysis } from "../model/analysis.ts";
import { type Entry, receiverOf } from "../model/entries.ts";
import { type SetUp, setUpOf } from "../model/set-up.ts";
import { functionsLeadingTo } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { perProgram } from "../program/remembered.ts";
import { contains, type FunctionNode, isFunctionNode, walk } from "../program/syntax.ts";
import type { ts } from "../program/ts.ts";
import { middlewareOf } from "./middleware.ts";
import { compareRoutes } from "./session-guards.ts";
import { modernPathBeside, scopedMiddleware } from "./sse-paths.ts";
import { type SseRoute, sseRoutes } from "./sse-routes.ts";

const setUpsIn = perProgram(() => new Map<Entry, SetUp>());

/** What is done once for each session of an entry point, and would be for each request without them. */
export function sessionSetUpOf(analysis: Analysis, entry: Entry): SetUp {
  const known = setUpsIn(analysis.program);
  const piecesOf = entry.transport === "sse" ? repeatedOfStream : handshakeOnly;
  const setUp = known.get(entry) ?? setUpOf(analysis.program, piecesOf(analysis, entry), entry);
  known.set(entry, setUp);
  return setUp;
}

/** The code of routes and middleware that a handshake runs, and a call in a session does not. */
function handshakeOnly(analysis: Analysis, entry: Entry): ts.Node[] {
  const { functions, legacy, modern } = compareRoutes(analysis, entry);
  const session = legacy.get("session");
  // Where the paths cannot be told apart, the server is still built once for each session.
  const pieces = new Set<ts.Node>(entry.servers.length > 0 ? buildsOf(analysis.program, entry) : []);
  for (const owner of [...functions, ...middlewareOf(analysis)].filter((one) => !session?.isDead(one))) {
    walk(owner.body, (node) => {
      if (isFunctionNode(node) || modern.isDead(node)) return false;
      if (session?.isDead(node)) pieces.add(node);
      return !pieces.has(node);
    });
  }
  return [...pieces];
}

function buildsOf(program: Program, { servers, perRequest, node }: Entry): ts.Node[] {
  const routes = functionsLeadingTo(program, [node]);
  return [...functionsLeadingTo(program, servers)]
    .filter((owner) => perRequest.has(owner) && !routes.has(owner))
    .map(({ body }) => body);
}

/** What a new route beside HTTP+SSE would repeat. One of Streamable HTTP makes a new route needless. */
function repeatedOfStream(analysis: Analysis, entry: Entry): ts.Node[] {
  const { program, model } = analysis;
  if (model.entries.some(({ transport }) => transport === "http")) return [];
  const routes = orRefusal(() => sseRoutes(program, entry));
  const builds = entry.connects.map(receiverOf);
  if (isRefusal(routes)) return builds;
  const functionsOf = (route: SseRoute): FunctionNode[] => {
    const scoped = orRefusal(() => scopedMiddleware(analysis, [route], modernPathBeside(analysis, routes.stream)));
    return [...(isRefusal(scoped) ? [] : scoped), ...route.middleware].flatMap((one) => program.functionsOf(one));
  };
  const ofMessages = functionsOf(routes.messages);
  const ofStream = functionsOf(routes.stream).filter((one) => !ofMessages.includes(one));
  return [
    ...ofStream.map(({ body }) => body),
    ...routes.checks.filter((check) => contains(routes.stream.statement, check)),
    ...builds,
  ];
}

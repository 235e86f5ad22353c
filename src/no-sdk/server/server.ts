import { DISCOVER } from "../../spec/revision.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import type { Reader } from "../language.ts";
import type { Refusal } from "../../core/refusal.ts";
import { Flow } from "../code/flow.ts";
import { Modules } from "../code/modules.ts";
import {
  ancestorsOf,
  calledName,
  child,
  childrenAs,
  entriesOf,
  type Node,
  ownerOf,
  positionalArguments,
} from "../code/tree.ts";
import type { Value } from "../code/values.ts";
import { type Branch, type Dispatch, findDispatches } from "../model/dispatch.ts";
import { findSlots, isHandshakeAnswer, keysOf, type Slot } from "../model/handshake.ts";
import {
  FEATURE_METHODS,
  HANDSHAKE_METHODS,
  INITIALIZE,
  isLegacyMethod,
  NAMED_AFTER_METHOD,
} from "../model/methods.ts";
import { findReceivers, type Receiver, rootOf } from "../model/receivers.ts";
import { findSessionIds, passesSessionHeader, type SessionIds } from "../model/session-ids.ts";
import { SessionTests } from "./session-tests.ts";
import { findSessionUses, findSideStores, type SessionUse } from "./session-uses.ts";
import { withVersionHeader } from "../model/version-header.ts";
import { type Assumptions, World } from "../model/world.ts";
import { type ClosedTest, findClosedTests } from "../proofs/open-methods.ts";
import { findSkippedWork } from "../proofs/skipped.ts";

/** Stands for any method that no branch names. */
const OTHER_METHOD = "other/method";
const SDK_MODULE = /^(@modelcontextprotocol\/(sdk\/server|server)|mcp\.server|fastmcp)\b/;

/** One server that speaks MCP with no SDK. Detectors and rewrites read this, and do not search again. */
export interface Server extends Dispatch {
  readonly receivers: readonly Receiver[];
  /** Where the code starts that runs for each message. */
  readonly roots: readonly Node[];
  /** The requests that a modern client may send, and what runs for each as if its session were valid. */
  readonly modern: ReadonlyMap<string, ReadonlySet<Node>>;
  readonly live: ReadonlySet<Node>;
  /** What runs for `initialize`. */
  readonly handshake: ReadonlySet<Node>;
  /** The object that `initialize` answers with. */
  readonly answer: Node | undefined;
  /** Where the handshake first has the answer, then each call on the way out to its branch. */
  readonly answerPath: readonly Node[];
  /** That path, and the variables that may hold the answer, alone or in a reply. */
  readonly answering: ReadonlySet<Node>;
  readonly discover: Branch | undefined;
  readonly tests: SessionTests;
  readonly uses: readonly SessionUse[];
  /** What a modern request would skip, and must not. Empty in a server that was written for both eras. */
  readonly hooks: readonly Refusal[];
  readonly closedTests: () => ClosedTest[];
}

export interface Analysis {
  readonly flow: Flow;
  readonly servers: readonly Server[];
  /** The answer to `initialize` of a server whose dispatch could not be followed. */
  readonly untraced: Node | undefined;
}

export function analyse(snapshot: Snapshot, reader: Reader): Analysis {
  const { isHelper } = reader;
  const modules = new Modules(reader.load(snapshot));
  const flow = new Flow(modules, (call) => passesSessionHeader(call, modules));
  const dispatches = findDispatches(flow, isHelper);
  const ids = dispatches.length > 0 ? findSessionIds(flow) : undefined;
  const usesSdk = flow.nodes.some(
    ({ kind, value }) => (kind === "import" || kind === "literal") && SDK_MODULE.test(String(value)),
  );
  const servers = dispatches
    .flatMap((dispatch) => (ids ? [describeServer(dispatch, ids, reader)] : []))
    .filter(
      (server) => server.answer !== undefined || (answersItself(server) && (server.discover !== undefined || !usesSdk)),
    );
  const constants = new Set(flow.nodes.map(({ kind, value }) => (kind === "literal" ? value : undefined)));
  const isUntraced =
    servers.length === 0 &&
    !usesSdk &&
    !constants.has(DISCOVER) &&
    ([...FEATURE_METHODS].some((method) => constants.has(method)) ||
      flow.nodes.some(({ kind, name = "" }) => kind === "function" && NAMED_AFTER_METHOD.test(name)));
  const untraced = isUntraced
    ? flow.nodes.find(
        (node) =>
          isHandshakeAnswer(node, flow) &&
          keysOf(node, flow).includes("serverInfo") &&
          keysOf(node, flow).includes("protocolVersion") &&
          ownerOf(node).kind === "function",
      )
    : undefined;
  return { flow, servers, untraced };
}

/** A proxy, or a filter before an SDK, looks at methods too, but builds no result. */
function answersItself({ live, flow }: Server): boolean {
  const keys = new Set(
    [...live].flatMap((node) =>
      node.kind === "member" && node.role === "target" ? flow.modules.keyOf(node) : keysOf(node, flow),
    ),
  );
  return ["tools", "content", "resources", "prompts"].some((key) => keys.has(key)) && keys.has("result");
}

function describeServer(dispatch: Dispatch, ids: SessionIds, reader: Reader): Server {
  const { flow, branches } = dispatch;
  // Middleware may look at the method too.
  const starts = findReceivers(dispatch, () => true).map(rootOf);
  const roots = [...new Set([...starts, ...sessionRoots(ids, starts, flow)])];
  const reach = (given: Assumptions): Set<Node> => new World(dispatch, given).reach(roots);
  const named = new Set(branches.map(({ method }) => method));
  const requests = [...named, OTHER_METHOD].filter((method) => !isLegacyMethod(method));
  const openers = HANDSHAKE_METHODS.filter((method) => method === INITIALIZE || named.has(method));
  const opened = openers.map((method) => reach({ method, isModern: false, isPost: true }));
  const [handshake = new Set<Node>()] = opened;
  const opening = union(opened);

  // The flags that the handshake sets are only known once its code is, and then tell more code apart.
  const flagless = new SessionTests(dispatch, ids, [], OTHER_METHOD);
  const later = union(requests.map((method) => reach(modernRequest(method, flagless))));
  const slots = slotsOf(opening, later, reach, ids, flow);
  const tests = new SessionTests(dispatch, ids, slots, OTHER_METHOD);
  const modern = new Map(requests.map((method) => [method, reach(modernRequest(method, tests))]));
  const live = union(modern.values());
  const only = new Set([...opening].filter((node) => !live.has(node)));

  const own = named.has(INITIALIZE) ? [...handshake].filter((node) => !live.has(node)) : [];
  const answer =
    own.flatMap((node) => flow.valuesOf(node)).find(({ origin }) => isHandshakeAnswer(origin, flow))?.origin ??
    [...only].find((node) => isHandshakeAnswer(node, flow));
  const answerPath = answer ? pathTo(answer, only, live, dispatch) : [];
  const answering = new Set([...answerPath, ...(answer ? carriersOf(answer, handshake, flow) : [])]);
  const discover = branches.find(
    ({ method, site, handlers }) => method === DISCOVER && (handlers.length > 0 || modern.get(DISCOVER)?.has(site)),
  );
  const skippedWork = (): Refusal[] =>
    findSkippedWork({
      dispatch,
      ids,
      roots,
      opening: openers.map((method) => withVersionHeader(openingMessage(method, tests), flow)),
      modern: requests
        .filter((method) => FEATURE_METHODS.has(method))
        .map((method) => withVersionHeader(modernRequest(method, tests), flow)),
      own: { answering, slots, isRecord: (node) => tests.isRecord(node) },
    });
  return {
    ...dispatch,
    receivers: findReceivers(dispatch, (method) => FEATURE_METHODS.has(method)),
    roots,
    modern,
    live,
    handshake,
    answer,
    answerPath,
    answering,
    discover,
    tests,
    uses: [...findSideStores(live, opening, ids, flow), ...findSessionUses(live, tests, flow, reader)],
    closedTests: () => findClosedTests(dispatch, roots, (method) => modernRequest(method, tests)),
    hooks: discover ? [] : skippedWork(),
  };
}

function union(sets: Iterable<ReadonlySet<Node>>): Set<Node> {
  return new Set([...sets].flatMap((set) => [...set]));
}

/** It is served as if its session were valid. */
function modernRequest(method: string, tests: SessionTests): Assumptions {
  const [decides, skips] = [(test: Node) => tests.decide(test), (call: Node) => tests.callsKeeper(call)];
  return { method, isModern: true, isPost: true, decides, skips };
}

/** `initialize` names no session, and what follows it names a valid one. */
function openingMessage(method: string, tests: SessionTests): Assumptions {
  if (method !== INITIALIZE) return { ...modernRequest(method, tests), isModern: false };
  const decides = (test: Node): boolean | undefined =>
    tests.ids.isSent(test) && !tests.slotAt(test) && !tests.caller.decides(test) ? false : undefined;
  return { method, isModern: false, isPost: true, decides };
}

/** What the handshake stores and no modern request stores again. */
function slotsOf(
  opening: ReadonlySet<Node>,
  later: ReadonlySet<Node>,
  reach: (given: Assumptions) => Set<Node>,
  ids: SessionIds,
  flow: Flow,
): Slot[] {
  const legacyCall = reach({ method: OTHER_METHOD, isModern: false, isPost: true });
  const modernCall = reach({ method: OTHER_METHOD, isModern: true, isPost: true });
  const ofModern = [...modernCall].filter((node) => !legacyCall.has(node));
  const fromMeta = findSlots(ofModern, modernCall, ids, flow);
  const isRefreshed = ({ isRead }: Slot): boolean =>
    fromMeta.some((slot) => flow.nodes.some((node) => isRead(node) && slot.isRead(node)));
  const ofHandshake = [...opening].filter((node) => !later.has(node));
  return findSlots(ofHandshake, opening, ids, flow).filter((slot) => !isRefreshed(slot));
}

function pathTo(answer: Node, only: ReadonlySet<Node>, live: ReadonlySet<Node>, { flow, branches }: Dispatch): Node[] {
  const isUse = (node: Node): boolean =>
    node.kind !== "function" && node.role !== "target" && flow.valuesOf(node).some(({ origin }) => origin === answer);
  const uses = [...only].filter((node) => (node.kind === "name" || node.kind === "member") && isUse(node));
  const path: Node[] = [];
  let step = only.has(answer) ? answer : (uses.find((node) => flow.modules.definitionOf(node) === answer) ?? uses[0]);
  while (step && !path.includes(step)) {
    path.push(step);
    const fn = ownerOf(step);
    const isBranch =
      ancestorsOf(step).some((above) => above !== fn && ownerOf(above) === fn && live.has(above)) ||
      branches.some(({ handlers }) => handlers.includes(fn));
    step = isBranch ? undefined : flow.calls.to(fn).find(({ call }) => only.has(call))?.call;
  }
  return path;
}

/** The variables that hold the answer, or an object or reply with it. */
function carriersOf(answer: Node, handshake: ReadonlySet<Node>, flow: Flow): Node[] {
  const values = new Set<Value>(flow.valuesOf(answer));
  const carries = (node: Node): boolean =>
    flow
      .valuesOf(node.kind === "entry" || node.kind === "spread" ? child(node, "value") : node)
      .some((value) => values.has(value));
  for (let size = 0; size < values.size;) {
    size = values.size;
    for (const node of handshake) {
      const isOutsideCall = node.kind === "call" && flow.calls.from(node).length === 0 && !flow.accessOf(node);
      const parts = isOutsideCall
        ? [...childrenAs(node, "argument"), ...childrenAs(child(node, "callee"), "object")]
        : ["object", "array", "template"].includes(node.kind) || (node.kind === "other" && node.role !== "statement")
          ? node.children
          : [];
      const holder = node.kind === "assign" && carries(node) ? child(child(node, "target"), "object") : undefined;
      for (const value of flow.valuesOf(parts.some(carries) ? node : holder)) if (!value.parent) values.add(value);
    }
  }
  return [...handshake].filter((node) => node.kind === "name" && node.role !== "target" && carries(node));
}

/** The outermost functions that read the session header on the way to a POST: middleware, hooks and routers. */
function sessionRoots({ reads, storeAt }: SessionIds, starts: readonly Node[], flow: Flow): Node[] {
  const tops = new Set<Node>();
  const seen = new Set<Node>();
  const climb = (fn: Node): void => {
    if (seen.has(fn) || fn.kind !== "function") return;
    seen.add(fn);
    const links = flow.calls.to(fn);
    if (starts.some((start) => ownerOf(start) === fn || start === fn)) return;
    const isListener = fn.role === "argument" && /^(on|once|setTimeout|setInterval)$/.test(calledName(fn.parent ?? fn));
    if (isListener && ownerOf(fn).kind === "function") climb(ownerOf(fn));
    else if (links.length === 0 && takesPosts(fn, flow)) tops.add(fn);
    for (const { call } of links) climb(ownerOf(call));
  };
  const inGetters = flow.nodes.filter((node) => storeAt(node) && ownerOf(node).operator === "getter");
  for (const read of [...reads, ...inGetters]) climb(ownerOf(read));
  return [...tops];
}

/** The HTTP verbs that a function is mounted for, where its name, decorator or registration tells. */
export function verbsOf(fn: Node, flow: Flow): string[] {
  const named = /^(?:do_)?(GET|DELETE|POST|OPTIONS)$/.exec(fn.name ?? "")?.[1];
  if (named) return [named];
  const mounts = [
    ...childrenAs(fn, "decorator"),
    ...flow.nodes.filter(
      (node) =>
        node.kind === "call" && positionalArguments(node).some((argument) => flow.functionsOf(argument).includes(fn)),
    ),
  ];
  return mounts.flatMap((mount) => {
    const listed = child(
      entriesOf(mount).find(({ name }) => name === "methods"),
      "value",
    );
    const verb = /^(?:add_)?(get|delete|post|options)$/.exec(calledName(mount))?.[1]?.toUpperCase();
    return listed ? listed.children.map(({ value }) => String(value)) : [verb ?? "ANY"];
  });
}

/** A function that is in use, with no caller in sight, may run for a POST unless it is mounted for other verbs. */
function takesPosts(fn: Node, flow: Flow): boolean {
  const verbs = verbsOf(fn, flow);
  const isUnused = child(fn, "target")?.variable?.reads.length === 0 && fn.role === "statement" && !fn.operator;
  return verbs.length > 0 ? verbs.includes("POST") || verbs.includes("ANY") : !isUnused;
}

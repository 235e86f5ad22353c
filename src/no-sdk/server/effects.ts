import type { Flow } from "../code/flow.ts";
import {
  ancestorsOf,
  calledName,
  child,
  entriesOf,
  type Node,
  nodesIn,
  ownNodes,
  receiverOf,
  textOf,
  unwrap,
} from "../code/tree.ts";

const words = (text: string): ReadonlySet<string> => new Set(text.split(/\s+/));

const LOG_METHODS = words("log debug trace info warn warning error exception critical verbose");
const CLOCKS = words("now utcnow time monotonic perf_counter Date getTime toISOString isoformat timestamp");
const RANDOM = words(
  "randomUUID uuid uuid4 uuidv4 v4 randomBytes random token_hex token_urlsafe urandom nanoid getRandomValues",
);
/** Built-ins that compute a value and change nothing. */
const PURE =
  words(`String Number Boolean Map Set Array Error TypeError str int float bool len dict list set tuple frozenset sorted min max abs
  round floor isinstance type repr getattr hasattr any all isArray hasOwn hasOwnProperty keys values entries items freeze
  structuredClone deepcopy copy stringify parse dumps loads get has includes indexOf find some every map filter join split slice
  substring substr concat toString toLowerCase toUpperCase lower upper trim strip startsWith startswith endsWith endswith replace
  format encode decode byteLength from hex SimpleNamespace field cast resolve timedelta total_seconds getenv model_dump asdict`);
/** How the HTTP libraries and streams put a reply together. */
const REPLYING =
  words(`setHeader writeHead end status sendStatus json send type code header set append write flush send_response send_header
  end_headers send_error jsonify make_response Response Headers JSONResponse json_response JsonResponse HttpResponse print next body text`);
const MUTATING = words(
  "push append add extend insert unshift splice shift pop remove update clear set setdefault delete discard sort assign popleft put",
);

/** A call that only writes to a log, directly or through the project's own wrapper. */
export function isLog(call: Node, flow: Flow, seen: ReadonlySet<Node> = new Set()): boolean {
  if (call.kind !== "call") return false;
  const callees = flow.calls.from(call).map(({ callee }) => callee);
  const receiver = receiverOf(call);
  if (callees.length > 0) {
    const calls = callees
      .filter((fn) => !seen.has(fn))
      .flatMap(ownNodes)
      .filter(({ kind }) => kind === "call");
    const logs = (inner: Node): boolean => isLog(inner, flow, new Set([...seen, ...callees]));
    const isLogger =
      receiver !== undefined &&
      receiver.kind !== "self" &&
      LOG_METHODS.has(calledName(call)) &&
      /log/i.test(receiver.name ?? "");
    return (
      isLogger ||
      (calls.some(logs) && calls.every((inner) => logs(inner) || isPure(inner, flow) || calledName(inner) === "flush"))
    );
  }
  const stream =
    calledName(call) === "print"
      ? child(
          entriesOf(call).find(({ name }) => name === "file"),
          "value",
        )
      : receiver;
  if (stream?.name === "stderr") return true;
  // On stdio, `console.log` is how a reply is sent.
  if (calledName(call) === "log" && receiver?.name === "console")
    return !nodesIn(call).some(isSerialisation) || call.children.length > 2;
  if (calledName(call) === "print") return !nodesIn(call).some(isSerialisation);
  return LOG_METHODS.has(calledName(call));
}

export function isInLog(node: Node, flow: Flow): boolean {
  return ancestorsOf(node).some((above) => isLog(above, flow));
}

export function isSerialisation(node: Node): boolean {
  return /^(stringify|dumps?)$/.test(calledName(node));
}

export function readsClock(node: Node): boolean {
  return nodesIn(node).some((one) => CLOCKS.has(calledName(one)));
}

export function isReplying(call: Node): boolean {
  return REPLYING.has(calledName(call));
}

export function isMutation(call: Node): boolean {
  return MUTATING.has(calledName(call));
}

/** A call that may be left out, or made again, with no effect on anything else. */
export function isPure(call: Node, flow: Flow, seen: ReadonlySet<Node> = new Set()): boolean {
  const links = flow.calls.from(call);
  if (links.length === 0) {
    const name = calledName(call);
    const isOwnClass = flow
      .valuesOf(child(call, "callee"))
      .some(({ origin, isOutside }) => !isOutside && origin.kind === "class");
    return isOwnClass || PURE.has(name) || CLOCKS.has(name) || RANDOM.has(name);
  }
  const inner = new Set([...seen, ...links.map(({ callee }) => callee)]);
  return links.every(
    ({ callee }) => seen.has(callee) || ownNodes(callee).every((node) => !hasEffect(node, callee, flow, inner)),
  );
}

function hasEffect(node: Node, fn: Node, flow: Flow, seen: ReadonlySet<Node>): boolean {
  const changes = (target: Node | undefined): boolean => {
    const base = baseOf(target);
    const scope = base?.variable?.scope;
    const isLocal = scope !== undefined && scope.start >= fn.start && scope.end <= fn.end;
    const isGiven = base !== target && base?.variable?.definitions[0]?.parent?.kind === "parameter";
    return base?.kind === "self"
      ? fn.name !== "constructor"
      : target?.kind !== "pattern" && target?.kind !== "array" && (!isLocal || isGiven);
  };
  if (node.kind === "throw" || node.operator === "assert") return true;
  if (node.kind === "assign") return changes(child(node, "target"));
  if (node.kind !== "call") return node.kind === "delete";
  if (isMutation(node) && flow.calls.from(node).length === 0) return changes(child(node, "callee"));
  return !isPure(node, flow, seen) && !isLog(node, flow);
}

/** `a` in `a.b[c].d`. */
export function baseOf(node: Node | undefined): Node | undefined {
  const object = node && child(unwrap(node), "object");
  return object ? baseOf(object) : node && unwrap(node);
}

/** How a finding or refusal names a piece of the user's code. */
export function quote(node: Node): string {
  const text = textOf(node).replaceAll(/\s+/g, " ");
  return `\`${text.length > 60 ? `${text.slice(0, 57)}...` : text}\``;
}

import { VERSION_HEADER } from "../../spec/revision.ts";
import { argumentFor } from "../code/calls.ts";
import type { Flow } from "../code/flow.ts";
import { libraryNameOf, rootValueOf } from "../code/library.ts";
import {
  alternativesOf,
  ancestorsOf,
  calledName,
  child,
  childrenAs,
  contains,
  enclosing,
  type Node,
  ownerOf,
  ownNodes,
  positionalArguments,
  resultsOf,
  unwrap,
} from "../code/tree.ts";
import type { Value } from "../code/values.ts";
import type { Dispatch } from "../model/dispatch.ts";
import { effectOf } from "../model/effects.ts";
import { namesHeader, type SessionIds } from "../model/session-ids.ts";

/** The parts of a request that every valid one has. Looking into them turns nobody away. */
const ALWAYS_THERE = new Set(
  `req request raw headers socket connection url path method query query_params args scope client client_address host
  remoteAddress remote_addr ip body message params protocolVersion protocol_version capabilities clientInfo client_info
  name version id __dict__`.split(/\s+/),
);
const WELL_FORMED = /^(clientInfo(\.(name|version))?|capabilities|)$/;
const ENVELOPE = /^(id|jsonrpc|method|params|result|error)$/;

/** What an expression is worked out from. */
interface Sources {
  /** A read of something that tells one caller from another. */
  readonly caller: Node | undefined;
  /** The method, the id, the version, the session or the shape of the message. */
  readonly hasProtocol: boolean;
}

/** Follows values back, through the conditions that choose them too, to see whether they depend on who is calling. */
export class Caller {
  readonly #dispatch: Dispatch;
  readonly #flow: Flow;
  readonly #ids: SessionIds;
  readonly #runs: (node: Node) => boolean;
  readonly #isFlag: (node: Node) => boolean;
  readonly #known = new Map<Node, Sources>();

  /** `runs` tells the code that runs for the request. `isFlag` tells the reads of what the handshake stores. */
  constructor(dispatch: Dispatch, ids: SessionIds, runs: (node: Node) => boolean, isFlag: (node: Node) => boolean) {
    this.#dispatch = dispatch;
    this.#flow = dispatch.flow;
    this.#ids = ids;
    this.#runs = runs;
    this.#isFlag = isFlag;
  }

  decides(node: Node | undefined): boolean {
    return node !== undefined && this.#sourcesOf(node).caller !== undefined;
  }

  /** A test of version, shape, capacity or session: a modern request is checked for it elsewhere, or has no need. */
  isRoutine(atom: Node): boolean {
    const { caller, hasProtocol } = this.#sourcesOf(atom);
    return hasProtocol && !caller;
  }

  /** Whether an expression gives nothing for some callers, so that looking into it would turn those away. */
  mayBeMissing(expression: Node | undefined, seen = new Set<Node>()): boolean {
    const node = expression && unwrap(expression);
    if (!node || seen.has(node) || !this.decides(node)) return false;
    seen.add(node);
    if (this.#isSure(node)) return false;
    const any = (nodes: readonly (Node | undefined)[]): boolean =>
      nodes.some((one) => !one || one.value === null || this.mayBeMissing(one, seen));
    if (node.kind === "logical" && node.operator === "or") return any(childrenAs(node, "right"));
    if (node.kind === "logical" || node.kind === "conditional") return any(alternativesOf(node));
    if (node.variable) return node.variable.definitions.some((one) => any(this.#givenTo(one)));
    const access = this.#flow.accessOf(node);
    if (node.kind === "entry") return !child(node, "default") && !ALWAYS_THERE.has(node.name ?? "");
    if (access?.kind === "read") {
      if (access.value) return any([access.value]);
      const writes = this.#writesOf(access.object, access.name);
      return this.decides(access.key) || (writes.length > 0 ? any(writes) : !ALWAYS_THERE.has(access.name ?? ""));
    }
    if (node.kind !== "call") return false;
    const links = this.#flow.calls.from(node).filter(({ callee }) => callee.name !== "constructor");
    if (links.length > 0) return links.some(({ callee }) => any(resultsOf(callee)));
    return !effectOf(node, this.#flow) || /^(find|at|match|exec|search|get_access_token)$/.test(calledName(node));
  }

  /** The message, what the server was handed with it, or a valid session's entry. */
  #isSure(node: Node): boolean {
    const values = this.#flow.valuesOf(node.kind === "entry" ? child(node, "target") : node);
    const isHanded = ({ origin, parent }: Value): boolean => origin.kind === "parameter" && !parent;
    const isChosen = node.kind === "conditional" || node.kind === "logical";
    return (
      this.#dispatch.isMessage(node) ||
      this.#ids.storeAt(node) !== undefined ||
      (!isChosen && values.length > 0 && values.every(isHanded))
    );
  }

  #sourcesOf(start: Node): Sources {
    const known = this.#known.get(start);
    if (known) return known;
    const reached = new Set([start]);
    let caller: Node | undefined;
    let hasProtocol = false;
    for (const node of reached) {
      if (this.#isProtocol(node)) hasProtocol = true;
      else if (this.#isOfCaller(node)) caller = node;
      else for (const input of this.#inputsOf(node)) reached.add(input);
      hasProtocol ||= this.#isFlag(node) || this.#isStore(node);
      if (caller) break;
    }
    this.#known.set(start, { caller, hasProtocol });
    return { caller, hasProtocol };
  }

  #isStore(node: Node): boolean {
    return this.#ids.stores.some(({ value }) => this.#flow.valuesOf(node).includes(value));
  }

  #isProtocol(node: Node): boolean {
    if (this.#ids.reads.includes(node) || this.#testsShape(node)) return true;
    if (node.kind === "name") return this.#dispatch.isOnlyMethod(node);
    if (node.kind === "member" && node.name !== undefined && this.#isStore(node)) return true;
    const isPart = node.kind === "entry" && node.parent?.kind === "pattern";
    const access = this.#flow.accessOf(node);
    const name = isPart ? node.name : access?.name;
    if (name === undefined) return false;
    const holder = isPart ? node.parent : access?.object;
    const { isMessage, isParams, isOnlyMethod } = this.#dispatch;
    return (
      namesHeader(name, VERSION_HEADER) ||
      isOnlyMethod(isPart ? child(node, "target") : node) ||
      (isMessage(holder) && (name === "id" || name === "jsonrpc")) ||
      (isParams(holder) && name === "protocolVersion")
    );
  }

  /** `!params.clientInfo`, `"id" in message`, `isinstance(params, dict)`. */
  #testsShape(node: Node): boolean {
    const { isMessage, isParams, pathInParams } = this.#dispatch;
    const access = this.#flow.accessOf(node);
    if (access?.kind === "test") {
      const name = access.name ?? "?";
      return isParams(access.object) ? WELL_FORMED.test(name) : isMessage(access.object) && ENVELOPE.test(name);
    }
    const [left, right] = node.children;
    const isTyped = /^is(instance|Array)$/.test(calledName(node)) && this.#flow.calls.from(node).length === 0;
    const isBare = node.role === "test" || node.parent?.kind === "not" || isConjunct(node);
    const compared = left?.operator === "typeof" ? left.children[0] : right?.value === null ? left : undefined;
    const subject = isTyped
      ? positionalArguments(node)[0]
      : node.kind === "compare"
        ? compared
        : isBare
          ? node
          : undefined;
    const paths = this.#flow.valuesOf(subject).flatMap((value) => pathInParams(value)?.join(".") ?? []);
    const isPlain = subject !== undefined && !["logical", "conditional"].includes(unwrap(subject).kind);
    return isPlain && (isMessage(subject) || (paths.length > 0 && paths.every((path) => WELL_FORMED.test(path))));
  }

  #isOfCaller(node: Node): boolean {
    const flow = this.#flow;
    if (node.kind === "parameter") return flow.calls.to(ownerOf(node)).length === 0 && this.#isRequest(node);
    const isUnknown = node.kind === "call" && flow.calls.from(node).length === 0 && !effectOf(node, flow);
    if (isUnknown && !flow.accessOf(node) && this.#runs(node)) return true;
    if (this.#ids.isId(node) || this.#isStore(node)) return false;
    const isRead = flow.accessOf(node)?.kind === "read";
    const isCallers = (value: Value): boolean => {
      const { origin } = rootValueOf(value);
      const path = this.#dispatch.pathInParams(value);
      if (path) return isRead && path[0] !== "protocolVersion";
      if (flow.modules.libraries.caller.test(libraryNameOf(value, flow) ?? "")) return isRead || !value.parent;
      const isHanded = origin.kind === "member" || (origin.kind === "parameter" && this.#isRequest(origin));
      return isRead && value.isOutside && isHanded;
    };
    return flow.valuesOf(node).some(isCallers);
  }

  /** A parameter that nothing in sight fills holds a request, unless it sets the server up. */
  #isRequest(parameter: Node): boolean {
    const fn = ownerOf(parameter);
    const hasHeaders = this.#flow.valuesOf(parameter).some(({ keys }) => keys.includes("headers"));
    return hasHeaders || fn.role === "argument" || (fn.name !== "constructor" && this.#runs(child(fn, "body") ?? fn));
  }

  #inputsOf(node: Node): readonly Node[] {
    const flow = this.#flow;
    if (node.kind === "function" || node.kind === "class") return node.role === "argument" ? resultsOf(node) : [];
    if (node.variable) return node.variable.definitions.flatMap((one) => [...this.#givenTo(one), ...choicesOf(one)]);
    if (node.kind === "parameter") return this.#passedFor(node);
    if (node.kind === "pattern") return this.#givenTo(node);
    if (node.kind === "entry" && node.parent?.kind === "pattern")
      return [...this.#fieldOf(node.parent, node.name), ...childrenAs(node, "default")];
    const access = flow.accessOf(node);
    if (access) return [...this.#fieldOf(access.object, access.name), access.key, access.value].filter(isNode);
    const links = flow.calls.from(node).filter(({ isDirect, callee }) => isDirect && callee.name !== "constructor");
    if (links.length === 0) return node.children.filter(({ role }) => role !== "type");
    return links.flatMap(({ callee }) => [...resultsOf(callee), ...ownNodes(callee).filter(isChoice)]);
  }

  /** Of an object that the project makes, one field tells nothing about another. */
  #fieldOf(object: Node, name: string | undefined): Node[] {
    const writes = this.#writesOf(object, name);
    const isOwn = this.#flow.valuesOf(object).every(({ isOutside }) => !isOutside);
    return isOwn && writes.length > 0 ? writes : [object, ...writes];
  }

  /** What is stored into a name or a pattern where it is defined. */
  #givenTo(target: Node): Node[] {
    const { parent } = target;
    if (parent?.kind === "parameter" || (parent?.kind === "entry" && parent.parent?.kind === "pattern"))
      return [parent];
    if (parent?.kind === "array") {
      const index = parent.children.indexOf(target);
      const rows = this.#givenTo(parent).flatMap((whole) => {
        const links = this.#flow.calls.from(unwrap(whole));
        return links.length > 0 ? links.flatMap(({ callee }) => resultsOf(callee)) : [whole];
      });
      return rows.map(
        (row) => (row.kind === "array" && row.operator !== "comprehension" && row.children[index]) || row,
      );
    }
    return parent?.kind === "assign" || parent?.kind === "loop" ? childrenAs(parent, "value") : [];
  }

  #passedFor(parameter: Node): Node[] {
    const links = this.#flow.calls.to(ownerOf(parameter));
    const running = links.filter(({ call }) => this.#runs(call));
    const given = (running.length > 0 ? running : links).map((link) =>
      link.isDirect ? argumentFor(link, parameter) : child(child(link.call, "callee"), "object"),
    );
    return [...given, child(parameter, "default")].filter(isNode);
  }

  /** What the project stores under a name in the objects that an expression may be. */
  #writesOf(object: Node, name: string | undefined): Node[] {
    const flow = this.#flow;
    const holders = flow.valuesOf(object);
    const isHeld = (other: Node | undefined): boolean => flow.valuesOf(other).some((value) => holders.includes(value));
    return ((name !== undefined && storingPlacesOf(flow).get(name)) || []).flatMap((node) => {
      if (node.kind === "entry")
        return node.parent?.kind !== "pattern" && isHeld(node.parent) ? childrenAs(node, "value") : [];
      return node.role === "target" && isHeld(child(node, "object")) ? childrenAs(node.parent, "value") : [];
    });
  }
}

const storingPlaces = new WeakMap<Flow, Map<unknown, Node[]>>();

/** The entries and the targets of a program, by their name or their constant key. */
function storingPlacesOf(flow: Flow): Map<unknown, Node[]> {
  const byName = storingPlaces.get(flow) ?? new Map<unknown, Node[]>();
  if (storingPlaces.has(flow)) return byName;
  for (const node of flow.nodes.filter(({ kind, role }) => kind === "entry" || role === "target")) {
    for (const name of new Set([node.name, child(node, "key")?.value])) {
      const places = byName.get(name) ?? [];
      places.push(node);
      byName.set(name, places);
    }
  }
  storingPlaces.set(flow, byName);
  return byName;
}

function isNode(node: Node | undefined): node is Node {
  return node !== undefined;
}

function isChoice({ role, parent }: Node): boolean {
  return role === "test" || (role === "value" && parent?.kind === "switch");
}

function isConjunct({ parent }: Node): boolean {
  return parent?.kind === "logical" && (parent.role === "test" || parent.parent?.kind === "not" || isConjunct(parent));
}

/** The conditions, and the attempts, that choose between the definitions of a variable. */
function choicesOf(definition: Node): Node[] {
  const { definitions = [], reads = [] } = definition.variable ?? {};
  const fn = enclosing(definition, "function");
  return (definitions.length > 1 ? ancestorsOf(definition) : [])
    .filter((above) => (!fn || contains(fn, above)) && !reads.every((read) => contains(above, read)))
    .flatMap((above) => (above.operator === "try" ? above.children.slice(0, 1) : above.children.filter(isChoice)));
}

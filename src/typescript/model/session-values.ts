import type { Program } from "../program/program.ts";
import { perProgram } from "../program/remembered.ts";
import { bindingOf } from "../program/scopes.ts";
import { hasRole } from "../program/sdk-roles.ts";
import {
  contains,
  enclosingFunction,
  isAccess,
  isFunctionNode,
  memberName,
  methodCall,
  unwrap,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Value } from "../program/values.ts";
import { tellsOfCaller } from "./caller.ts";
import { isMade, sureWritesOf, type Write } from "./effects/writes.ts";
import { type Entry, mayBe, receiverOf } from "./entries.ts";
import { meaningOf } from "./meaning.ts";
import { optionOf } from "./options.ts";
import { holdsSessionId, sessionStores, writesOfRoutes } from "./session-code.ts";

/** `store.get(key)`, `store.has(key)`, `store[key]` or `key in store`. */
export interface Lookup {
  readonly store: ts.Expression;
  readonly key: ts.Expression;
  readonly isTest: boolean;
}

/** Finding them takes a walk of the whole program, and many proofs ask. */
const keysIn = perProgram(() => new Map<Entry, ReadonlySet<number>>());

/** Tells the expressions that hold an entry point's sessions: their ids, their transports, their records and maps. */
export class SessionValues {
  readonly stores: ReadonlySet<Value>;
  /** The stores in which a session's transport is found, and the objects that hold it there. */
  readonly #directories: ReadonlySet<Value>;
  readonly #records: ReadonlySet<Value>;
  readonly #program: Program;
  readonly #entry: Entry;

  constructor(program: Program, entry: Entry) {
    this.#program = program;
    this.#entry = entry;
    this.stores = sessionStores(program, entry);
    const isTransport = (value: Value): boolean => hasRole(value, "transport") && value.site === entry.node;
    const isRecord = (value: Value): boolean =>
      (value.kind === "object" || value.kind === "instance") && program.valuesIn(value).some(isTransport);
    const held = (store: Value): readonly Value[] => program.valuesIn(store);
    this.#records = new Set([...this.stores].flatMap((store) => held(store).filter(isRecord)));
    this.#directories = new Set([...this.stores].filter((one) => held(one).some((v) => isTransport(v) || isRecord(v))));
  }

  isStore(node: ts.Node): boolean {
    return this.#holds(node, this.stores);
  }

  isDirectory(node: ts.Node): boolean {
    return this.#holds(node, this.#directories);
  }

  /** In a directory, or by the id in a map to which every handshake adds an object. */
  findsEverySession({ store, key }: Lookup): boolean {
    if (this.isDirectory(store)) return true;
    const program = this.#program;
    const { node } = this.#entry;
    const hook = ts.isNewExpression(node) ? optionOf(program, node.arguments?.[0], "onsessioninitialized") : undefined;
    const hooks = hook ? (isFunctionNode(hook) ? [hook] : program.functionsOf(hook)) : [];
    const stores = new Set(program.valuesOf(store).filter(isMade));
    const filesObject = ({ node: write, target, stored, isKeyed }: Write): boolean => {
      const filed = ts.isCallExpression(write) ? write.arguments[0] : lookupShapeOf(program, targetIn(write))?.key;
      const isObject = !!stored && ts.isObjectLiteralExpression(program.resolve(stored));
      return isKeyed && isObject && !!filed && this.#isPlainId(filed) && this.#holds(target, stores);
    };
    return (
      this.#isPlainId(key) && hooks.length === 1 && hooks.flatMap((one) => sureWritesOf(program, one)).some(filesObject)
    );
  }

  isRecord(node: ts.Node): boolean {
    return this.#holds(node, this.#records);
  }

  isTransport(node: ts.Node): boolean {
    return mayBe(this.#program, node, this.#entry.node);
  }

  isId(node: ts.Node): boolean {
    return holdsSessionId(this.#program, this.#entry, node);
  }

  isIdOrKey(node: ts.Node): boolean {
    return this.isId(node) || this.isKey(node);
  }

  /** Whether a variable is declared outside the routes and their callers, where one value serves every request. */
  outlivesRequests(declaration: ts.Node): boolean {
    const { transport, perRequest } = this.#entry;
    const owner = enclosingFunction(declaration);
    return transport === "sse" && (!owner || (!perRequest.has(owner) && contains(owner, this.#entry.node)));
  }

  /** Whatever a transport is looked up by is an id, wherever it came from: the query, or a field that middleware set. */
  isKey(node: ts.Node): boolean {
    const isValue = isAccess(node) || ts.isCallExpression(node) || bindingOf(node) !== undefined;
    if (isValue && this.#entry.transport === "sse" && readsStreamId(this.#program, node)) return true;
    const known = keysIn(this.#program);
    const keys = known.get(this.#entry) ?? this.#findKeys();
    known.set(this.#entry, keys);
    return isValue && keys.size > 0 && keys.has(meaningOf(this.#program, node));
  }

  /** A key that the caller also files a transport under, as it may its token, is more than an id. */
  #findKeys(): Set<number> {
    const program = this.#program;
    const keysOf = (nodes: readonly ts.Node[]): number[] =>
      nodes
        .flatMap((node) => this.lookupAt(node) ?? [])
        .filter(
          ({ store, key }) => this.isDirectory(store) && !this.isId(key) && tellsOfCaller(program, key, () => false),
        )
        .map(({ key }) => meaningOf(program, withoutDefault(program, key)));
    if (this.#directories.size === 0) return new Set();
    const filed = [
      ...keysOf(program.assignments.map(({ left }) => left)),
      ...program.calls
        .filter((call) => methodCall(call)?.name === "set" && this.isDirectory(receiverOf(call)))
        .flatMap(({ arguments: [key] }) => (key ? meaningOf(program, withoutDefault(program, key)) : [])),
    ];
    return new Set(keysOf([...program.accesses, ...program.calls]).filter((key) => !filed.includes(key)));
  }

  /** `transport.sessionId`. */
  isIdOfTransport(node: ts.Node): boolean {
    return isAccess(node) && memberName(node) === "sessionId" && this.isTransport(node.expression);
  }

  /** A member of a record, also where it is destructured, or what another store has for the session. */
  isField(node: ts.Node): boolean {
    const declaration = bindingOf(node)?.declaration;
    if (declaration) return ts.isBindingElement(declaration) && this.isRecord(declaration.parent);
    const holder = isAccess(node) ? unwrap(node.expression) : undefined;
    return !!this.lookupAt(node) || (!!holder && (this.isRecord(holder) || this.isField(holder)));
  }

  /** A field, or a plain value in a store, that was filled from a request. */
  holdsCallerValue(node: ts.Node): boolean {
    const program = this.#program;
    const store = this.lookupAt(node)?.store;
    const stores = new Set(store && program.valuesOf(store).filter(isMade));
    const filed = (store ? writesOfRoutes(program, this.#entry) : [])
      .flatMap(({ target, stored, isKeyed }) => (isKeyed && stored && this.#holds(target, stores) ? stored : []))
      .filter((stored) => !program.valuesOf(stored).some(isMade));
    const entries = new Set([...this.stores].flatMap((one) => program.valuesIn(one)));
    const isOfEntry = isAccess(node) && this.#holds(node.expression, entries);
    const sources = store ? filed : isOfEntry || this.isField(node) ? program.sourcesOf(node) : [];
    return sources.some((source) => tellsOfCaller(program, source, (part) => isFunctionNode(part) || this.isAny(part)));
  }

  /** A text that is only built from the id may hold anything else too. */
  #isPlainId(node: ts.Node): boolean {
    return this.isId(node) && !isBuilt(this.#program.resolve(node));
  }

  /** Any of them. */
  isAny(node: ts.Node): boolean {
    return (
      this.#isPlainId(node) || this.isKey(node) || this.isTransport(node) || this.isRecord(node) || this.isStore(node)
    );
  }

  lookupAt(node: ts.Node): Lookup | undefined {
    const found = lookupShapeOf(this.#program, node);
    return found && this.isStore(found.store) ? found : undefined;
  }

  #holds(node: ts.Node, values: ReadonlySet<Value>): boolean {
    return values.size > 0 && this.#program.valuesOf(node).some((value) => values.has(value));
  }
}

function targetIn(write: ts.Node): ts.Node {
  return ts.isBinaryExpression(write) ? unwrap(write.left) : write;
}

/** HTTP+SSE has its clients name their stream in the query parameter `sessionId`. */
function readsStreamId(program: Program, node: ts.Node): boolean {
  const declaration = bindingOf(node)?.declaration;
  const read = declaration && ts.isBindingElement(declaration) ? declaration : node;
  const name = ts.isCallExpression(read)
    ? program.constantOf(read.arguments[0] ?? read)
    : !ts.isIdentifier(read) && memberName(read);
  return (
    name === "sessionId" &&
    program.sdkValuesOf(node, "session-id").length === 0 &&
    tellsOfCaller(program, node, () => false)
  );
}

/** The `id` of `String(id)` and of `id ?? ""`. */
function withoutDefault(program: Program, key: ts.Expression): ts.Node {
  const node = program.resolve(key);
  if (ts.isCallExpression(node) && node.expression.getText() === "String" && node.arguments[0])
    return withoutDefault(program, node.arguments[0]);
  const hasDefault = ts.isBinaryExpression(node) && /^(\?\?|\|\|)$/.test(node.operatorToken.getText());
  return hasDefault && program.constantOf(node.right) === "" ? withoutDefault(program, node.left) : key;
}

function isBuilt(node: ts.Node): boolean {
  return ts.isTemplateExpression(node) || (ts.isBinaryExpression(node) && node.operatorToken.getText() === "+");
}

export function lookupShapeOf(program: Program, node: ts.Node): Lookup | undefined {
  if (ts.isElementAccessExpression(node))
    return { store: node.expression, key: node.argumentExpression, isTest: false };
  if (ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.InKeyword)
    return { store: node.right, key: node.left, isTest: true };
  if (!ts.isCallExpression(node)) return undefined;
  const { receiver, name = "" } = methodCall(node) ?? {};
  if (!/^(get|has|hasOwn|hasOwnProperty|call)$/.test(name) || program.calleesOf(node).length > 0) return undefined;
  const [first, second] = node.arguments;
  const isOwnKeyTest = /^Object\.(hasOwn|prototype\.hasOwnProperty\.call)$/.test(unwrap(node.expression).getText());
  if (isOwnKeyTest && first && second) return { store: first, key: second, isTest: true };
  return receiver && first && /^(get|has|hasOwnProperty)$/.test(name)
    ? { store: receiver, key: first, isTest: name !== "get" }
    : undefined;
}

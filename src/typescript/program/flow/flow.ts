import type { Budget } from "../../../analysis/budget.ts";
import { type Cell, type Fields, Solver } from "./cells.ts";
import { hasRole, sdkMember, sdkValue } from "../sdk-roles.ts";
import { type Binding, bindingOf } from "../scopes.ts";
import {
  type CallNode,
  type FunctionNode,
  isFunctionNode,
  loweredBodyOf,
  methodCall,
  parametersOf,
  unwrap,
} from "../syntax.ts";
import { ts } from "../ts.ts";
import type { FunctionValue, Value } from "../values.ts";

/** How values enter and leave one function. */
export interface Signature {
  /** What callers pass, by position. */
  readonly passed: readonly Cell[];
  readonly returned: Cell;
}

/** Turns a module specifier into one of the project's files, if it names one. */
export type ResolveModule = (specifier: string, from: string) => string | undefined;

/** How many arguments a rest parameter tells apart. A handler takes three at most. */
export const REST_POSITIONS = 4;

/**
 * Which values may reach which places in a whole program, whatever the order of its statements.
 * This class holds the cells and the basic moves; the files beside it state them for each kind of syntax.
 */
export class Flow extends Solver {
  readonly resolveModule: ResolveModule;
  readonly expressions = new Map<ts.Node, Cell>();
  readonly callees = new Map<CallNode, Set<FunctionNode>>();
  readonly callers = new Map<FunctionNode, Set<CallNode>>();
  readonly #places = new Map<Binding | ts.Node, Cell>();
  /** The functions that are told which header to read, such as `header(request, name)`, and their reads. */
  readonly #headerReaders = new Set<ts.Node | undefined>();
  readonly #signatures = new Map<FunctionNode, Signature>();

  constructor(resolveModule: ResolveModule, budget: Budget) {
    super(budget);
    this.resolveModule = resolveModule;
  }

  /** The cell of a variable, or of a class's `this`. */
  place(owner: Binding | ts.Node): Cell {
    const known = this.#places.get(owner);
    if (known) return known;
    const cell = this.cell();
    this.#places.set(owner, cell);
    return cell;
  }

  signatureOf(node: FunctionNode): Signature {
    const known = this.#signatures.get(node);
    if (known) return known;
    const parameters = parametersOf(node);
    const length = Math.max(
      parameters.length + (parameters.at(-1)?.dotDotDotToken ? REST_POSITIONS - 1 : 0),
      loweredBodyOf(node)?.parameters.length ?? 0,
    );
    const passed: Cell[] = [];
    while (passed.length < length) passed.push(this.cell());
    const signature = { passed, returned: this.cell() };
    this.#signatures.set(node, signature);
    return signature;
  }

  put(cell: Cell, value: Value | undefined): void {
    if (value) cell.add(this.pool.intern(value));
  }

  /** A new cell that gets what `derive` makes of each value of another. */
  derive(source: Cell, derive: (value: Value, result: Cell) => unknown): Cell {
    if (source === this.nothing) return source;
    const result = this.cell();
    source.each((value) => derive(value, result));
    return result;
  }

  /** Undefined for a value whose members are not followed. */
  membersOf(value: Value): Fields | undefined {
    if (value.kind === "external" || value.kind === "argument") return undefined;
    if (value.kind === "sdk" && (value.path !== "" || value.role.startsWith("session"))) return undefined;
    return this.fieldsOf(value);
  }

  read(owners: Cell, name: string, site: ts.Node): Cell {
    if (owners === this.nothing) return owners;
    const result = this.cell();
    owners.each((owner) => {
      if (owner.kind === "external")
        return result.add(name === "default" && owner.path === "" ? owner : this.pool.extend(owner, name));
      this.membersOf(owner)?.named(name).flowTo(result);
      if (owner.kind === "sdk") this.put(result, sdkMember(owner, name, site));
    });
    return result;
  }

  /** What a computed key or a loop finds. */
  elementsOf(owners: Cell): Cell {
    return this.derive(owners, (owner, result) => {
      if (hasRole(owner, "session-id")) result.add(owner);
      else if (owner.kind !== "sdk") this.membersOf(owner)?.all.flowTo(result);
    });
  }

  /** A session id comes out wherever the header's name goes in, as a key or as an argument. */
  readSessionHeader(key: ts.Expression | undefined, site: ts.Node, result: Cell): void {
    if (!key) return;
    this.expressions.get(key)?.each((value) => {
      if (!hasRole(value, "session-header")) return;
      const reader = functionGiven(key);
      if (reader) this.#headerReaders.add(reader).add(site);
      this.put(result, sdkValue("session-id", site));
    });
  }

  invoke({ node, bound }: FunctionValue, passed: readonly Cell[], result: Cell, call?: CallNode): void {
    const signature = this.signatureOf(node);
    passed.forEach((cell, index) => {
      const parameter = signature.passed[index + bound];
      if (parameter) cell.escapeTo(parameter);
    });
    // A stand-in always arrives before the values that it stands for, which come from this call alone.
    const handedBack: Cell[] = [];
    signature.returned.each((value) => {
      if (hasRole(value, "session-id") && this.#headerReaders.has(node) && this.#headerReaders.has(value.site)) {
        // Its other callers ask for other headers.
        this.union(passed).each((given) => hasRole(given, "session-header") && result.add(value));
      } else if (value.kind !== "argument") {
        if (!handedBack.some((cell) => cell.has(value))) result.add(value);
      } else if (value.node === node && value.index >= bound) {
        handedBack.push(signature.passed[value.index] ?? this.nothing);
        passed[value.index - bound]?.flowTo(result);
      }
    });
    if (!call) return;
    this.callees.set(call, (this.callees.get(call) ?? new Set()).add(node));
    this.callers.set(node, (this.callers.get(node) ?? new Set()).add(call));
  }

  /** Calls whichever of the project's functions a cell holds. */
  callBack(functions: Cell | undefined, passed: readonly Cell[], call?: CallNode): Cell {
    return this.derive(functions ?? this.nothing, (value, result) => {
      if (value.kind === "function") this.invoke(value, passed, result, call);
    });
  }
}

/** The function whose parameter an expression is, in whatever case. */
function functionGiven(expression: ts.Expression): FunctionNode | undefined {
  const node = unwrap(expression);
  const name = (ts.isCallExpression(node) && methodCall(node)?.receiver) || node;
  const declaration = bindingOf(name)?.declaration;
  const isGiven = declaration && ts.isParameter(declaration) && !declaration.initializer;
  return isGiven && isFunctionNode(declaration.parent) ? declaration.parent : undefined;
}

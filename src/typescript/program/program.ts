import { Budget } from "../../analysis/budget.ts";
import { flatMap } from "../../core/flat-map.ts";
import { type Constant, constantOf, definitionOf, memberSources, resolve } from "./definitions.ts";
import { followFile } from "./flow/declarations.ts";
import { Flow, type ResolveModule } from "./flow/flow.ts";
import { Injection } from "./injection.ts";
import { type Registration, registrationAt } from "./registrations.ts";
import { type Binding, bindingOf, scopesOf } from "./scopes.ts";
import { hasRole, HELPER_MODULE, isOfSdk, isSdkExport, sdkValue } from "./sdk-roles.ts";
import {
  type AccessNode,
  type CallNode,
  type FunctionNode,
  isAccess,
  isAssignment,
  nodesIn,
  perNode,
  returnedExpressions,
  unwrap,
} from "./syntax.ts";
import { ts } from "./ts.ts";
import type { ExternalValue, SdkRole, SdkValue, Value } from "./values.ts";

const indexOf = perNode((tree: ts.SourceFile) => {
  const calls: ts.CallExpression[] = [];
  const constructions: ts.NewExpression[] = [];
  const accesses: AccessNode[] = [];
  const assignments: ts.BinaryExpression[] = [];
  for (const node of nodesIn(tree)) {
    if (node.kind === ts.SyntaxKind.Identifier) continue;
    if (isAccess(node)) accesses.push(node);
    else if (ts.isCallExpression(node)) calls.push(node);
    else if (ts.isNewExpression(node)) constructions.push(node);
    else if (isAssignment(node)) assignments.push(node);
  }
  return { calls, constructions, accesses, assignments };
});

/**
 * A package's source, with what each expression may hold. Answers are "may": an expression can have several values,
 * and has none where it comes from code that was not read. Building it, or asking it, may throw `OverBudget`.
 */
export class Program {
  readonly trees: readonly ts.SourceFile[];
  /** Every call, member access and assignment, in source order. */
  readonly calls: readonly ts.CallExpression[];
  readonly constructions: readonly ts.NewExpression[];
  readonly accesses: readonly AccessNode[];
  readonly assignments: readonly ts.BinaryExpression[];
  /** The few calls of something that comes from the SDK or the helper file. */
  readonly sdkCalls: readonly ts.CallExpression[];
  readonly registrations: readonly Registration[];
  /** The classes that a call has a container of dependencies construct. */
  readonly injected: ReadonlyMap<ts.Node, ReadonlySet<ts.ClassLikeDeclaration>>;
  readonly isTest: (path: string) => boolean;
  readonly #flow: Flow;
  readonly #treesByPath: ReadonlyMap<string, ts.SourceFile>;
  #importedUses: Map<Binding, ts.Expression[]> | undefined;

  constructor(trees: readonly ts.SourceFile[], resolveModule: ResolveModule, isTest: Program["isTest"] = () => false) {
    this.trees = trees;
    this.isTest = isTest;
    this.#treesByPath = new Map(trees.map((tree) => [tree.fileName, tree]));
    const indexes = trees.map(indexOf);
    this.calls = flatMap(indexes, ({ calls }) => calls);
    this.constructions = flatMap(indexes, ({ constructions }) => constructions);
    this.accesses = flatMap(indexes, ({ accesses }) => accesses);
    this.assignments = flatMap(indexes, ({ assignments }) => assignments);
    const budget = new Budget(trees);
    this.#flow = new Flow(resolveModule, budget);
    for (const tree of trees) {
      budget.chargeTo(tree.fileName);
      followFile(this.#flow, tree);
    }
    this.#flow.solve();
    const hasContainer = trees.some(({ text }) => text.includes("tsyringe"));
    this.injected = hasContainer ? new Injection(this.#flow, this.calls).made : new Map();
    this.registrations = this.#handOutContexts();
    this.sdkCalls = this.#findSdkCalls();
  }

  tree(path: string): ts.SourceFile | undefined {
    return this.#treesByPath.get(path);
  }

  /** Also takes a declared name, and a destructuring pattern. */
  valuesOf(node: ts.Node): Value[] {
    return this.#held(node).filter(({ kind }) => kind !== "argument");
  }

  /** What is stored in an object, instance or module: under a name, or without one anywhere in it. */
  valuesIn(owner: Value, name?: string): readonly Value[] {
    const fields = this.#flow.membersOf(owner);
    const cell = name === undefined ? fields?.all : fields?.named(name);
    this.#flow.solve();
    return cell?.values ?? [];
  }

  returnedBy(node: FunctionNode): Value[] {
    return this.#flow.signatureOf(node).returned.values.filter(({ kind }) => kind !== "argument");
  }

  /** The servers, contexts, session ids and so on that a node may be. */
  sdkValuesOf(node: ts.Node, ...roles: readonly SdkRole[]): SdkValue[] {
    const values = this.#heldOf(node, "sdk");
    return values.length === 0 ? values : values.filter((value) => hasRole(value, ...roles));
  }

  /** The expressions and patterns that session ids come from. */
  get sessionIdSites(): ReadonlySet<ts.Node | undefined> {
    return this.#flow.pool.sessionIdSites;
  }

  /** The members of such things that a node may be. For a callee, `path` is the method. */
  sdkMembersOf(node: ts.Node, ...roles: readonly SdkRole[]): SdkValue[] {
    const values = this.#heldOf(node, "sdk");
    return values.length === 0 ? values : values.filter(({ path, role }) => path !== "" && roles.includes(role));
  }

  externalsOf(node: ts.Node): ExternalValue[] {
    return this.#heldOf(node, "external");
  }

  /** The export of an SDK package, v1 or v2, that a node is: "McpServer", "ErrorCode.InvalidParams". */
  sdkExportOf(node: ts.Node): ExternalValue | undefined {
    return this.#held(node).find(isSdkExport);
  }

  functionsOf(node: ts.Node): FunctionNode[] {
    const functions = this.#heldOf(node, "function").map((value) => value.node);
    return functions.length > 1 ? [...new Set(functions)] : functions;
  }

  /** The project's functions that a call may run, with the callbacks of `map`, `then` and the like. */
  calleesOf(call: CallNode): FunctionNode[] {
    const callees = this.#flow.callees.get(call);
    return callees ? [...callees] : [];
  }

  callersOf(node: FunctionNode): CallNode[] {
    return [...(this.#flow.callers.get(node) ?? [])];
  }

  /** The literal, call, function or class behind imports, variables and members that have one value. */
  resolve(node: ts.Node): ts.Node {
    return resolve(this.#flow, node);
  }

  constantOf(node: ts.Node): Constant | undefined {
    return constantOf(this.#flow, node);
  }

  /** The initialisers, assigned expressions and methods that may give `a.b` its value. */
  sourcesOf(node: ts.Node): ts.Node[] {
    return memberSources(this.#flow, node);
  }

  /** Like `bindingOf`, but through imports, `require` and `namespace.name`. */
  definitionOf(node: ts.Node): Binding | undefined {
    return definitionOf(this.#flow, node);
  }

  /** The export of the helper file that a node is. */
  helperOf(node: ts.Node): string | undefined {
    return this.externalsOf(node).find(({ module }) => module === HELPER_MODULE)?.path;
  }

  /** Every use of a binding, in its own file and in those that import it. */
  referencesOf(binding: Binding): ts.Expression[] {
    this.#importedUses ??= this.#findImportedUses();
    return [...binding.references, ...(this.#importedUses.get(binding) ?? [])];
  }

  #findImportedUses(): Map<Binding, ts.Expression[]> {
    const uses = new Map<Binding, ts.Expression[]>();
    const note = (name: ts.Node, references: readonly ts.Expression[]): void => {
      const definition = this.definitionOf(name);
      if (!definition || definition === bindingOf(name)) return;
      const known = uses.get(definition) ?? [];
      uses.set(definition, known);
      for (const reference of references) known.push(reference);
    };
    for (const { declaration, references } of this.trees.flatMap((tree) => scopesOf(tree).bindings)) {
      if (declaration.name) note(declaration.name, references);
    }
    for (const access of this.accesses) note(access, [access]);
    return uses;
  }

  #findSdkCalls(): ts.CallExpression[] {
    return this.calls.filter(({ expression }) => this.#flow.expressions.get(expression)?.values.some(isOfSdk));
  }

  #held(node: ts.Node): readonly Value[] {
    const cell = this.#flow.expressions.get(node);
    const binding = cell ? undefined : bindingOf(node);
    return (binding ? this.#flow.place(binding) : cell)?.values ?? [];
  }

  /** The detectors ask this of most expressions, and most hold nothing of the kind. */
  #heldOf<Kind extends Value["kind"]>(node: ts.Node, kind: Kind): (Value & { kind: Kind })[] {
    const values = this.#held(node);
    const found: Value[] = [];
    for (let index = 0; index < values.length; index += 1) {
      const value = values[index] as Value;
      if (value.kind === kind) found.push(value);
    }
    return found as (Value & { kind: Kind })[];
  }

  /** In `const id = randomUUID()` with `sessionIdGenerator: () => id`, the variable is the session's id. */
  #markMintedId(construction: ts.NewExpression): void {
    const [options] = this.sdkValuesOf(construction, "transport").length > 0 ? (construction.arguments ?? []) : [];
    const generators = options
      ? this.valuesOf(options).flatMap((value) => this.valuesIn(value, "sessionIdGenerator"))
      : [];
    for (const result of generators.flatMap((value) =>
      value.kind === "function" ? returnedExpressions(value.node) : [],
    )) {
      const binding = bindingOf(unwrap(result));
      if (binding) this.#flow.put(this.#flow.place(binding), sdkValue("session-id", construction));
    }
  }

  /** Which parameter is the context depends on values, so contexts are added once the rest has flowed. */
  #handOutContexts(): Registration[] {
    const flow = this.#flow;
    const registrations = this.#findSdkCalls().flatMap((call) => registrationAt(this, call) ?? []);
    const pass = (functions: ts.Node, index: number, value: SdkValue): void => {
      const passed = [...Array.from({ length: index }, () => flow.nothing), flow.cell(value)];
      flow.callBack(flow.expressions.get(functions), passed);
    };
    for (const { call, handler, contextIndex } of registrations) {
      if (contextIndex !== undefined) pass(handler, contextIndex, sdkValue("context", call));
    }
    for (const construction of this.constructions) {
      const options = this.sdkValuesOf(construction, "transport").length > 0 && construction.arguments?.[0];
      for (const hook of options ? ["onsessioninitialized", "onsessionclosed"] : []) {
        const callbacks = flow.read(flow.expressions.get(options as ts.Node) ?? flow.nothing, hook, construction);
        flow.callBack(callbacks, [flow.cell(sdkValue("session-id", construction))]);
      }
    }
    for (const construction of this.constructions) this.#markMintedId(construction);
    for (const { left, right } of this.assignments) {
      const isFallback = this.sdkMembersOf(left, "protocol").some(({ path }) => path === "fallbackRequestHandler");
      if (isFallback) pass(right, 1, sdkValue("context", left));
    }
    flow.solve();
    return registrations;
  }
}

import { constantOf, resolve } from "./definitions.ts";
import { containerMethodOf } from "./flow/calls.ts";
import type { Cell } from "./flow/cells.ts";
import { constructorOf, instantiate } from "./flow/classes.ts";
import { follow } from "./flow/expressions.ts";
import type { Flow } from "./flow/flow.ts";
import { declaredType, valuesOfType } from "./flow/types.ts";
import { methodCall } from "./syntax.ts";
import { ts } from "./ts.ts";

/** A class, a text, or the call that makes a symbol. */
type Token = unknown;

/** What a container was told. `sharedAt` is the call by which all who ask get one instance. */
interface Provider {
  readonly values?: Cell;
  readonly type?: ts.Node;
  readonly alias?: Token;
  readonly sharedAt?: ts.CallExpression;
}

/** Follows values through the containers of tsyringe, which are all taken for one. It needs the rest to have flowed. */
export class Injection {
  /** The classes that a call has a container construct. A singleton lives as long as the call that declares it. */
  readonly made = new Map<ts.CallExpression, Set<ts.ClassLikeDeclaration>>();
  readonly #flow: Flow;
  readonly #providers = new Map<Token, Provider[]>();

  constructor(flow: Flow, calls: readonly ts.CallExpression[]) {
    this.#flow = flow;
    for (const call of calls) if (ts.isDecorator(call.parent)) follow(flow, call);
    flow.solve();
    const uses = calls.flatMap((call) => {
      const name = this.#methodOf(call);
      return name ? { call, name } : [];
    });
    for (const { call, name } of uses) this.#register(call, name);
    for (const { call, name } of uses) {
      const result = /^resolve(All)?$/.test(name) && flow.expressions.get(call);
      if (result) this.#ask(call, name === "resolveAll", call).flowTo(result);
    }
    flow.solve();
  }

  #methodOf(call: ts.CallExpression): string | undefined {
    return this.#flow.expressions.get(call.expression)?.values.map(containerMethodOf).find(Boolean);
  }

  #tokenAt(node: ts.Node | undefined): Token {
    return node && (constantOf(this.#flow, node) ?? resolve(this.#flow, node));
  }

  #register(call: ts.CallExpression, name: string): void {
    const flow = this.#flow;
    const [first, second = first] = call.arguments;
    const add = (token: Token, provider: Provider): unknown =>
      this.#providers.set(token, [...(this.#providers.get(token) ?? []), provider]);
    if (name === "singleton") add(call.parent.parent, { type: call.parent.parent, sharedAt: call });
    if (!first || !second || !methodCall(call)) return;
    const [token, type] = [this.#tokenAt(first), resolve(flow, second)];
    if (name === "registerInstance") add(token, { values: follow(flow, second) });
    else if (name === "registerSingleton") add(token, { type, sharedAt: call });
    else if (name === "registerType" || (name === "register" && ts.isClassLike(type))) add(token, { type });
    else if (name === "register") {
      const given = follow(flow, second);
      const containers = follow(flow, methodCall(call)?.receiver ?? call);
      const built = flow.callBack(flow.read(given, "useFactory", call), [containers]);
      add(token, { values: flow.union([flow.read(given, "useValue", call), built]) });
      for (const value of given.values) {
        const sourcesOf = (key: string): ts.Node[] => flow.membersOf(value)?.sources.get(key) ?? [];
        for (const source of sourcesOf("useClass")) add(token, { type: resolve(flow, source) });
        for (const source of sourcesOf("useToken")) add(token, { alias: this.#tokenAt(source) });
      }
    }
  }

  /** What `resolve(token)` or `@inject(token)` gives. */
  #ask(question: ts.CallExpression, isList: boolean, site: ts.CallExpression): Cell {
    const flow = this.#flow;
    const found = this.#provide(this.#tokenAt(question.arguments[0]), site, new Set());
    if (!isList) return found;
    found.escapeTo(flow.fieldsOf({ kind: "object", node: question }).elements);
    return flow.cell({ kind: "object", node: question });
  }

  #provide(token: Token, site: ts.CallExpression, seen: Set<Token>): Cell {
    const flow = this.#flow;
    if (seen.has(token)) return flow.nothing;
    seen.add(token);
    const providers = this.#providers.get(token) ?? [{ type: token as ts.Node }];
    return flow.union(
      providers.map(({ values, type, alias, sharedAt = site }) => {
        if (values) return values;
        if (alias) return this.#provide(alias, site, seen);
        const isClass = typeof type === "object" && ts.isClassLike(type);
        return isClass
          ? this.#construct(type, sharedAt)
          : flow.cell({ kind: "external", module: "tsyringe", path: "*" });
      }),
    );
  }

  #construct(type: ts.ClassLikeDeclaration, site: ts.CallExpression): Cell {
    const flow = this.#flow;
    const made = this.made.get(site) ?? new Set();
    if (made.has(type)) return flow.place(type);
    this.made.set(site, made.add(type));
    const result = flow.cell();
    const passed = constructorOf(type)?.parameters.map((parameter) => this.#argumentFor(parameter, site)) ?? [];
    instantiate(flow, type, passed, site, result);
    return result;
  }

  #argumentFor(parameter: ts.ParameterDeclaration, site: ts.CallExpression): Cell {
    const flow = this.#flow;
    for (const modifier of parameter.modifiers ?? []) {
      const call = ts.isDecorator(modifier) && ts.isCallExpression(modifier.expression) && modifier.expression;
      const name = call && this.#methodOf(call);
      if (call && /^inject(All)?$/.test(name || "")) return this.#ask(call, name === "injectAll", site);
    }
    const typed = valuesOfType(flow, declaredType(parameter));
    flow.solve();
    const types = typed.values.flatMap((value) => (value.kind === "instance" ? value.node : []));
    return flow.union(types.map((type) => this.#provide(type, site, new Set())));
  }
}

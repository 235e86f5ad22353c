import type { MigrationOptions } from "../../src/core/plan.ts";
import { Refused } from "../../src/core/refusal.ts";
import { argumentFor, type Link } from "../../src/no-sdk/code/calls.ts";
import { isBoundAt } from "../../src/no-sdk/code/control.ts";
import {
  ancestorsOf,
  child,
  childrenAs,
  contains,
  enclosing,
  headOf,
  isTopLevel,
  type Node,
  nodesIn,
  ownerOf,
  textOf,
  type Variable,
  visibleAt,
} from "../../src/no-sdk/code/tree.ts";
import type { Reader } from "../../src/no-sdk/language.ts";
import { baseOf } from "../../src/no-sdk/model/effects.ts";
import type { Server } from "../../src/no-sdk/server/server.ts";
import type { Dialect, HelperUse } from "./dialect.ts";
import { Editor } from "./editor.ts";

export function untraced(at: Node, detail: string): Refused {
  return new Refused("untraced-dispatch", headOf(at), detail);
}

/** One round of edits to one server: the editor, the helpers that it uses, and the way to the request from any place. */
export class Rewrite {
  readonly server: Server;
  readonly reader: Reader;
  readonly dialect: Dialect;
  readonly options: MigrationOptions;
  readonly editor: Editor;
  readonly helperUses: HelperUse[] = [];
  readonly notes: string[] = [];
  /** The top-level names that this round adds, each after the path of its file. */
  readonly declared = new Set<string>();
  /** The parameter that was added to a function to hand it the request. */
  readonly #threaded = new Map<Node, string>();
  readonly #extendedCalls = new Set<Node>();

  constructor(server: Server, reader: Reader, dialect: Dialect, options: MigrationOptions) {
    this.server = server;
    this.reader = reader;
    this.dialect = dialect;
    this.options = options;
    this.editor = new Editor(dialect);
  }

  /** What a file calls one of the helpers. */
  helper(camel: string, { file, source }: Node): string {
    const name = this.dialect.name(camel);
    const taken = source.variables.find((variable) => variable.name === name);
    const definition = taken?.definitions[0] && this.server.flow.modules.definitionOf(taken.definitions[0]);
    if (definition && this.reader.isHelper(definition)) return name;
    const local = taken ? this.dialect.name(`mcp${camel.replace(/^./, (first) => first.toUpperCase())}`) : name;
    if (!source.variables.some((variable) => variable.name === local)) this.helperUses.push({ file, name, local });
    return local;
  }

  /** The first of some names that nothing in or around a function has. */
  freshName(within: Node, ...camels: readonly [string, ...string[]]): string {
    const taken = new Set([
      ...visibleAt(within).keys(),
      ...nodesIn(within).map(({ kind, name }) => (kind === "name" ? name : undefined)),
    ]);
    const names = camels.map((camel) => this.dialect.name(camel));
    let name = names.find((one) => !taken.has(one));
    for (let number = 2; name === undefined || taken.has(name); number += 1) name = `${names[0]}${number}`;
    return name;
  }

  isModern(at: Node): string {
    return `${this.helper("isModernRequest", at)}(${this.metaAt(at)})`;
  }

  /** Code for the request or its params, either of which leads to `_meta`. */
  metaAt(at: Node): string {
    return this.metaAtHand(at) ?? this.messageAt(at);
  }

  metaAtHand(at: Node): string | undefined {
    return this.#variablesAt(at, this.server.isParams).at(-1)?.name ?? this.messageAtHand(at);
  }

  /** Code for the request's method and params. Where they are not at hand, the callers are made to pass them. */
  messageAt(at: Node): string {
    return this.messageAtHand(at) ?? this.#cachedBodyAt(at) ?? this.#thread(at);
  }

  /** `isWhole` asks for the message as it arrived, with its id, and not for one of a batch. */
  messageAtHand(at: Node, isWhole = false): string | undefined {
    const { isMessage, isMethod, isParams, isId, flow } = this.server;
    const isList = ({ definitions }: Variable): boolean =>
      flow.valuesOf(definitions[0]).some(({ origin }) => origin.kind === "array");
    const messages = this.#variablesAt(at, isMessage).filter((variable) => !isList(variable));
    const threaded = ancestorsOf(at)
      .map((fn) => this.#threaded.get(fn))
      .find(Boolean);
    const held = threaded ?? (isWhole ? messages[0] : messages.at(-1))?.name ?? this.#bodyAt(at);
    if (held !== undefined) return held;

    const [id, method, params] = [isId, isMethod, isParams].map((test) => this.#variablesAt(at, test).at(-1)?.name);
    const reaching = [...this.server.modern].filter(([, live]) => live.has(at)).map(([name]) => name);
    const known = method ?? (reaching.length === 1 && !isWhole ? this.editor.string(reaching[0] ?? "", at) : undefined);
    if (known === undefined || params === undefined || (isWhole && id === undefined)) return undefined;
    const entries = Object.entries({ ...(isWhole && { id }), method: known, params });
    return this.dialect.object(
      entries.map(([key, value]) => this.dialect.entry(key, value ?? "", this.editor.styleAt(at).quote)),
    );
  }

  /** Whether an expression means the same at another place. */
  isVisible(expression: Node, at: Node): boolean {
    const visible = visibleAt(at);
    const isSame = (node: Node): boolean => {
      if (node.kind === "self")
        return enclosing(node, "class") === enclosing(at, "class") && enclosing(at, "class") !== undefined;
      if (node.kind !== "name" || (node.variable && contains(expression, node.variable.scope))) return true;
      const there = visible.get(node.name ?? "");
      if (there === node.variable) return !there || isTopLevel(there, at.source) || isBoundAt(there, at);
      const { modules } = this.server.flow;
      const [mine, theirs] = [
        modules.definitionOf(node),
        there?.definitions[0] && modules.definitionOf(there.definitions[0]),
      ];
      return (
        node.variable !== undefined &&
        (mine === theirs || (mine.kind === "specifier" && mine.name === theirs?.name && mine.value === theirs?.value))
      );
    };
    return nodesIn(expression).every(isSame);
  }

  /** The variables of some kind that are set by the time a place is reached, oldest first. */
  #variablesAt(at: Node, test: (node: Node | undefined) => boolean): Variable[] {
    const local = [...visibleAt(at).values()].filter(
      (variable) => !isTopLevel(variable, at.source) || ownerOf(at).kind === "module",
    );
    const found = local.filter((variable) => test(variable.definitions[0]) && isBoundAt(variable, at));
    return found.toSorted((a, b) => (a.definitions[0]?.start ?? 0) - (b.definitions[0]?.start ?? 0));
  }

  /** `req.body`, where the project reads it through a parameter that is in scope. */
  #bodyAt(at: Node): string | undefined {
    const { flow, isMessage } = this.server;
    const body = flow.nodes.find(
      (node) =>
        node.kind === "member" &&
        isMessage(node) &&
        node.name !== undefined &&
        baseOf(node)?.kind === "name" &&
        this.isVisible(node, at) &&
        (baseOf(node)?.variable?.definitions[0]?.parent?.kind === "parameter" || ownerOf(node) === ownerOf(at)),
    );
    if (body) return textOf(body);
    // `http.server` makes a handler for each request.
    const isKept = (node: Node): boolean =>
      node.role === "target" && child(node, "object")?.kind === "self" && isMessage(node) && this.isVisible(node, at);
    const kept = this.reader.hostAt(at, flow)?.kind === "http.server" ? flow.nodes.find(isKept) : undefined;
    if (kept && (ownerOf(kept) !== ownerOf(at) || kept.end < at.start)) return textOf(kept);
    const read = flow.nodes.find((node) => node.kind === "member" && node.name === "body" && isMessage(node));
    const request = [...visibleAt(at).values()].find(
      ({ definitions }) =>
        read && flow.valuesOf(definitions[0]).some((value) => flow.valuesOf(child(read, "object")).includes(value)),
    );
    const pattern = flow.nodes.find(
      (node) =>
        node.kind === "entry" &&
        node.name === "body" &&
        isMessage(child(node, "target")) &&
        ownerOf(node) === ownerOf(at),
    );
    return request && !pattern ? `${request.name}.body` : undefined;
  }

  /** In a hook or a dependency, which no code of the project's calls. These frameworks let a body be read twice. */
  #cachedBodyAt(at: Node): string | undefined {
    const { flow } = this.server;
    const fn = ownerOf(at);
    const host = flow.calls.to(fn).some(({ isDirect }) => isDirect) ? undefined : this.reader.hostAt(at, flow);
    const request = host?.headers?.replace(/\.headers$/, "");
    if (host?.kind === "flask") return `${request}.get_json(force=True, silent=True)`;
    const read = host?.kind === "starlette" ? "body" : host?.kind === "aiohttp" ? "read" : undefined;
    const canRead =
      request &&
      read &&
      /^async /m.test(
        textOf(fn)
          .slice(0, (child(fn, "body")?.start ?? 0) - fn.start)
          .replaceAll(/^\s+/gm, ""),
      );
    return canRead ? `${this.helper("parseRequest", at)}(await ${request}.${read}())` : undefined;
  }

  #thread(at: Node): string {
    const { flow, live } = this.server;
    // A callback sees the parameters of the function around it.
    const fn = ancestorsOf(at).find(
      (node) =>
        node.kind === "function" && (node.role !== "argument" || flow.calls.to(node).some(({ isDirect }) => isDirect)),
    );
    const links = fn ? flow.calls.to(fn).filter(({ call }) => live.has(call)) : [];
    if (!fn || links.length === 0) throw untraced(at, "The request is not in reach here, and no caller could pass it.");
    const family = new Set([fn, ...links.flatMap(({ call }) => flow.calls.from(call).map(({ callee }) => callee))]);
    if (family.size > 1 && !this.dialect.isIndented) family.forEach((other) => other !== fn && family.delete(other));
    const name = this.freshName(fn, "request", "message", "rpcRequest");
    for (const callee of family) this.#addParameter(callee, name, at);
    for (const link of links) this.#addArgument(link, name, at);
    return name;
  }

  #addParameter(fn: Node, name: string, at: Node): void {
    if (this.#threaded.has(fn)) return;
    const parameters = childrenAs(fn, "parameter");
    if (parameters.some(({ operator }) => operator === "rest") || child(fn, "decorator") || fn.operator === "getter") {
      throw untraced(at, "The request is not in reach here, and this function cannot be given another parameter.");
    }
    const given = Math.max(...this.server.flow.calls.to(fn).map(({ args }) => args.length));
    const skipped = this.dialect.isIndented
      ? []
      : Array.from({ length: Math.max(given - parameters.length, 0) }, (_, index) => `_${index + parameters.length}`);
    this.#threaded.set(fn, name);
    this.editor.appendParameter(
      fn,
      [...skipped, name].map((one) => this.dialect.optionalParameter(one, fn)).join(", "),
    );
  }

  #addArgument(link: Link, name: string, at: Node): void {
    const { call, callee, args, isDirect } = link;
    const isTyped = this.dialect.optionalParameter("", callee).includes(":");
    const others = this.server.flow.calls.from(call).filter((other) => other !== link);
    const isAligned =
      others.length === 0 ||
      this.dialect.isIndented ||
      (!isTyped && [link, ...others].every((one) => childrenAs(one.callee, "parameter").length <= args.length));
    if (!isDirect || !isAligned || args.some(({ kind }) => kind === "spread")) {
      throw untraced(at, "The request is not in reach here, and one of this function's callers cannot pass it.");
    }
    if (this.#extendedCalls.has(call)) return;
    this.#extendedCalls.add(call);
    const omitted = childrenAs(callee, "parameter").filter((parameter) => !argumentFor(link, parameter));
    const message = this.messageAt(call);
    const byKeyword = omitted.length > 0 || args.some(({ kind }) => kind === "entry");
    const padded = [...omitted.map(() => this.dialect.nothing), message].join(", ");
    this.editor.appendArgument(call, this.dialect.isIndented && byKeyword ? `${name}=${message}` : padded);
  }
}

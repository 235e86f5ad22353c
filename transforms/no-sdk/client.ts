import { Refused } from "../../src/core/refusal.ts";
import { REVISION } from "../../src/spec/revision.ts";
import { argumentFor } from "../../src/no-sdk/code/calls.ts";
import {
  child,
  contains,
  headOf,
  isTopLevel,
  type Node,
  outermost,
  ownerOf,
  parameterOf,
  resultsOf,
  soleValueOf,
  textOf,
  unwrap,
} from "../../src/no-sdk/code/tree.ts";
import { isPure, quote, readsClock } from "../../src/no-sdk/model/effects.ts";
import { Editor } from "./editor.ts";
import { importBeside } from "./imports.ts";
import type { Rewrite } from "./rewrite.ts";

/** The code that reads from a request's `_meta` what `initialize` had in one of its params. */
export function clientCode(rewrite: Rewrite, param: string, at: Node): string {
  if (param === "protocolVersion") return rewrite.editor.string(REVISION, at);
  return `${rewrite.helper(param === "clientInfo" ? "clientInfoOf" : "clientCapabilitiesOf", at)}(${rewrite.metaAt(at)})`;
}

/** Code, valid at another place, that computes from `_meta` what the handshake computed from its params. */
export function fromMeta(rewrite: Rewrite, expression: Node, at: Node): string {
  return new Translation(rewrite, expression, at).render(
    outermost(expression) === expression ? expression : unwrap(expression),
  );
}

function refusal(node: Node, why: string): Refused {
  return new Refused("handshake-hook", headOf(node), `Later requests use ${quote(node)} from the handshake, ${why}.`);
}

const OUT_OF_SCOPE = "and it is not in scope where they need it";

class Translation {
  readonly #rewrite: Rewrite;
  readonly #expression: Node;
  readonly #at: Node;

  constructor(rewrite: Rewrite, expression: Node, at: Node) {
    this.#rewrite = rewrite;
    this.#expression = expression;
    this.#at = at;
  }

  render(root: Node): string {
    const { flow, handshake, tests } = this.#rewrite.server;
    const node = root.operator === "await" ? unwrap(root) : root;
    // `manager.create(params)` stands for the record that it makes.
    const [result, other] = flow.calls
      .from(node)
      .flatMap(({ callee }) => (callee.name === "constructor" ? [] : resultsOf(callee)));
    if (result && !other && tests.isRecord(node) && handshake.has(result) && ownerOf(result) !== ownerOf(node))
      return this.render(result);
    const direct = node.kind === "entry" ? undefined : (this.#ofParams(node) ?? this.#substitute(node));
    return direct ?? (node.kind === "object" ? this.#record(node) : this.#byParts(node));
  }

  /** The params of `initialize`, or one of them. */
  #ofParams(node: Node): string | undefined {
    const { flow, pathInParams } = this.#rewrite.server;
    const read = (param: string): string => clientCode(this.#rewrite, param, this.#at);
    const isVersion = (part: Node): boolean =>
      flow.valuesOf(part).some((value) => pathInParams(value)?.join() === "protocolVersion");
    if (isVersion(node) || (node.kind === "call" && node.children.some(isVersion))) return read("protocolVersion");

    const paths = flow.valuesOf(node).map(pathInParams);
    const [path] = paths.filter((one) => one !== undefined);
    const isRead = node.kind === "name" || flow.accessOf(node) !== undefined || node.kind === "logical";
    if (isRead && path?.length === 1 && paths.every((one) => !one || one.join() === path.join())) {
      if (path[0] === "clientInfo" || path[0] === "capabilities") return read(path[0]);
      throw refusal(node, "which a 2026-07-28 request does not carry");
    }
    if (!isRead || path?.length !== 0) return undefined;
    const keys = ["protocolVersion", "capabilities", "clientInfo"];
    return this.#rewrite.dialect.object(keys.map((key) => this.#entry(key, read(key))));
  }

  /** Undefined for what may stay as it is. */
  #substitute(node: Node): string | undefined {
    const [rewrite, at] = [this.#rewrite, this.#at];
    const { flow, tests } = rewrite.server;
    const { kind, variable } = node;
    if (tests.ids.isId(node)) return rewrite.editor.string("", at);
    if (
      kind === "name" &&
      variable &&
      !isTopLevel(variable, node.source) &&
      !contains(this.#expression, variable.scope)
    )
      return this.#local(node);
    if ((kind === "name" || kind === "self") && !rewrite.isVisible(node, at)) {
      const constant = flow.modules.definitionOf(node);
      if (constant.kind === "literal") return textOf(constant);
      if (!importBeside(rewrite, node, at)) throw refusal(node, OUT_OF_SCOPE);
    }
    if (kind === "call" && (node.operator === "await" || !isPure(node, flow)))
      throw refusal(node, "and it cannot be repeated for each of them");
    return undefined;
  }

  /** A local variable or a parameter stands for what it was given. */
  #local(name: Node): string {
    const { flow, handshake } = this.#rewrite.server;
    const parameter = parameterOf(name);
    const links = parameter?.parent ? flow.calls.to(parameter.parent).filter(({ call }) => handshake.has(call)) : [];
    const assigned =
      name.variable?.definitions.filter(
        (one) => handshake.has(one) && child(one.parent, "value") && one.parent?.kind === "assign",
      ) ?? [];
    const given =
      parameter && links.length === 1 && links[0]
        ? (argumentFor(links[0], parameter) ?? child(parameter, "default"))
        : undefined;
    const value =
      given ?? soleValueOf(name.variable) ?? (assigned.length === 1 ? child(assigned[0]?.parent, "value") : undefined);
    const entry = name.variable?.definitions[0]?.parent;
    const whole =
      entry?.kind === "entry" && !child(entry, "default") ? child(entry.parent?.parent, "value") : undefined;
    if (whole) return `${this.#grouped(whole)}.${entry?.name}`;
    if (!value) throw refusal(name, "and it does not come from the client's name, version or capabilities");
    return name.role === "value" || name.role === "argument" || name === this.#expression
      ? this.render(value)
      : this.#grouped(value);
  }

  #grouped(node: Node): string {
    const text = this.render(node);
    return ["logical", "conditional", "compare", "other", "not"].includes(node.kind) && !/^[\w$]+\([^()]*\)$/.test(text)
      ? `(${text})`
      : text;
  }

  /** A session's record, without the id and the times that nothing reads. */
  #record(node: Node): string {
    const { flow, tests } = this.#rewrite.server;
    const isWanted = (item: Node): boolean =>
      item.kind !== "entry" ||
      this.#isReadLater(item.name) ||
      !(tests.ids.isId(child(item, "value")) || readsClock(soleValueOf(child(item, "value")?.variable) ?? item));
    // `ready: false` is made true by the handshake's last step.
    const flagOf = ({ name }: Node): Node | undefined =>
      tests.slots.find(
        ({ target, constant }) =>
          constant !== undefined && flow.modules.keyOf(target) === name && tests.isRecord(child(target, "object")),
      )?.value;
    const items = node.children.filter(isWanted).map((item) => {
      const flag = flagOf(item);
      return item.name !== undefined && flag?.kind === "literal"
        ? this.#entry(item.name, textOf(flag))
        : this.render(item);
    });
    return this.#rewrite.dialect.object(items);
  }

  #isReadLater(name: string | undefined): boolean {
    const { server } = this.#rewrite;
    const { flow, tests } = server;
    return [...server.live].some((node) => {
      const access = flow.accessOf(node);
      const holder =
        access?.kind === "read" ? access.object : node.parent?.kind === "pattern" ? node.parent : undefined;
      return (
        (access?.name ?? node.name) === name &&
        tests.isRecord(holder) &&
        !server.uses.some((use) => contains(use.node, node))
      );
    });
  }

  #entry(key: string, value: string): string {
    const { dialect, editor } = this.#rewrite;
    return dialect.entry(key, value, editor.styleAt(this.#at).quote);
  }

  #byParts(node: Node): string {
    const editor = new Editor(this.#rewrite.dialect);
    for (const part of node.children) {
      if (part.role === "type" && !this.#rewrite.isVisible(part, this.#at)) throw refusal(part, OUT_OF_SCOPE);
      const text = this.#part(part);
      const isShorthand = node.kind === "entry" && part.start === node.start && part.role === "value";
      if (text !== textOf(part)) editor.replace(part, isShorthand ? `${node.name}: ${text}` : text);
    }
    const text = editor.render(node);
    return node.kind === "template" || node.kind === "literal"
      ? text
      : text
          .replaceAll(/([([])\n\s*/g, "$1")
          .replaceAll(/,?\n\s*([)\]])/g, "$1")
          .replaceAll(/,\n\s*/g, ", ");
  }

  #part(part: Node): string {
    if (part.role === "type") return textOf(part);
    if (part.role === "object") return this.#grouped(part);
    const receiver = part.role === "callee" && part.kind === "member" ? child(part, "object") : undefined;
    return receiver ? this.#grouped(receiver) + textOf(part).slice(receiver.end - part.start) : this.render(part);
  }
}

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
  const { server, dialect, editor: styled } = rewrite;
  const { flow, handshake, pathInParams, tests } = server;
  const refuse = (node: Node, why: string): Refused =>
    new Refused("handshake-hook", headOf(node), `Later requests use ${quote(node)} from the handshake, ${why}.`);
  const isReadLater = (name: string | undefined): boolean =>
    [...server.live].some((node) => {
      const access = flow.accessOf(node);
      const holder =
        access?.kind === "read" ? access.object : node.parent?.kind === "pattern" ? node.parent : undefined;
      return (
        (access?.name ?? node.name) === name &&
        tests.isRecord(holder) &&
        !server.uses.some((use) => contains(use.node, node))
      );
    });

  const substitute = (node: Node): string | undefined => {
    const paths = flow.valuesOf(node).map(pathInParams);
    const [path] = paths.filter((one) => one !== undefined);
    const isRead = node.kind === "name" || flow.accessOf(node) !== undefined || node.kind === "logical";
    if (
      paths.some((one) => one?.join() === "protocolVersion") ||
      (node.kind === "call" &&
        node.children.some((part) =>
          flow.valuesOf(part).some((value) => pathInParams(value)?.join() === "protocolVersion"),
        ))
    )
      return clientCode(rewrite, "protocolVersion", at);
    if (isRead && path?.length === 1 && paths.every((one) => !one || one.join() === path.join())) {
      if (path[0] === "clientInfo" || path[0] === "capabilities") return clientCode(rewrite, path[0], at);
      throw refuse(node, "which a 2026-07-28 request does not carry");
    }
    if (isRead && path?.length === 0) {
      return dialect.object(
        ["protocolVersion", "capabilities", "clientInfo"].map((key) =>
          dialect.entry(key, clientCode(rewrite, key, at), styled.styleAt(at).quote),
        ),
      );
    }
    if (tests.ids.isId(node)) return styled.string("", at);
    if (
      node.kind === "name" &&
      node.variable &&
      !isTopLevel(node.variable, node.source) &&
      !contains(expression, node.variable.scope)
    )
      return local(node);
    if ((node.kind === "name" || node.kind === "self") && !rewrite.isVisible(node, at)) {
      const constant = flow.modules.definitionOf(node);
      if (constant.kind === "literal") return textOf(constant);
      if (importBeside(rewrite, node, at)) return undefined;
      throw refuse(node, "and it is not in scope where they need it");
    }
    if (node.kind !== "call") return undefined;
    if (node.operator === "await" || !isPure(node, flow))
      throw refuse(node, "and it cannot be repeated for each of them");
    return undefined;
  };

  /** A local variable or a parameter stands for what it was given. */
  const local = (name: Node): string => {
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
    if (whole) return `${grouped(whole)}.${entry?.name}`;
    if (!value) throw refuse(name, "and it does not come from the client's name, version or capabilities");
    return name.role === "value" || name.role === "argument" || name === expression ? render(value) : grouped(value);
  };
  const grouped = (node: Node): string => {
    const text = render(node);
    return ["logical", "conditional", "compare", "other", "not"].includes(node.kind) && !/^[\w$]+\([^()]*\)$/.test(text)
      ? `(${text})`
      : text;
  };

  // `ready: false` is made true by the handshake's last step.
  const flagOf = ({ name }: Node): Node | undefined =>
    tests.slots.find(
      ({ target, constant }) =>
        constant !== undefined && flow.modules.keyOf(target) === name && tests.isRecord(child(target, "object")),
    )?.value;
  const isFlag = (item: Node): boolean => item.name !== undefined && flagOf(item)?.kind === "literal";
  const settled = (item: Node): string =>
    dialect.entry(item.name ?? "", textOf(flagOf(item) ?? item), styled.styleAt(at).quote);

  const render = (root: Node): string => {
    const node = root.operator === "await" ? unwrap(root) : root;
    // `manager.create(params)` stands for the record that it makes.
    const [result, other] = flow.calls
      .from(node)
      .flatMap(({ callee }) => (callee.name === "constructor" ? [] : resultsOf(callee)));
    if (result && !other && tests.isRecord(node) && handshake.has(result) && ownerOf(result) !== ownerOf(node))
      return render(result);
    const direct = node.kind === "entry" ? undefined : substitute(node);
    if (direct !== undefined) return direct;
    if (node.kind === "object") {
      const isWanted = (item: Node): boolean =>
        item.kind !== "entry" ||
        isReadLater(item.name) ||
        !(tests.ids.isId(child(item, "value")) || readsClock(soleValueOf(child(item, "value")?.variable) ?? item));
      return dialect.object(
        node.children.filter(isWanted).map((item) => (isFlag(item) ? settled(item) : render(item))),
      );
    }
    const editor = new Editor(dialect);
    for (const part of node.children) {
      const text =
        part.role === "type"
          ? undefined
          : part.role === "callee" && part.kind === "member"
            ? `${grouped(child(part, "object") ?? part)}${textOf(part).slice((child(part, "object")?.end ?? 0) - part.start)}`
            : part.role === "object"
              ? grouped(part)
              : render(part);
      const isShorthand = node.kind === "entry" && part.start === node.start && part.role === "value";
      if (part.role === "type" && !rewrite.isVisible(part, at))
        throw refuse(part, "and it is not in scope where they need it");
      if (text !== undefined && text !== textOf(part))
        editor.replace(part, isShorthand ? `${node.name}: ${text}` : text);
    }
    const text = editor.render(node);
    return node.kind === "template" || node.kind === "literal"
      ? text
      : text
          .replaceAll(/([([])\n\s*/g, "$1")
          .replaceAll(/,?\n\s*([)\]])/g, "$1")
          .replaceAll(/,\n\s*/g, ", ");
  };
  return render(outermost(expression) === expression ? expression : unwrap(expression));
}

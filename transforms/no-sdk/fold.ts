import {
  ancestorsOf,
  atomsOf,
  child,
  childrenAs,
  contains,
  type Node,
  nodesIn,
  outermost,
  soleValueOf,
  statementOf,
  statementsOf,
  unwrap,
} from "../../src/no-sdk/code/tree.ts";
import { isLegacyMethod } from "../../src/no-sdk/model/methods.ts";
import { alwaysLeaves } from "../../src/no-sdk/code/control.ts";
import { World } from "../../src/no-sdk/model/world.ts";
import { marginOf } from "./layout.ts";
import type { Rewrite } from "./rewrite.ts";

/** Takes out the branches for 2025 methods, and settles each test of the era in favour of 2026-07-28. */
export function foldEras(rewrite: Rewrite): void {
  const { server, editor } = rewrite;
  const legacy = server.branches.filter(({ method }) => isLegacyMethod(method));
  const isWhollyLegacy = (site: Node): boolean =>
    server.branches.every((branch) => branch.site !== site || legacy.includes(branch));
  const decides = (test: Node): boolean | undefined =>
    legacy.some(({ site }) => site === test) && isWhollyLegacy(test)
      ? test.operator === "!=" || test.operator === "not in"
      : undefined;
  if (fold(rewrite, new World(server, { isModern: true, decides }))) return;

  for (const { site, label, handlers } of legacy) {
    if (site.kind === "case" && isWhollyLegacy(site)) removeCase(rewrite, site);
    else if (site.kind === "case") editor.replace(labelWithBar(label), "");
    else if (handlers.length === 0) editor.remove(label);
    else if (site.role === "decorator" && site.parent)
      editor.remove(
        childrenAs(site.parent, "decorator").length > 1 &&
          server.branches.some((other) => other.handlers.includes(site.parent as Node) && !legacy.includes(other))
          ? statementOfDecorator(site)
          : site.parent,
      );
    else editor.remove(site.role === "item" ? site : statementOf(site));
  }
}

/** With the era settled, what still tests the session id finds none. */
export function foldSessionIds(rewrite: Rewrite): void {
  const { tests, flow } = rewrite.server;
  const { ids } = tests;
  // What was a lookup is now a record made from `_meta`, and so is always there.
  const isRecord = ({ variable }: Node): boolean => {
    const record = soleValueOf(variable);
    const readsMeta = (node: Node): boolean =>
      flow.calls.from(node).some(({ callee }) => rewrite.reader.isHelper(callee));
    return record !== undefined && unwrap(record).kind === "object" && nodesIn(record).some(readsMeta);
  };
  fold(
    rewrite,
    new World(rewrite.server, {
      decides: (test) =>
        ids.isId(test) || (ids.reads.includes(test) && test.operator === "in") ? false : isRecord(test) || undefined,
    }),
  );
}

/** Simplifies the outermost conditions that a world decides. Returns whether there were any. */
function fold({ server, editor, reader }: Rewrite, world: World): boolean {
  const unknown = new World(server, {});
  const truth = (test: Node | undefined): boolean | undefined =>
    unknown.truth(test) === undefined ? world.truth(test) : undefined;
  const done: Node[] = [];
  for (const node of server.flow.nodes) {
    if (
      !["if", "conditional", "logical"].includes(node.kind) ||
      reader.isHelper(node) ||
      done.some((one) => contains(one, node))
    )
      continue;
    const [left, right] = node.children;
    const holds = truth(node.kind === "logical" ? left : child(node, "test"));
    const arm = child(node, holds ? "consequence" : "else");
    if (node.kind === "logical" && left && right) {
      const isNeutral = (side: boolean | undefined): boolean => side === (node.operator === "and");
      const isCondition =
        [node, ...ancestorsOf(node)].find(
          ({ kind, role }) => role === "test" || !["logical", "wrap", "not"].includes(kind),
        )?.role === "test";
      const kept = isNeutral(holds)
        ? right
        : holds !== undefined || (isCondition && isNeutral(truth(right)))
          ? left
          : undefined;
      if (!kept) continue;
      keepOnly(editor, node, kept);
    } else if (holds === undefined || atomsOf(child(node, "test") ?? node).some(({ kind }) => kind === "assign"))
      continue;
    else if (node.kind === "conditional" && arm) {
      const spread = outermost(node).parent;
      if (spread?.kind === "spread" && arm.kind === "object" && arm.children.length === 0) editor.remove(spread);
      else keepOnly(editor, node, arm);
    } else {
      const after =
        node.role === "statement" && alwaysLeaves(arm)
          ? statementsOf(node.parent).filter(({ start, kind }) => start >= node.end && kind !== "function")
          : [];
      for (const statement of after) editor.remove(statement);
      done.push(...after);
      editor.replaceByArm(node, arm);
    }
    done.push(node);
  }
  return done.length > 0;
}

/** Puts a part of an expression in the place of the whole, without the parentheses that are then needless. */
function keepOnly(editor: Rewrite["editor"], whole: Node, part: Node): void {
  const wrapper =
    whole.parent?.kind === "wrap" && whole.parent.children.length === 1 && whole.parent.operator !== "await"
      ? whole.parent
      : undefined;
  const isTight =
    ["name", "member", "call", "literal"].includes(part.kind) ||
    (part.kind === "object" && outermost(whole).role !== "body");
  const outer = wrapper && isTight ? wrapper : whole;
  const inner = whole.role === "test" && part.kind === "wrap" && part.operator !== "await" ? unwrap(part) : part;
  editor.replace({ ...outer, end: inner.start }, "");
  editor.replace({ ...outer, start: inner.end }, "");
}

/** A case that others fall into loses only its label. */
function removeCase({ editor, server }: Rewrite, site: Node): void {
  const cases = childrenAs(site.parent, "case");
  const isKept = (one: Node): boolean =>
    !server.branches.some((branch) => branch.site === one && isLegacyMethod(branch.method));
  const before = cases.slice(0, cases.indexOf(site));
  const sharing = site.operator === "falls-through" ? before.slice(before.findLastIndex(alwaysLeaves) + 1) : [];
  const [first] = statementsOf(site);
  if (!first || !sharing.some(isKept)) return editor.remove(site);
  const start = site.start - marginOf(site).length - 1;
  editor.replace({ ...site, start, end: site.source.text.indexOf(":", child(site, "label")?.end) + 1 }, "");
}

/** One alternative of `case "a" | "b":`. */
function labelWithBar(label: Node): Node {
  const labels = childrenAs(label.parent, "label");
  const [previous, next] = [labels[labels.indexOf(label) - 1], labels[labels.indexOf(label) + 1]];
  return next ? { ...label, end: next.start } : { ...label, start: previous?.end ?? label.start };
}

function statementOfDecorator(decorator: Node): Node {
  return { ...decorator, start: decorator.start - "@".length };
}

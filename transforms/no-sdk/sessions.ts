import { Refused } from "../../src/core/refusal.ts";
import {
  ancestorsOf,
  atomsOf,
  child,
  childrenAs,
  contains,
  enclosing,
  headOf,
  isStatement,
  isTopLevel,
  type Node,
  nodesIn,
  ownerOf,
  statementOf,
  statementsOf,
  textOf,
} from "../../src/no-sdk/code/tree.ts";
import { isInLog } from "../../src/no-sdk/model/effects.ts";
import type { Slot } from "../../src/no-sdk/model/handshake.ts";
import type { SessionUse } from "../../src/no-sdk/server/session-uses.ts";
import { fromMeta } from "./client.ts";
import { importBeside } from "./imports.ts";
import { LINE_WIDTH, lineStartOf, marginOf, startsLine } from "./layout.ts";
import { type Rewrite, untraced } from "./rewrite.ts";

/** Lets a modern request past each place that wants a session, and gives it the client's details from `_meta`. */
export function bypassSessions(rewrite: Rewrite, hasOneClient: boolean): void {
  const { server } = rewrite;
  const adopted = hasOneClient ? adoptClient(rewrite) : new Set<Slot>();
  const narrowed = new Set<Node>();
  for (const use of server.uses) {
    const slots = nodesIn(use.node).flatMap((node) => server.tests.slotAt(node) ?? []);
    if (slots.length > 0 && slots.every((slot) => adopted.has(slot))) continue;
    bypass(rewrite, use);
    if (use.kind === "test" && !use.isOptional) for (const read of narrowedBy(use.node, rewrite)) narrowed.add(read);
  }
  for (const read of narrowed) {
    const cast = rewrite.dialect.castToString(read);
    const isShorthand = read.parent?.kind === "entry" && read.parent.start === read.start;
    if (cast)
      rewrite.editor.wrap(
        read,
        isShorthand ? `${read.name}: ` : read.role === "left" ? "(" : "",
        read.role === "left" ? `${cast})` : cast,
      );
  }
}

/** The later uses of a session id whose type a test such as `if (!id) return` made `string`, and no longer will. */
function narrowedBy(test: Node, { server }: Rewrite): Node[] {
  const subjects = atomsOf(test).map((atom) => {
    const left = atom.kind === "compare" && atom.operator !== "in" ? child(atom, "left") : atom;
    return left?.operator === "typeof" ? left.children[0] : left;
  });
  const needsString = ({ role, parent }: Node): boolean =>
    role === "argument" || role === "key" || parent?.kind === "entry" || (role === "left" && parent?.operator === "in");
  return subjects
    .filter(server.tests.ids.isId)
    .flatMap((subject) => subject?.variable?.reads ?? [])
    .filter((read) => read.start >= test.end && needsString(read) && !isInLog(read, server.flow));
}

function bypass(rewrite: Rewrite, use: SessionUse): void {
  const { editor, dialect, server } = rewrite;
  const { node } = use;
  switch (use.kind) {
    case "blocked":
      throw new Refused(use.reason, headOf(node), use.detail);
    case "test": {
      if (use.isOptional && rewrite.metaAtHand(node) === undefined) return;
      const joint = use.holds ? "or" : "and";
      const start = use.holds
        ? `${rewrite.isModern(node)} ${dialect.or} `
        : `${dialect.not}${rewrite.isModern(node)} ${dialect.and} `;
      const isLooser =
        node.kind === "conditional" ||
        (node.kind === "logical" && node.operator !== joint) ||
        textOf(node).includes("??");
      const isInside =
        node.role !== "test" &&
        node.parent?.operator !== joint &&
        !["assign", "wrap", "return"].includes(node.parent?.kind ?? "");
      return editor.wrap(
        node,
        `${isInside ? "(" : ""}${start}${isLooser ? "(" : ""}`,
        `${isLooser ? ")" : ""}${isInside ? ")" : ""}`,
      );
    }
    case "absent":
      return choose(rewrite, node, dialect.nothing);
    case "slot":
      return choose(rewrite, node, fromMeta(rewrite, use.slot.value, node));
    case "lookup": {
      const { ids } = server.tests;
      const stores = ids.stores.filter(({ writes }) =>
        writes.some((write) =>
          server.flow
            .valuesOf(server.flow.accessOf(write)?.value)
            .some((value) => server.flow.valuesOf(node).includes(value)),
        ),
      );
      const store = nodesIn(node).map(ids.storeAt).find(Boolean) ?? stores[0];
      const write = store?.writes.find((one) => server.handshake.has(one));
      const record = write && server.flow.accessOf(write)?.value;
      if (!store || !record)
        throw new Refused("session-state", headOf(node), "What this finds for a session is not made at the handshake.");
      return choose(
        rewrite,
        node,
        dialect.typedLike(fromMeta(rewrite, record, node), store.value.origin, node, (name) =>
          importBeside(rewrite, name, node),
        ),
      );
    }
    case "skip": {
      if (isStatement(node)) return editor.guard(node, `${dialect.not}${rewrite.isModern(node)}`);
      if (node.parent?.children.length === 1) return choose(rewrite, node.parent, "{}");
      const [before, after] = dialect.conditional(rewrite.isModern(node), "{}", dialect.object(["\0"])).split("\0");
      return editor.wrap(node, `${dialect.spread}(${before}`, `${after})`);
    }
  }
}

/** Makes an expression give `modern` for a modern request. */
function choose(rewrite: Rewrite, node: Node, modern: string): void {
  const { editor, dialect } = rewrite;
  const test = rewrite.isModern(node);
  if (dialect.isIndented && enclosing(node, "template") && /["'{]/.test(test + modern)) {
    throw untraced(node, "This f-string reads the session. Put the value in a variable first.");
  }
  const { parent, role } = node;
  const statement = statementOf(node);
  const isWhole =
    role === "value" && (parent === statement || (parent?.kind === "assign" && parent.parent === statement));
  const oneLine = dialect.conditional(test, modern, textOf(node));
  const isLong = node.start - lineStartOf(node) + oneLine.length > LINE_WIDTH - 10;
  if (isWhole && isLong && dialect.isIndented && startsLine(statement)) {
    const head = statement.source.text.slice(statement.start, node.start);
    editor.wrap(statement, editor.format(`if ${test}:\n\t${head}${modern}\nelse:\n\t`, statement));
    return editor.indentRest(statement);
  }
  const [before = "", after = ""] = dialect.conditional(test, modern, "\0").split("\0");
  const isShorthand = parent?.kind === "entry" && parent.start === node.start;
  if (isWhole && isLong && !dialect.isIndented)
    return editor.wrap(node, editor.format(`${test}\n\t? ${modern}\n\t: `, node, marginOf(statement)));
  const isSafe = isWhole || role === "argument" || (role === "value" && parent?.kind === "entry");
  editor.wrap(
    node,
    `${isShorthand ? `${node.name}: ` : ""}${isSafe ? "" : "("}${before}`,
    `${after}${isSafe ? "" : ")"}`,
  );
}

/**
 * A process on stdio has one client, so what `initialize` stored about it can be stored again from each request,
 * and the code that reads it stays as it is. Returns the slots for which that is done.
 */
function adoptClient(rewrite: Rewrite): Set<Slot> {
  const { server, editor, dialect } = rewrite;
  const { tests, uses, live, handshake } = server;
  const subject = server.branches
    .flatMap(({ subjects }) => subjects)
    .filter((one) => live.has(one))
    .toSorted((a, b) => a.start - b.start)
    .find((one) =>
      server.branches.some(
        ({ method, subjects }) =>
          method.includes("/") &&
          !method.startsWith("notif") &&
          subjects.some((other) => ownerOf(other) === ownerOf(one)),
      ),
    );
  if (!subject) return new Set();
  const fn = ownerOf(subject);
  const reads = uses.flatMap(({ node }) => nodesIn(node)).filter((node) => tests.slotAt(node));
  const first =
    [subject, ...reads.filter((read) => ownerOf(read) === fn)].toSorted((a, b) => a.start - b.start)[0] ?? subject;
  const place = ancestorsOf(first).findLast(
    (node) => node.role === "statement" && ownerOf(node) === fn && rewrite.metaAtHand(node) !== undefined,
  );
  const isOwnCheck = (slot: Slot): boolean =>
    [...handshake].some(
      (node) =>
        !live.has(node) &&
        slot.isRead(node) &&
        ancestorsOf(node)
          .concat(node)
          .some(({ role }) => role === "test"),
    );
  const slots = [...new Set(reads.flatMap((read) => tests.slotAt(read) ?? []))].filter((slot) => {
    const { target } = slot;
    const isImported = target.kind === "name" && target.file !== subject.file;
    return (
      place &&
      slot.constant === undefined &&
      slot.write.operator === "=" &&
      !isImported &&
      rewrite.isVisible(target, place) &&
      !isOwnCheck(slot)
    );
  });
  if (!place || slots.length === 0) return new Set();

  const lines = slots
    .toSorted((a, b) => a.target.start - b.target.start)
    .map(({ target, value }) => `${textOf(target)} = ${fromMeta(rewrite, value, place)};`);
  const outer = slots
    .flatMap(({ target }) => target.variable ?? [])
    .filter((variable) => !contains(fn, variable.scope) && !variable.definitions.some((one) => ownerOf(one) === fn));
  const body = statementsOf(child(fn, "body"));
  const top = body.find((statement) => childrenAs(statement, "value")[0]?.kind !== "literal");
  if (dialect.isIndented && top)
    for (const variable of outer)
      editor.insertBefore(top, `${isTopLevel(variable, fn.source) ? "global" : "nonlocal"} ${variable.name}`);
  editor.insertBefore(place, dialect.ifStatement(rewrite.isModern(place), lines));
  return new Set(slots);
}

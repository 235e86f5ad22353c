import {
  ancestorsOf,
  contains,
  child,
  childrenAs,
  isStatement,
  type Node,
  outermost,
  ownerOf,
  statementOf,
  textOf,
  unwrap,
} from "../../src/no-sdk/code/tree.ts";
import { type Entry, entriesOfServer } from "../../src/no-sdk/server/entries.ts";
import { gateStatement } from "./gate.ts";
import { marginOf } from "./layout.ts";
import type { Rewrite } from "./rewrite.ts";

/** Gives a name to what the gate needs and the code has only in passing. Returns whether it changed anything. */
export function nameTheRequest(rewrite: Rewrite, entry: Entry): boolean {
  const { editor, dialect } = rewrite;
  const { origin, host, uses } = entry;
  const fn = ownerOf(origin);
  if (host && host.headers === undefined) return addRequestParameter(rewrite, fn);

  const body = child(fn, "body");
  const value = outermost(origin);
  const name = rewrite.freshName(fn, "message", "request", "rpcRequest");
  const isInline = unwrap(origin).kind === "call" && uses.some((use) => unwrap(use) === unwrap(origin));
  // `(line) => handle(JSON.parse(line))`
  if (body && body.kind !== "block" && !dialect.isIndented) {
    editor.wrap(body, editor.format("{\n\treturn ", body, marginOf(fn)), editor.format(";\n}", body, marginOf(fn)));
    return true;
  }
  if (isInline) {
    editor.insertBefore(statementOf(value), dialect.declare(name, textOf(value)));
    editor.replace(value, name);
    return true;
  }
  // `const { id, method } = JSON.parse(line)`
  const place = gateStatement(rewrite, entry);
  if (
    value.parent?.kind !== "assign" ||
    child(value.parent, "target")?.kind !== "pattern" ||
    !place ||
    rewrite.messageAtHand(place, true)
  )
    return false;
  editor.insertBefore(statementOf(value), dialect.declare(name, textOf(value)));
  editor.replace(value, name);
  return true;
}

/** FastAPI hands its request to a route that asks for it. */
function addRequestParameter(rewrite: Rewrite, fn: Node): boolean {
  const { editor } = rewrite;
  const [first] = childrenAs(fn, "parameter");
  const imported = fn.source.nodes.filter(
    ({ kind, value, name }) => kind === "specifier" && value === "fastapi" && name !== "*",
  );
  const last = imported.at(-1);
  const isTaken =
    fn.source.variables.some(({ name }) => name === "Request") && !imported.some(({ name }) => name === "Request");
  if (!first || !last || isTaken) return false;
  if (!imported.some(({ name }) => name === "Request")) editor.insertItem(last, "Request");
  const parameter = `${rewrite.freshName(fn, "httpRequest")}: Request`;
  const lastPlain = childrenAs(fn, "parameter").findLast((one) => !child(one, "default") && one.operator !== "rest");
  if (lastPlain) editor.insertItem(lastPlain, parameter);
  else editor.wrap(first, `${parameter}, `);
  return true;
}

/** Makes a lookup that comes before the body is read once more after it. Returns whether it changed anything. */
export function delayLookups(rewrite: Rewrite): boolean {
  const { server, editor, dialect } = rewrite;
  for (const { kind, node } of server.uses) {
    const statement = statementOf(node);
    const variable = node.role === "value" ? child(node.parent, "target")?.variable : undefined;
    if (kind !== "lookup" || variable?.definitions.length !== 1 || rewrite.metaAtHand(node) !== undefined) continue;
    const first = variable.reads.find((read) => server.live.has(read));
    const place =
      first &&
      ancestorsOf(first).findLast(
        (one) =>
          isStatement(one) &&
          one.start >= statement.end &&
          one.kind !== "block" &&
          rewrite.metaAtHand(one) !== undefined,
      );
    if (!place || !rewrite.isVisible(node, place)) continue;
    const moved = variable.reads.filter((read) => read.start >= place.start && contains(place.parent ?? place, read));
    if (variable.reads.some((read) => server.live.has(read) && !moved.includes(read))) continue;
    const isStillRead = moved.length < variable.reads.length;
    const name = isStillRead ? rewrite.freshName(ownerOf(node), "caller") : variable.name;
    if (!isStillRead) editor.remove(statement);
    for (const read of moved)
      editor.replace(
        read,
        read.parent?.kind === "entry" && read.parent.start === read.start && isStillRead
          ? `${variable.name}: ${name}`
          : name,
      );
    editor.insertBefore(place, dialect.declare(name, textOf(node)));
    return true;
  }
  return false;
}

/** Gives each lookup in the middle of an expression a statement of its own. Returns whether it changed anything. */
export function nameTheSession(rewrite: Rewrite): boolean {
  const { server, editor, dialect } = rewrite;
  const named = new Map<Node, Map<string, string>>();
  for (const { kind, node } of server.uses) {
    const statement = statementOf(node);
    const around = ancestorsOf(node).filter((above) => contains(statement, above));
    const isBuried = node.role === "object" || around.some((above) => above.kind === "template");
    const isSure = around.every(
      (above) =>
        !["conditional", "logical", "function", "loop"].includes(above.kind) && above.operator !== "comprehension",
    );
    const isWanted =
      kind === "lookup" ||
      (kind === "slot" &&
        dialect.isIndented &&
        around.some((above) => above.kind === "template") &&
        !hasOneClient(rewrite));
    if (!isWanted || !isBuried || !isSure || statement.role !== "statement") continue;
    const names = named.get(statement) ?? new Map<string, string>();
    named.set(statement, names);
    if (!names.has(textOf(node))) {
      const base = rewrite.freshName(ownerOf(node), kind === "lookup" ? "session" : "client", "caller");
      const name = names.size === 0 ? base : `${base}${names.size + 1}`;
      // A second `const` of one name in one block would not parse.
      const isRepeated =
        !dialect.isIndented &&
        [...named.keys()].some((other) => other !== statement && blockOf(other) === blockOf(statement));
      if (isRepeated) continue;
      names.set(textOf(node), name);
      editor.insertBefore(statement, dialect.declare(name, textOf(node)));
    }
    editor.replace(node, names.get(textOf(node)) ?? "");
  }
  return [...named.values()].some(({ size }) => size > 0);
}

/** The cases of a switch share one scope. */
function blockOf({ parent }: Node): Node | undefined {
  return parent?.kind === "case" ? parent.parent : parent;
}

/** A process on stdio serves one client. */
export function hasOneClient({ server, reader }: Rewrite): boolean {
  return entriesOfServer(server, reader).every(({ transport }) => transport === "stdio");
}

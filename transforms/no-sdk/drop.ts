import { Refused } from "../../src/core/refusal.ts";
import { SESSION_HEADER } from "../../src/spec/revision.ts";
import {
  ancestorsOf,
  calledName,
  child,
  childrenAs,
  contains,
  headOf,
  isStatement,
  isTarget,
  type Node,
  nodesIn,
  ownerOf,
  statementOf,
  statementsOf,
  textOf,
} from "../../src/no-sdk/code/tree.ts";
import type { Value } from "../../src/no-sdk/code/values.ts";
import { isInLog, isLog, isPure, quote } from "../../src/no-sdk/model/effects.ts";
import { INITIALIZE, isLegacyMethod } from "../../src/no-sdk/model/methods.ts";
import { type Server, verbsOf } from "../../src/no-sdk/server/server.ts";
import { World } from "../../src/no-sdk/model/world.ts";
import type { Draft } from "./draft.ts";
import { foldEras, foldSessionIds } from "./fold.ts";
import { marginOf } from "./layout.ts";
import type { Rewrite } from "./rewrite.ts";
import { countMentions, emptyNodes, signatureOf, sweep, sweepEmpty } from "./sweep.ts";

/** Each round removes something, so this is only a guard against a fault of ours. */
const MAX_ROUNDS = 40;

export function hasLegacyCode({ branches }: Server): boolean {
  return branches.some(({ method }) => method === INITIALIZE);
}

/** Turns a server for both eras into one for 2026-07-28 alone. */
export function dropLegacy(draft: Draft): void {
  const { flow, tests, branches } = draft.server;
  const mentions = countMentions(flow);
  const wasEmpty = new Set(emptyNodes(flow).map(signatureOf));
  const stores = new Set(tests.ids.stores.map(({ value }) => declarationOf(value)));
  const repeat = (...rounds: ((rewrite: Rewrite) => void)[]): void => {
    for (let count = 0; count < MAX_ROUNDS && rounds.some((round) => draft.edit(round)); count += 1);
  };
  const tidy = [(rewrite: Rewrite) => sweep(rewrite, mentions), (rewrite: Rewrite) => sweepEmpty(rewrite, wasEmpty)];

  draft.edit((rewrite) => {
    closeSessionRoutes(rewrite);
    requireModernRequests(rewrite);
  });
  repeat(foldEras);
  repeat(foldSessionIds, ...tidy, (rewrite) => removeUpkeep(rewrite, stores), removeSessionHeader);
  const [left] = storeUses(draft.server, stores);
  if (left) throw new Refused("session-leftover", headOf(left), `${quote(statementOf(left))} uses the sessions.`);
  const dropped = new Set(branches.map(({ method }) => method).filter(isLegacyMethod));
  draft.notes.push(`2025 clients are now refused. Tests that send ${[...dropped].join(", ")} need to go too.`);
}

/** Names a store by its file and by what holds it, which outlast edits. */
function declarationOf({ origin, key }: Value): string {
  // `request.app.state.sessions`
  if (key !== undefined) return `.${key}`;
  const holder = ancestorsOf(origin).find(({ kind }) => kind === "assign" || kind === "field");
  return `${origin.file} ${child(holder, "target")?.name ?? holder?.name}`;
}

function storeUses({ flow }: Server, stores: ReadonlySet<string>): Node[] {
  const isStore = (node: Node): boolean =>
    flow
      .valuesOf(node)
      .some((value) => !["class", "name"].includes(value.origin.kind) && stores.has(declarationOf(value)));
  return flow.nodes.filter(
    (node) =>
      (node.kind === "name" || node.kind === "member") &&
      !isTarget(node) &&
      node.parent?.operator !== "global" &&
      isStore(node),
  );
}

/** The gates stop letting 2025 clients pass. */
function requireModernRequests(rewrite: Rewrite): void {
  const { server, editor, reader, dialect } = rewrite;
  for (const call of server.live) {
    const [link] = server.flow.calls.from(call);
    const kind = ["", "Http"].find((one) => link?.callee.name === dialect.name(`check${one}Request`));
    const callee = child(call, "callee");
    if (link && callee && kind !== undefined && reader.isHelper(link.callee) && !reader.isHelper(call))
      editor.replace(callee, rewrite.helper(`checkModern${kind}Request`, call));
  }
}

/** The routes, and the arms of a shared route, that serve a session to GET or DELETE. */
function sessionRoutesOf(server: Rewrite["server"]): Node[] {
  const { flow, tests } = server;
  const post = new World(server, { isPost: true });
  const any = new World(server, {});
  const posted = post.reach(server.roots);
  const usesSession = (region: Node): boolean =>
    [...any.reach([region])].some(
      (node) =>
        tests.ids.reads.includes(node) || tests.ids.storeAt(node) || (node.kind === "name" && tests.ids.isId(node)),
    );
  const routes = flow.nodes.filter((node) => {
    const verbs =
      node.kind === "function" &&
      flow.calls.to(node).length === 0 &&
      !posted.has(child(node, "body") ?? node) &&
      usesSession(node)
        ? verbsOf(node, flow)
        : [];
    return verbs.length > 0 && verbs.every((verb) => verb === "GET" || verb === "DELETE");
  });
  const arms = flow.nodes.filter((node) => {
    const label =
      node.kind === "case"
        ? child(node, "label")
        : node.role === "consequence" && node.parent?.kind === "if"
          ? child(node.parent, "test")
          : undefined;
    const namesVerb = label && nodesIn(label).some(({ value }) => value === "GET" || value === "DELETE");
    return (
      namesVerb &&
      (node.kind === "case" || post.truth(label) === false) &&
      !routes.some((route) => contains(route, node)) &&
      usesSession(node)
    );
  });
  return [...routes, ...arms];
}

/** GET opened a session's stream and DELETE ended a session. Both now answer 405. */
function closeSessionRoutes(rewrite: Rewrite): void {
  const { server, editor, reader, dialect } = rewrite;
  const { flow } = server;
  for (const region of sessionRoutesOf(server)) {
    const host = reader.hostAt(region, flow);
    const isRoute = region.kind === "function";
    // These frameworks answer 405 for a path that has routes, but none for the verb.
    if (isRoute && dialect.isIndented && child(region, "decorator")) {
      editor.remove(region);
      continue;
    }
    const body = isRoute ? child(region, "body") : region;
    const statements = statementsOf(body);
    if (!host || !body)
      throw new Refused(
        "session-leftover",
        headOf(region),
        "This route serves sessions, and how it answers could not be told.",
      );
    const lines = dialect.notAllowed(host, editor.styleAt(region).quote, (name) => rewrite.helper(name, region));
    const code = (isRoute && lines.at(-1) === "return;" ? lines.slice(0, -1) : lines).join("\n");
    const first = statements[0] ?? body;
    if (body.kind === "block" || body.kind === "case")
      editor.replace({ ...first, end: statements.at(-1)?.end ?? first.end }, editor.format(code, first));
    else
      editor.replace(
        body,
        editor.format(`{\n${code.replaceAll(/^/gm, "\t")}\n}`, body, marginOf(region.parent ?? region)),
      );
  }
}

/** Expiry and clean-up, which have nothing left to work on. */
function removeUpkeep({ server, editor }: Rewrite, stores: ReadonlySet<string>): void {
  const { flow } = server;
  const uses = storeUses(server, stores);
  const isOnStore = (node: Node): boolean => uses.some((use) => child(child(node, "callee") ?? node, "object") === use);
  const isUpkeep = (statement: Node): boolean =>
    nodesIn(statement).every((node) => {
      if (node.kind === "return" || node.kind === "throw") return false;
      if (node.kind === "assign")
        return (
          Boolean(child(node, "target")?.variable?.reads.every((read) => contains(statement, read))) ||
          isOnStore(child(node, "target") ?? node)
        );
      return (
        node.kind !== "call" ||
        isOnStore(node) ||
        isPure(node, flow) ||
        isLog(node, flow) ||
        calledName(node) === "sleep"
      );
    });
  for (const use of uses) {
    const around = ancestorsOf(use).filter(
      (node) => isStatement(node) && node.kind !== "block" && ownerOf(node) === ownerOf(use),
    );
    const statement = around.findLast(isUpkeep);
    if (statement) editor.remove(statement);
    // `expired = [id for id in sessions if ...]`, and the loop that deletes them.
    const list = child(child(around[0], "value"), "target")?.variable;
    const loops = list?.reads.map(statementOf) ?? [];
    if (!statement && around[0] && loops.length > 0 && loops.every((loop) => loop.kind === "loop" && isUpkeep(loop)))
      for (const one of [around[0], ...loops]) editor.remove(one);
  }
}

/** What is left of the header: logs of the id, reads that are only passed along, and its place in CORS lists. */
function removeSessionHeader({ server, editor, dialect, reader }: Rewrite): void {
  const { flow, tests } = server;
  const logs = flow.nodes.filter((node) => tests.ids.isId(node) && isInLog(node, flow)).map(statementOf);
  for (const statement of logs) if (statement.kind === "statement") editor.remove(statement);
  if (logs.some(({ kind }) => kind === "statement")) return;
  const sends = tests.ids.sends.filter(
    ({ kind, parent }) => kind !== "entry" && (kind === "member" || parent?.kind === "statement"),
  );
  for (const send of sends) editor.remove(statementOf(send));
  if (sends.length > 0) return;
  for (const read of tests.ids.reads)
    if (read.kind === "member" || read.kind === "call") editor.replace(read, dialect.nothing);
  if (tests.ids.reads.length > 0) return;

  for (const node of flow.nodes) {
    const names =
      node.kind === "literal" && typeof node.value === "string" && !reader.isHelper(node)
        ? node.value.split(/,\s*/)
        : [];
    const kept = names.filter((name) => name.toLowerCase() !== SESSION_HEADER);
    const holder =
      node.parent?.kind === "array" && node.parent.children.length === 1 ? node.parent.parent : node.parent;
    if (kept.length === names.length || !holder) continue;
    if (kept.length > 0)
      editor.replace(node, textOf(node).replace(new RegExp(`${SESSION_HEADER},\\s*|,\\s*${SESSION_HEADER}`, "i"), ""));
    else if (holder.kind === "array") editor.remove(node);
    else if (holder.kind === "entry" && /expose/i.test(holder.name ?? "")) editor.remove(holder);
    else if (
      /expose-headers/i.test(
        String(childrenAs(holder, "argument")[0]?.value ?? child(child(holder, "target"), "key")?.value),
      )
    )
      editor.remove(statementOf(holder));
  }
}

import type { Analysis } from "../model/analysis.ts";
import { kindOfCall } from "../model/effects/call-kinds.ts";
import type { Entry } from "../model/entries.ts";
import { meaningOf } from "../model/meaning.ts";
import { CALL, handshakePath, modernOracle, sessionPath } from "../model/request-kinds.ts";
import { type Assumptions, type Known, type Oracle, RequestPath } from "../model/request-path.ts";
import { codeRunBy, Handovers } from "../model/route.ts";
import { handlerFunctions, headerSends, isHeaderRead } from "../model/session-code.ts";
import { SessionValues } from "../model/session-values.ts";
import { isCall } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { localSourcesOf } from "../program/reach.ts";
import { type FunctionNode, isFunctionNode, outermost, walk } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { choiceAt } from "./plumbing.ts";

/** Some code before a server, with the paths that a modern request and the requests of a 2025 client take through it. */
export class Comparison {
  readonly program: Program;
  readonly entry: Entry;
  readonly sessions: SessionValues;
  readonly handovers: Handovers;
  readonly functions: ReadonlySet<FunctionNode>;
  readonly behind: ReadonlySet<FunctionNode>;
  readonly modern: RequestPath;
  readonly legacy: ReadonlyMap<"handshake" | "session" | "initialized", RequestPath>;
  readonly #roots: readonly FunctionNode[];
  readonly #assumed: Assumptions & { readonly oracle: Oracle };
  readonly #met = new Map<FunctionNode, ts.Node[]>();

  /** `isInitialize` says whether the rewrite has a modern request pass the tests for a handshake. */
  constructor(analysis: Analysis, entry: Entry, roots: Iterable<FunctionNode>, isInitialize: boolean) {
    const { program, model } = analysis;
    this.program = program;
    this.entry = entry;
    this.#roots = [...roots];
    this.sessions = new SessionValues(program, entry);
    this.handovers = new Handovers(
      program,
      model.entries.flatMap(({ handles }) => handles),
    );
    this.behind = handlerFunctions(program);
    this.functions = codeRunBy(program, this.#roots, this.behind);
    this.#assumed = {
      isInitialize,
      isModern: true,
      oracle: modernOracle(program, this.sessions),
    };
    this.modern = new RequestPath(program, this.#assumed);
    const hasId = entry.hasSessions || headerSends(analysis).length > 0;
    this.legacy = new Map([
      ["handshake", handshakePath(program, this.sessions)],
      ["session", sessionPath(program, this.sessions, { hasId })],
      ["initialized", sessionPath(program, this.sessions, { hasId, method: "notifications/initialized" })],
    ]);
  }

  /** The modern path that parts from a 2025 path wherever it may, as at `if (!id && isOpen(req)) return next()`. */
  modernAgainst(legacy: RequestPath): RequestPath {
    // A check that the handshake met stood before every call of a tool.
    const isHandshake = legacy === this.legacy.get("handshake");
    const oracle = isHandshake ? modernOracle(this.program, this.sessions, CALL) : this.#assumed.oracle;
    const open = new RequestPath(this.program, { ...this.#assumed, oracle });
    const partingAt = (node: ts.Expression): Known => {
      const { parent } = outermost(node);
      const taken = ts.isIfStatement(parent) && open.truthOf(node) === undefined ? legacy.truthOf(node) : undefined;
      if (taken === undefined || !ts.isIfStatement(parent)) return undefined;
      const [own, other] = taken
        ? [parent.thenStatement, parent.elseStatement]
        : [parent.elseStatement, parent.thenStatement];
      const leadsOn = (branch: ts.Node | undefined): boolean => this.handovers.areIn(branch, this.modern);
      return leadsOn(other) || (!this.modern.exits(other) && !leadsOn(own)) ? !taken : undefined;
    };
    const valueOf: Oracle["valueOf"] = (node, path) => oracle.valueOf(node, path) ?? partingAt(node);
    return new RequestPath(this.program, { ...this.#assumed, oracle: { ...oracle, valueOf } });
  }

  /** The statements and calls that every modern request runs before it is handed on, in the route that holds a node. */
  metBeside(node: ts.Node): readonly ts.Node[] {
    const holds = (root: FunctionNode): boolean =>
      !!ts.findAncestor(
        node,
        (outer) => isFunctionNode(outer) && codeRunBy(this.program, [root], this.behind).has(outer),
      );
    const root = this.#roots.find((one) => this.program.callersOf(one).length === 0 && holds(one));
    if (root && !this.#met.has(root)) this.#met.set(root, this.#collectMet(root.body, []));
    return (root && this.#met.get(root)) ?? [];
  }

  /** Whether every modern request runs the same code. */
  hasTwin(node: ts.Node): boolean {
    const meaning = meaningOf(this.program, node);
    return this.metBeside(node).some((met) => met.kind === node.kind && meaningOf(this.program, met) === meaning);
  }

  #collectMet(node: ts.Node, met: ts.Node[]): ts.Node[] {
    const leadsOn = (part: ts.Node): boolean => this.handovers.areIn(part, this.modern);
    if (this.modern.isDead(node) || met.includes(node)) return met;
    met.push(node);
    const choice = choiceAt(node);
    const isCertain = (child: ts.Node): boolean => {
      if (choice?.branches.includes(child)) return this.modern.valueOf(choice.test) !== undefined || leadsOn(child);
      const mayNotRun = isFunctionNode(child) || ts.isCaseOrDefaultClause(child) || ts.isCatchClause(child);
      return mayNotRun || ts.isTryStatement(node) || ts.isIterationStatement(node, false) ? leadsOn(child) : true;
    };
    // Nothing after a statement that may hand the request on is certain.
    ts.forEachChild(node, (child) => {
      if (isCertain(child)) this.#collectMet(child, met);
      return ts.isStatement(child) && !ts.isIfStatement(node) && leadsOn(child);
    });
    for (const callee of isCall(node) ? this.program.calleesOf(node).filter(leadsOn) : [])
      this.#collectMet(callee.body, met);
    return met;
  }

  /** Whether a value follows from the session's id, or from what is found by it, in a way that no path knows. */
  asksAboutSession(root: ts.Node, seen = new Set<ts.Node>()): boolean {
    const { program, modern, sessions } = this;
    let isFound = false;
    walk(root, (part) => {
      if (isFound || isFunctionNode(part) || !ts.isExpression(part) || modern.isDead(part))
        return !ts.isExpression(part) && !isFound;
      // The project's functions are compared themselves. `id ?? other` is `other`.
      const isFallback = ts.isBinaryExpression(part.parent) && choiceAt(part.parent)?.test === part;
      if (
        (isCall(part) && kindOfCall(program, part) === "own") ||
        sessions.isTransport(part) ||
        (isFallback && modern.isMissing(part))
      )
        return false;
      isFound =
        isHeaderRead(program, part) ||
        modern.isMissing(part) ||
        program.sdkValuesOf(part, "session-header").length > 0 ||
        (sessions.isId(part) && !ts.isIdentifier(part)) ||
        localSourcesOf(part).some((source) => !seen.has(source) && this.asksAboutSession(source, seen.add(source)));
      return !isFound;
    });
    return isFound;
  }

  /** Whether a function is written into a call of a logging library, which only prints what it returns. */
  isLogged(callback: FunctionNode): boolean {
    const taker = ts.findAncestor(callback, isCall);
    return taker !== undefined && kindOfCall(this.program, taker) === "log";
  }
}

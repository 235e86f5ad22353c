import { type Proof, proved } from "../../analysis/proof.ts";
import { doubt, type Refusal, refuse } from "../../core/refusal.ts";
import { kindOfCall } from "../model/effects/call-kinds.ts";
import { isOnlyLogged, isPutAway } from "../model/effects/uses.ts";
import { meaningOf } from "../model/meaning.ts";
import { optionOf } from "../model/options.ts";
import { testOfEachMessage } from "../model/request-kinds.ts";
import type { RequestPath } from "../model/request-path.ts";
import { isCall } from "../program/call-graph.ts";
import { soleValueOf } from "../program/definitions.ts";
import { callTaking } from "../program/reach.ts";
import { bindingOf } from "../program/scopes.ts";
import {
  contains,
  enclosingFunction,
  enclosingStatement,
  type FunctionNode,
  isFunctionNode,
  outermost,
  ownDescendants,
  returnedExpressions,
  spanOf,
  unwrap,
  walk,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Comparison } from "./comparison.ts";
import { guardAround, type Guards } from "./copied-guards.ts";
import { endsOwnSession } from "./ended-sessions.ts";
import { isLostField } from "./lost-fields.ts";
import { choiceAt, firstOf, type Plumbing } from "./plumbing.ts";
import { leavesSomeUnserved, plumbingWhenSkipped } from "./skippable.ts";

/** All that a 2025 call runs and a modern request would not is session plumbing, or is among `guards`. */
export type SkipProof = Proof<"only plumbing is skipped", Guards & { readonly waived: ts.Node | undefined }>;

const DETAILS = {
  session: "Only requests in a 2025 session run this, so no 2026-07-28 request would.",
  handshake: "Only the 2025 handshake runs this, and 2026-07-28 clients send none.",
  initialized: "Only `notifications/initialized` runs this, and 2026-07-28 clients never send it.",
};

/** `isWaived` says whether the maintainer has accepted a refusal. Such code is skipped, and must stay for 2025 clients. */
export function proveSkippedCode(
  comparison: Comparison,
  isWaived?: (refusal: Refusal) => boolean,
): SkipProof | Refusal {
  const statements: ts.Statement[] = [];
  const settled: ts.Node[] = [];
  let place: ts.Statement | undefined;
  for (const [kind, legacy] of comparison.legacy) {
    const plumbing = plumbingWhenSkipped(comparison, legacy, settled);
    for (let stray; (stray = strayOf(comparison, legacy, plumbing, kind === "handshake"));) {
      const isJudged = settled.some((one) => contains(one, stray as ts.Node));
      const refusal = (isWaived && !isJudged ? doubt : refuse)("session-guard", spanOf(stray), DETAILS[kind]);
      const guard = kind === "session" ? guardAround(comparison, legacy, stray) : undefined;
      if (isJudged) return refusal;
      if (isWaived?.(refusal)) settled.push(enclosingStatement(stray) ?? stray);
      else if (guard && (place ?? guard.place) === guard.place) {
        place = guard.place;
        statements.push(...guard.statements.filter((one) => !statements.includes(one)));
        settled.push(...guard.statements);
      } else return refusal;
    }
  }
  return proved({ statements, place, waived: settled.find((one) => !statements.includes(one as ts.Statement)) });
}

/** The first thing that a kind of 2025 request does, that a modern one may not do, and that is no plumbing. */
function strayOf(
  comparison: Comparison,
  legacy: RequestPath,
  plumbing: Plumbing,
  isHandshake: boolean,
): ts.Node | undefined {
  const { program, entry, functions } = comparison;
  const options = isHandshake && ts.isNewExpression(entry.node) ? entry.node.arguments?.[0] : undefined;
  const generator = optionOf(program, options, "sessionIdGenerator");
  const hooks = [generator ?? [], optionOf(program, options, "onsessioninitialized") ?? []].flat();
  const strayInHook = (hook: ts.Node): ts.Node | undefined => {
    const branches = ts.isConditionalExpression(hook) ? [hook.whenTrue, hook.whenFalse] : [hook];
    // One who is given no id has no session.
    const picksCallers = (result: ts.Node): boolean =>
      ts.isConditionalExpression(result) && plumbing.harmless.tellsOfCaller(result.condition);
    const results = hook === generator ? program.functionsOf(hook).flatMap(returnedExpressions) : [];
    return results.map(unwrap).find(picksCallers) ?? firstOf(branches, (one) => plumbing.strayInCallback(one));
  };
  const worst = comparison.modernAgainst(legacy);
  const running = [...functions].filter((owner) => !legacy.isDead(owner) && !worst.isDead(owner));
  return (
    firstOf(entry.hasSessions ? hooks : [], strayInHook) ??
    firstOf(running, (owner) => new Search(comparison, legacy, worst, plumbing).in(owner))
  );
}

/** Compares what two kinds of request do in the functions that both run. */
class Search {
  readonly #comparison: Comparison;
  readonly #legacy: RequestPath;
  readonly #modern: RequestPath;
  readonly #plumbing: Plumbing;

  constructor(comparison: Comparison, legacy: RequestPath, modern: RequestPath, plumbing: Plumbing) {
    this.#comparison = comparison;
    this.#legacy = legacy;
    this.#modern = modern;
    this.#plumbing = plumbing;
  }

  in(owner: FunctionNode): ts.Node | undefined {
    let stray: ts.Node | undefined;
    walk(owner.body, (node) => {
      if (stray || isFunctionNode(node) || ts.isTypeNode(node) || this.#legacy.isDead(node)) return false;
      // `session?.check(req)` is not made without a session.
      const isSkipped = this.#modern.isDead(node) || (isCall(node) && this.#modern.isMissing(node.expression));
      stray = isSkipped
        ? (this.#plumbing.strayIn(node) ?? this.#lostValue(node))
        : (this.#weakenedTest(node) ?? this.#escapedAnswer(node) ?? (this.#losesSession(node) ? node : undefined));
      return !isSkipped;
    });
    return stray ?? this.#changedResult(owner);
  }

  #losesSession(node: ts.Node): boolean {
    const comparison = this.#comparison;
    return endsOwnSession(comparison, this.#legacy, node) || isLostField(comparison, this.#legacy, this.#modern, node);
  }

  /** `id ? req.get("x-role") : "admin"`: the code after it runs for both, with another value. */
  #lostValue(node: ts.Node): ts.Node | undefined {
    if (!ts.isExpression(node) || ts.isStatement(node.parent)) return undefined;
    const { program, handovers } = this.#comparison;
    let whole = outermost(node);
    while (choiceAt(whole.parent) && ts.isExpression(whole.parent)) whole = outermost(whole.parent);
    const isUnused = ts.isExpressionStatement(whole.parent) || handovers.areIn(whole) || isOnlyLogged(program, whole);
    const isTest = choiceAt(whole.parent)?.test === whole || ts.isPrefixUnaryExpression(whole.parent);
    // Nothing is a value too, for a library: `next(undefined)` lets the request in.
    const isForLibrary = isCall(whole.parent) && program.calleesOf(whole.parent).length === 0;
    const isNothing = !isForLibrary && this.#modern.truthOf(whole) === false;
    return isUnused || isTest || this.#isOfSession(node) || isNothing ? undefined : node;
  }

  /** `req.isNew = !id` or `id ? () => check(req) : pass`: the eras differ in a value that no path follows any further. */
  #escapedAnswer(node: ts.Node): ts.Node | undefined {
    const { program } = this.#comparison;
    const choosesCode =
      ts.isConditionalExpression(node) && [node.whenTrue, node.whenFalse].some((one) => isFunctionNode(unwrap(one)));
    const answer = choosesCode ? node.condition : ts.isExpression(node) && isPutAway(program, node) && node;
    if (!answer) return undefined;
    const [before, now] = [this.#legacy, this.#modern].map((path) =>
      choosesCode ? path.truthOf(answer) : path.valueOf(answer),
    );
    const differs = before !== now && [before, now].some((value) => typeof value === "boolean");
    return differs && !isOnlyLogged(program, node) ? node : undefined;
  }

  /** What a session holds, its handshake computed. A modern request computes that anew. */
  #isOfSession(node: ts.Expression): boolean {
    const { sessions } = this.#plumbing;
    return this.#legacy.valueOf(node) !== undefined || sessions.isAny(node) || sessions.isField(node);
  }

  /** `if (isBanned(req) || (isStranger(req) && id))` is tested for both, but asks less of one. */
  #weakenedTest(node: ts.Node): ts.Node | undefined {
    const { test, branches = [] } = (!ts.isBinaryExpression(node) && choiceAt(node)) || {};
    if (!test) return undefined;
    const [asked, askedNow] = [this.#residue(this.#legacy, test), this.#residue(this.#modern, test)];
    if (typeof asked === "boolean" || asked === askedNow) return undefined;
    // The branch that a modern request never takes is judged as skipped code, where a silent exit would pass.
    if (typeof askedNow === "boolean") return ts.isIfStatement(node) && this.#leavesSilently(node) ? test : undefined;
    const decides = (branch: ts.Node): boolean =>
      !this.#plumbing.covers(branch) || this.#comparison.handovers.areIn(branch) || this.#legacy.exits(branch);
    return branches.some(decides) ? test : undefined;
  }

  #leavesSilently(choice: ts.IfStatement): boolean {
    const skipped = this.#modern.isDead(choice.thenStatement) ? choice.thenStatement : choice.elseStatement;
    const isSilent =
      !skipped || ownDescendants(skipped, isCall).every((call) => kindOfCall(this.#comparison.program, call) === "log");
    return isSilent && leavesSomeUnserved(this.#comparison.handovers, this.#legacy, choice);
  }

  /** What is left of a test on a path: its answer, or a text that stands for the questions that are open. */
  #residue(path: RequestPath, start: ts.Expression, depth = 0): boolean | string {
    const node = unwrap(start);
    const rest = (part: ts.Expression): boolean | string => this.#residue(path, part, depth + 1);
    const truth = path.truthOf(node);
    if (truth !== undefined) return truth;
    if (ts.isPrefixUnaryExpression(node) && node.operator === ts.SyntaxKind.ExclamationToken)
      return `!${rest(node.operand)}`;
    if (ts.isConditionalExpression(node) && typeof rest(node.condition) === "boolean")
      return rest(rest(node.condition) ? node.whenTrue : node.whenFalse);
    if (ts.isBinaryExpression(node) && /^(&&|\|\|)$/.test(node.operatorToken.getText())) {
      const open = [rest(node.left), rest(node.right)].filter((part) => typeof part === "string");
      return open.length === 1 ? (open[0] ?? "") : `(${open.join(node.operatorToken.getText())})`;
    }
    const binding = depth < 16 ? bindingOf(node) : undefined;
    const value = binding && enclosingFunction(binding.declaration) && soleValueOf(binding);
    if (value && !this.#plumbing.sessions.isAny(node)) return rest(value);
    // An open question about the session has other answers without one.
    const side = path === this.#modern && this.#comparison.asksAboutSession(node) ? "without a session " : "";
    return `${side}${meaningOf(this.#comparison.program, node)}`;
  }

  /** A function that answers the two differently must decide its callers' tests, so that their branches are compared. */
  #changedResult(owner: FunctionNode): ts.Node | undefined {
    const { program, handovers } = this.#comparison;
    const [legacy, modern] = [this.#legacy, this.#modern];
    const taker = callTaking(owner);
    const isOfEach = taker !== undefined && testOfEachMessage(taker).length === 1;
    const callers = isOfEach ? [taker] : program.callersOf(owner).filter((call) => !contains(owner, call));
    // As the `keyGenerator` of a rate limit, it tells a library what to do.
    const isForLibrary = callers.length === 0 && !this.#comparison.isLogged(owner);
    const matters = (result: ts.Expression): boolean =>
      isForLibrary
        ? !taker || legacy.valueOf(result) !== undefined
        : !this.#isOfSession(result) || typeof legacy.valueOf(result) === "boolean";
    const differs = (result: ts.Expression): boolean =>
      !legacy.isDead(result) &&
      (modern.isDead(result) || this.#residue(legacy, result) !== this.#residue(modern, result));
    const result = handovers.areIn(owner) ? undefined : returnedExpressions(owner).filter(differs).find(matters);
    const isHeeded = (call: ts.Node): boolean =>
      ts.isExpression(call) &&
      !modern.isDead(call) &&
      modern.valueOf(call) === undefined &&
      // Where a test of the method lets `notifications/initialized` by, the two ways from it are compared.
      !(legacy === this.#comparison.legacy.get("initialized") && legacy.valueOf(call) !== undefined) &&
      !isOnlyLogged(program, call);
    return isForLibrary || callers.some(isHeeded) ? result : undefined;
  }
}

import { type Refusal, refuse } from "../../core/refusal.ts";
import type { Flow } from "../code/flow.ts";
import { ancestorsOf, calledName, child, type Node, nodesIn, ownerOf, positionalArguments } from "../code/tree.ts";
import type { Value } from "../code/values.ts";
import { type Dispatch, findInspection } from "../model/dispatch.ts";
import { effectOf, quote } from "../model/effects.ts";
import { isHandshakeAnswer } from "../model/handshake.ts";
import { INITIALIZE, INITIALIZED } from "../model/methods.ts";
import { findSessionIds, type SessionIds } from "../model/session-ids.ts";
import { truthOfVersionHeader } from "../model/version-header.ts";
import { type Assumptions, World } from "../model/world.ts";
import { type ClosedTest, findClosedTests } from "./open-methods.ts";
import { findSkippedWork } from "./skipped.ts";

/** Code before an SDK that treats the handshake apart from the requests that follow it. */
export interface Divergence {
  /** The test of the method, or the hook. */
  readonly at: Node;
  /** Why a modern request cannot skip that code. Empty if it only logs. */
  readonly refusals: readonly Refusal[];
}

/** The proof for servers with no SDK, applied to the middleware and hooks that stand before one. */
export class Middleware {
  readonly #dispatch: Dispatch;
  readonly #ids: SessionIds;
  readonly #served: readonly string[];

  /** `served` are the methods that the server has handlers for. */
  constructor(flow: Flow, served: readonly string[], isHelper: (node: Node) => boolean) {
    this.#dispatch = findInspection(flow, isHelper);
    this.#ids = findSessionIds(flow);
    this.#served = served;
  }

  /** A function that runs for the handshake alone. */
  hook(fn: Node): Divergence {
    const [dispatch, ids] = [this.#dispatch, this.#ids];
    const refusals = findSkippedWork({ dispatch, ids, roots: [fn], opening: [{ isPost: true }], modern: [] });
    return { at: fn, refusals };
  }

  /** `isExempt` tells code that is judged in another way. */
  branches(isExempt: (node: Node) => boolean): { divergences: Divergence[]; closed: ClosedTest[] } {
    const [dispatch, ids] = [this.#dispatch, this.#ids];
    const request = (method: string): Assumptions => this.#request(method);
    const found = [...this.#testsByRoot(isExempt)].flatMap(([root, at]) => {
      const reach = (method: string): Set<Node> => new World(dispatch, request(method)).reach([root]);
      const opened = [...reach(INITIALIZE)];
      const handsOn = (node: Node): boolean => node.kind === "call" && effectOf(node, dispatch.flow) === "hand-on";
      if (!opened.some(handsOn) && opened.some((node) => isHandshakeAnswer(node, dispatch.flow))) return [];
      // A method that is always turned away loses nothing by what it skips.
      const passing = this.#served.filter((method) => [...reach(method)].some(handsOn));
      const modern = (passing.length > 0 ? passing : this.#served).map(request);
      const isAcknowledged = dispatch.branches.some(({ method }) => method === INITIALIZED);
      const opening = [INITIALIZE, ...(isAcknowledged ? [INITIALIZED] : [])].map(request);
      const later = this.#served.map(reach);
      const refusals = [
        ...findSkippedWork({ dispatch, ids, roots: [root], opening, modern }),
        ...this.#failingLookups(later.flatMap((reached) => [...reached])),
      ];
      const isApart = refusals.length > 0 || opened.some((node) => later.every((reached) => !reached.has(node)));
      return [{ divergences: isApart ? [{ at, refusals }] : [], closed: findClosedTests(dispatch, [root], request) }];
    });
    return {
      divergences: found.flatMap(({ divergences }) => divergences),
      closed: found.flatMap(({ closed }) => closed),
    };
  }

  /** `params["clientInfo"]` raises for a modern request, which a test for a missing session id lets in. */
  #failingLookups(reached: readonly Node[]): Refusal[] {
    const { flow } = this.#dispatch;
    const fails = (node: Node): boolean =>
      node.kind === "member" &&
      child(node, "key") !== undefined &&
      flow.valuesOf(node).some(isOfHandshake) &&
      !ancestorsOf(node).some(({ operator }) => operator === "try");
    const lookup = reached.find(fails);
    return lookup ? [refuse("handshake-hook", lookup, `A 2026-07-28 request has no ${quote(lookup)}.`)] : [];
  }

  /** The outermost functions that tell requests apart, each with its first test that does. */
  #testsByRoot(isExempt: (node: Node) => boolean): Map<Node, Node> {
    const { flow, isMethod } = this.#dispatch;
    const roots = new Map<Node, Node>();
    const tests = flow.nodes.filter(
      (node) =>
        ["compare", "call", "switch", "member"].includes(node.kind) &&
        ownerOf(node).kind === "function" &&
        (node.children.some((part) => isMethod(part) || isMethod(child(part, "object"))) ||
          this.#tellsHandshake(node, true) !== undefined ||
          flow.valuesOf(node).some(isOfHandshake)),
    );
    const namesHandshake = (test: Node): boolean =>
      this.#dispatch.branches.some(({ site, method }) => site === test && method === INITIALIZE);
    for (const test of tests
      .filter((one) => !isExempt(one))
      .toSorted((a, b) => Number(namesHandshake(b)) - Number(namesHandshake(a)))) {
      const owners = new Set([ownerOf(test)]);
      for (const fn of owners) {
        const callers = flow.calls
          .to(fn)
          .map(({ call }) => ownerOf(call))
          .filter(({ kind }) => kind === "function");
        for (const caller of callers) owners.add(caller);
        if (callers.every((caller) => caller === fn) && !roots.has(fn) && !isExempt(fn)) roots.set(fn, test);
      }
    }
    return roots;
  }

  #request(method: string): Assumptions {
    return { method, isPost: true, decides: (test) => this.#tellsHandshake(test, method === INITIALIZE) };
  }

  /** What a test comes to that knows the handshake by its text, class, headers or params, and not by its method. */
  #tellsHandshake(test: Node, isHandshake: boolean): boolean | undefined {
    const { flow, isMethod } = this.#dispatch;
    const [left, right] = test.children;
    const isNegated = test.operator === "not in" || test.operator === "!=";
    const hasVersion = truthOfVersionHeader(test, flow, isHandshake);
    if (hasVersion !== undefined) return hasVersion;
    if (calledName(test) === "isinstance") {
      const types = positionalArguments(test)
        .slice(1)
        .flatMap((type) => nodesIn(type));
      return types.some(({ name }) => name?.startsWith("InitializeRequest")) ? isHandshake : undefined;
    }
    if (
      test.kind === "compare" &&
      test.operator?.endsWith("in") &&
      !isMethod(right) &&
      !flow.modules.itemsOf(right ?? test)
    ) {
      const sought = String(flow.modules.constantOf(left));
      if (/^("method": ?)?"?initialize"?$|^"?(clientInfo|protocolVersion)"?$/.test(sought))
        return isHandshake !== isNegated;
    }
    if (isHandshake) return undefined;
    // Other requests have no such params.
    const subject = test.kind === "compare" ? left : test.kind === "logical" || test.kind === "not" ? undefined : test;
    if (!flow.valuesOf(subject).some(isOfHandshake)) return undefined;
    return test.kind === "compare" && isNegated !== (right?.value === null);
  }
}

function isOfHandshake({ key, parent }: Value): boolean {
  if (!parent) return false;
  return (
    (parent.key === "params" && /^(clientInfo|capabilities|protocolVersion)$/.test(key ?? "")) || isOfHandshake(parent)
  );
}

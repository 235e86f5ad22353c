import { DISCOVER } from "../../spec/revision.ts";
import { calledName, type Node } from "../code/tree.ts";
import type { Dispatch } from "../model/dispatch.ts";
import { effectOf } from "../model/effects.ts";
import { isHandshakeAnswer } from "../model/handshake.ts";
import { FEATURE_METHODS, INITIALIZE } from "../model/methods.ts";
import { type Assumptions, World } from "../model/world.ts";

/** A test that lets `initialize` and some other method past a check, and not `server/discover`. */
export interface ClosedTest {
  /** The comparison, the call or the label of a case. */
  readonly test: Node;
  /** Where it spells `initialize` out. Undefined if it goes by a part of the name. */
  readonly label: Node | undefined;
}

/** A client that could use those methods with no credential would now be turned away at its first request. */
export function findClosedTests(
  dispatch: Dispatch,
  roots: readonly Node[],
  request: (method: string) => Assumptions,
): ClosedTest[] {
  const { flow, branches } = dispatch;
  const discovery = request(DISCOVER);
  const [opening, discovering] = [new World(dispatch, request(INITIALIZE)), new World(dispatch, discovery)];
  const [opened, discovered] = [opening.reach(roots), discovering.reach(roots)];
  const features = [...FEATURE_METHODS].map((method) => new World(dispatch, request(method)).reach(roots));
  const isPassedBy = (node: Node): boolean => !opened.has(node) && features.some((reached) => !reached.has(node));
  const mayRefuse = (node: Node): boolean =>
    node.kind === "throw" ||
    node.operator === "assert" ||
    (node.kind === "call" && !["pure", "log", "hand-on"].includes(effectOf(node, flow) ?? ""));

  // Code that sends every result holds the answer among others, and tells nothing.
  const isAnswer = (node: Node): boolean => isHandshakeAnswer(flow.modules.definitionOf(node), flow);

  const named = branches.filter(({ method, handlers }) => method === INITIALIZE && handlers.length === 0);
  const spelt = [...opened].filter(
    (node) =>
      /^(startswith|test|match|fullmatch|search)$/i.test(calledName(node)) &&
      opening.truth(node) !== discovering.truth(node),
  );
  const candidates = [
    ...named.map(({ site, label }) => ({ test: site.kind === "case" ? label : site, label })),
    ...spelt.map((test) => ({ test, label: undefined })),
  ];
  return candidates.filter(({ test }) => {
    const holds = test.role === "label" || opening.truth(test);
    const decides = (other: Node): boolean | undefined => (other === test ? holds : discovery.decides?.(other));
    const admitted = new World(dispatch, { ...discovery, decides }).reach(roots);
    // With no flags taken as set, or "already initialized" would hide the answer.
    const reachesAnswer = (given: boolean | undefined): boolean =>
      [
        ...new World(dispatch, { method: DISCOVER, decides: (other) => (other === test ? given : undefined) }).reach(
          roots,
        ),
      ].some(isAnswer);
    const answers = reachesAnswer(holds) && !reachesAnswer(undefined);
    return !answers && [...discovered].some((node) => !admitted.has(node) && isPassedBy(node) && mayRefuse(node));
  });
}

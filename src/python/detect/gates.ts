import type { Finding } from "../../core/finding.ts";
import { refuse } from "../../core/refusal.ts";
import { DISCOVER, OLD_VERSION, REVISION, VERSION_HEADER } from "../../spec/revision.ts";
import { type Analysis, finding } from "../model/analysis.ts";
import { finalUsesOf } from "../model/uses.ts";
import type { Node } from "../program/node.ts";
import { argumentsOf, operatorOf } from "../program/syntax.ts";
import { handshakeCodeOf } from "../proofs/handshake.ts";
import { headerReads } from "./sessions.ts";

/** A test of the project's own that a request passes before it reaches the server. */
export interface Gate {
  readonly test: Node;
  /** The item of a list, the label of a case or the side of a comparison beside which `missing` belongs. */
  readonly beside: Node | undefined;
  readonly missing: string;
}

/** The display behind `x in NAMES`, through `frozenset({...})` too. */
function listTestedBy({ program }: Analysis, test: Node): Node | undefined {
  const [, right] = test.children;
  if (!right || !/^(not )?in$/.test(operatorOf(test))) return undefined;
  const value = program.resolve(right);
  const isCopy = value.type === "call" && program.is(value.field("function"), /^builtins\.(frozenset|set|tuple)$/);
  const list = isCopy ? argumentsOf(value).positional[0] : value;
  return list && /^(list|tuple|set)$/.test(list.type) ? list : undefined;
}

function versionTests(analysis: Analysis): Node[] {
  return headerReads(analysis, VERSION_HEADER, /^mcp\..*\.MCP_PROTOCOL_VERSION_HEADER$/)
    .flatMap((read) => finalUsesOf(analysis.program, read))
    .flatMap(({ parent }) => (parent?.type === "comparison_operator" ? parent : []));
}

/** Tests for open methods that lack discovery, and lists of versions that lack the revision. */
export function closedGates(analysis: Analysis): Gate[] {
  const { program, model } = analysis;
  const ofVersions = new Set(versionTests(analysis));
  const lists = model.nodes("comparison_operator").flatMap((test): Gate | [] => {
    const items = listTestedBy(analysis, test)?.children ?? [];
    const names = items.map((item) => String(program.constantOf(item)));
    if (names.length === 0 || model.handlersOf(test).length > 0) return [];
    const beside = items.at(-1);
    if (ofVersions.has(test) && names.every((name) => OLD_VERSION.test(name)))
      return { test, beside, missing: REVISION };
    const isOpenList = names.includes("initialize") && names.includes("tools/list") && !names.includes(DISCOVER);
    return isOpenList ? { test, beside, missing: DISCOVER } : [];
  });
  const others = handshakeCodeOf(analysis).closed.filter(({ test }) => !lists.some((gate) => gate.test === test));
  return [...lists, ...others.map(({ test, label }) => ({ test, beside: label, missing: DISCOVER }))];
}

export function detectGates(analysis: Analysis): Finding[] {
  const lists = closedGates(analysis).map(({ test, beside, missing }) => {
    if (missing === REVISION)
      return finding("legacy-entry", "error", test, `This list of protocol versions lacks ${REVISION}.`);
    const message = `This lets \`initialize\` through, and not \`${DISCOVER}\`, which takes its place.`;
    const refusal = beside ? undefined : refuse("handshake-hook", test, `Let \`${DISCOVER}\` through here too.`);
    return finding("initialize-handler", "error", test, message, refusal);
  });
  const demands = versionTests(analysis).filter(
    (test) =>
      operatorOf(test) === "!=" &&
      test.children.some((side) => OLD_VERSION.test(String(analysis.program.constantOf(side)))),
  );
  return [
    ...lists,
    ...demands.map((test) =>
      finding(
        "legacy-entry",
        "error",
        test,
        "This asks for one old protocol version.",
        refuse("unported-api", test, `Accept ${REVISION} too.`),
      ),
    ),
  ];
}

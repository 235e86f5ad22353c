import type { Finding } from "../../core/finding.ts";
import { refuse } from "../../core/refusal.ts";
import { DISCOVER, OLD_VERSION, REVISION, VERSION_HEADER } from "../../spec/revision.ts";
import { type Analysis, finding } from "../model/analysis.ts";
import { finalUsesOf } from "../model/uses.ts";
import type { Node } from "../program/node.ts";
import { argumentsOf, operatorOf } from "../program/syntax.ts";
import { headerReads } from "./sessions.ts";

/** A list of the project's own that a request is looked up in before it reaches the server. */
export interface Gate {
  readonly test: Node;
  readonly list: Node;
  readonly missing: string;
}

/** The display behind `x in NAMES`, through `frozenset({...})` too. */
export function listTestedBy({ program }: Analysis, test: Node): Node | undefined {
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

/** Lists of open methods that lack discovery, and lists of versions that lack the revision. */
export function closedGates(analysis: Analysis): Gate[] {
  const { program, model } = analysis;
  const ofVersions = new Set(versionTests(analysis));
  return model.nodes("comparison_operator").flatMap((test): Gate | [] => {
    const list = listTestedBy(analysis, test);
    const names = list?.children.map((item) => String(program.constantOf(item))) ?? [];
    if (!list || names.length === 0 || model.handlersOf(test).length > 0) return [];
    if (ofVersions.has(test) && names.every((name) => OLD_VERSION.test(name))) return { test, list, missing: REVISION };
    const isOpenList = names.includes("initialize") && names.includes("tools/list") && !names.includes(DISCOVER);
    return isOpenList ? { test, list, missing: DISCOVER } : [];
  });
}

export function detectGates(analysis: Analysis): Finding[] {
  const lists = closedGates(analysis).map(({ test, missing }) =>
    missing === DISCOVER
      ? finding(
          "initialize-handler",
          "error",
          test,
          `This lets \`initialize\` through, and not \`${DISCOVER}\`, which takes its place.`,
        )
      : finding("legacy-entry", "error", test, `This list of protocol versions lacks ${REVISION}.`),
  );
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

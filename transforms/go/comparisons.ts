import type { Source } from "../../src/go/program/source.ts";
import { functionAround, type Node, operatorOf, quoted } from "../../src/go/program/syntax.ts";
import { provePairList } from "../../src/go/proofs/pair-lists.ts";
import type { Helper } from "../../src/go/writer/writer.ts";
import { INCOMPARABLE_GO_TYPES } from "../../src/spec/go-sdks.ts";
import type { StepContext } from "./step.ts";

const POINTER_TO: Helper = {
  name: "pointerTo",
  imports: [],
  code: `
// pointerTo makes a map's key of a struct that cannot be compared.
func pointerTo[T any](value T) *T { return &value }`,
};

const withoutParentheses = (node: Node): Node =>
  node.type === "parenthesized_expression" && node.children[0] ? withoutParentheses(node.children[0]) : node;

/** Such code does not build with the target, so where it exists it was written for an older version. */
export function portComparisons({ analysis, writer, unported }: StepContext, all: readonly Source[]): void {
  const isIncomparable = (use: Node): boolean =>
    use.type !== "pointer_type" && INCOMPARABLE_GO_TYPES.test(analysis.types.nameOf(use));
  const keyTypes = analysis
    .nodes(/^map_type$/, all)
    .flatMap((map) => map.fields("key"))
    .filter(isIncomparable);
  const compared = analysis
    .nodes(/^binary_expression$/, all)
    .flatMap((test) => (/^[!=]=$/.test(operatorOf(test)) ? test.children.map(withoutParentheses) : []))
    .filter((side) => side.type === "composite_literal" && isIncomparable(side));

  const lists = keyTypes.flatMap((key) => {
    const owner = key.parent?.role === "result" ? functionAround(key) : undefined;
    return (owner && owner === key.parent?.parent && provePairList(analysis, owner)) || [];
  });
  const ported = lists.flatMap(({ maps }) => maps.flatMap((map) => map.fields("key")));
  for (const { file, start } of [...ported, ...lists.flatMap(({ reads }) => reads)]) writer.insert(file, start, "*");
  // A literal without its type stands for a pointer too.
  for (const key of lists.flatMap(({ keys }) => keys).filter(({ type }) => type !== "literal_value"))
    writer.wrap(key, writer.helper(key, POINTER_TO));

  for (const use of [...keyTypes.filter((key) => !ported.includes(key)), ...compared])
    unported(
      use,
      `${quoted(use)} can no longer be compared, or be the key of a map. Use a slice of pairs, or its name.`,
    );
}

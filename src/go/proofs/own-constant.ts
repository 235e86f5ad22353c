import type { Analysis } from "../model/analysis.ts";
import { argumentsOf, assignmentTo, functionAround, type Node, parametersOf } from "../program/syntax.ts";
import { isOnlyCalled } from "./uses.ts";

/** Whether a value is a constant of the project on every way here, so that no client has chosen it. */
export function isOwnConstant(analysis: Analysis, value: Node | undefined, seen: readonly Node[] = []): boolean {
  const { program, flow } = analysis;
  if (program.constantOf(value) !== undefined) return true;
  const [declaration] = value?.type === "identifier" ? program.declarationsOf(value) : [];
  const owner = declaration && functionAround(declaration);
  // Only an unexported function has all its callers in sight.
  if (!declaration || !owner || !/^[a-z]/.test(owner.field("name")?.text ?? "") || seen.includes(declaration))
    return false;
  const index = parametersOf(owner).findIndex(({ name }) => name === declaration);
  const mayChange = owner
    .descendants("identifier")
    .some(
      (use) =>
        program.declarationsOf(use)[0] === declaration &&
        (assignmentTo(use) || use.parent?.type === "unary_expression"),
    );
  return (
    index >= 0 &&
    !mayChange &&
    isOnlyCalled(analysis, owner) &&
    flow.callsTo(owner).every((call) => isOwnConstant(analysis, argumentsOf(call)[index], [...seen, declaration]))
  );
}

import type { Analysis } from "../../../src/python/model/analysis.ts";
import type { Node } from "../../../src/python/program/node.ts";
import { isTarget } from "../../../src/python/program/scopes.ts";
import { decoratorsOf, functionOf, isDocstring } from "../../../src/python/program/syntax.ts";
import { SINCE } from "../../../src/spec/pypi-sdks.ts";

/** What may start a section in the Google, NumPy or Sphinx style. */
const SECTION = /^([ \t]*)\w[\w \t-]*:.*\n\1[ \t]+\S|^[ \t]*(?:---|:\w)/m;
/** A blank line, `Args:` and a first `name: text`. Every version that reads sections ends the description there. */
const ARGUMENTS = /(?<=\n[ \t]*\n)([ \t]*)(?:Args|Arguments|Parameters):\n\1[ \t]+\w+(?: \(.*\))?:/y;

/** Whether fastmcp 4 may make another description of this function's docstring than the version in use. */
export function isDescribedAnew({ program, sdks: { fastmcp } }: Analysis, fn: Node): boolean {
  const [first] = fn.field("body")?.children ?? [];
  const docstring = first && isDocstring(first) ? first.text : "";
  const isWrapper =
    (!docstring && functionOf(fn) !== undefined) ||
    decoratorsOf(fn).some((decorator) => program.is(decorator, "functools.wraps()"));
  if (isWrapper || program.attributesNamed("__doc__").some(isTarget)) return true;
  const section = SECTION.exec(docstring);
  if (!section) return false;
  ARGUMENTS.lastIndex = section.index;
  return fastmcp.ranBefore(SINCE.fastmcpParsesDocstrings) || !ARGUMENTS.test(docstring);
}

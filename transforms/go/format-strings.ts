import { packagesOf } from "../../src/go/manifest/modules.ts";
import type { Analysis } from "../../src/go/model/analysis.ts";
import { argumentsOf, isString, type Node, parametersOf } from "../../src/go/program/syntax.ts";
import { tightened } from "../../src/go/writer/layout.ts";
import { modulesPassing } from "./manifest.ts";
import type { Step } from "./step.ts";

/** Library functions that end in a format and its values, by the place of the format. */
const FORMATTERS: readonly (readonly [number, RegExp])[] = [
  [0, /^fmt\.(Errorf|S?[Pp]rintf)$|^(log|testing)\..*[a-z]f$|^github\.com\/pkg\/errors\.Errorf$/],
  [0, /(zap|logrus|zerolog|klog|glog|\/log)\b.*\.(Trace|Debug|Info|Print|Warn|Warning|Error|Fatal|Panic|Msg)f$/],
  [1, /^fmt\.(Fprintf|Appendf)$|^github\.com\/pkg\/errors\.(Wrapf|WithMessagef)$|\/grpc\/status\.(Errorf|Newf)$/],
];

/** Where a call's format stands, if `go vet` takes the callee for a kind of Printf. */
function formatIndex(analysis: Analysis, call: Node, seen: readonly Node[] = []): number | undefined {
  const callee = analysis.types.of(call.field("function"));
  if (typeof callee !== "object") return FORMATTERS.find(([, name]) => name.test(callee ?? ""))?.[0];
  const parameters = parametersOf(callee);
  const [format, values] = parameters.slice(-2).map(({ name }) => name);
  if (!format || values?.parent?.type !== "variadic_parameter_declaration" || seen.includes(callee)) return undefined;
  const forwards = callee.descendants("call_expression").some((inner) => {
    const given = argumentsOf(inner);
    const isPassed = given.at(-1)?.text === `${values.text}...` && given.at(-2)?.text === format.text;
    return isPassed && formatIndex(analysis, inner, [...seen, callee]) === given.length - 2;
  });
  return forwards ? parameters.length - 2 : undefined;
}

function isConstant(analysis: Analysis, node: Node): boolean {
  if (node.type === "binary_expression" || node.type === "parenthesized_expression")
    return node.children.every((part) => isConstant(analysis, part));
  return isString(node) || analysis.program.declarationsOf(node)[0]?.parent?.type === "const_spec";
}

/** From `go 1.24` on, `go vet` and `go test` reject `fmt.Errorf(text)`. This is the fix that vet itself suggests. */
export const fixFormatStrings: Step = ({ analysis, writer, note }) => {
  const { program } = analysis;
  const files = modulesPassing(analysis, "1.24.0")
    .flatMap((module) => packagesOf(program.snapshot, module))
    .flatMap((each) => each.files);
  const sources = files.map((file) => program.source(file)).filter(({ isGenerated, fault }) => !isGenerated && !fault);
  for (const call of analysis.nodes(/^call_expression$/, sources)) {
    const given = argumentsOf(call);
    const format = given.at(-1);
    if (
      !format ||
      format.type === "variadic_argument" ||
      isConstant(analysis, format) ||
      formatIndex(analysis, call) !== given.length - 1
    )
      continue;
    writer.insert(format.file, format.start, '"%s", ');
    if (given.length === 1) for (const edit of tightened(format)) writer.replace(edit, edit.text);
    note(
      'With the new `go` line, `go vet` rejects a format that is not constant and has no values. Those now begin with "%s".',
    );
  }
};

import { SESSION_HEADER } from "../../spec/revision.ts";
import type { Analysis } from "../model/analysis.ts";
import { argumentsOf, assignmentTo, callAround, type Node } from "../program/syntax.ts";
import { comparedWith } from "../proofs/uses.ts";

const SDK_CONSTANT = /^mcp-go\/\w+\.Header(Key)?SessionID$/;
/** A client reads the header of an answer. */
const OF_AN_ANSWER = /^net\/http\.(Response\.|.*\(\)\.Header\.)/;
const SETS_OR_ALLOWS = /CORS|Headers$|\.(Set|Add|Del|Header)$/;

export interface SessionHeaderUses {
  /** Expressions whose value depends on the header. */
  readonly reads: readonly Node[];
  /** Calls that give its name to a library, which may do anything with it. */
  readonly handedOn: readonly Node[];
}

/** Follows the name of the session header to wherever it is used. */
export function sessionHeaderUses(analysis: Analysis): SessionHeaderUses {
  const { program, types, flow } = analysis;
  const names = [
    ...analysis
      .nodes(/string_literal$|^identifier$|^selector_expression$/)
      .filter((node) => program.constantOf(node)?.toLowerCase() === SESSION_HEADER),
    ...analysis.uses(SDK_CONSTANT),
  ];
  // Lists that hold the name, and the ids that are read with it, have other types.
  const isName = (holder: Node): boolean =>
    names.includes(holder) ||
    (/^(identifier|selector_expression)$/.test(holder.type) &&
      [undefined, "builtin.string"].some((type) => types.of(holder) === type));
  const [reads, handedOn] = [new Set<Node>(), new Set<Node>()];
  for (const holder of new Set(names.flatMap((name) => flow.holdersOf(name)))) {
    const { parent = holder, role } = holder;
    const call = callAround(holder);
    const callee = call?.field("function");
    const name = types.nameOf(callee);
    if (role === "index") {
      const isOfHeaders = names.includes(holder) || /\.Header(\(\))?$/.test(types.nameOf(parent.field("operand")));
      if (isOfHeaders && !assignmentTo(parent)) reads.add(parent);
    } else if (!call) {
      if (isName(holder) && comparedWith(holder).some((other) => program.constantOf(other) === undefined))
        reads.add(holder);
    } else if (OF_AN_ANSWER.test(name) || SETS_OR_ALLOWS.test(callee?.text ?? "") || flow.calleesOf(call).length > 0) {
      continue;
    } else if (/\.Header(\(\))?\.(Get|Values)$/.test(name) || (isName(holder) && name === "strings.EqualFold")) {
      reads.add(call);
    } else if (isName(holder) && !flow.effectOf(call)) {
      (argumentsOf(call).length === 1 ? reads : handedOn).add(call);
    }
  }
  return { reads: [...reads], handedOn: [...handedOn] };
}

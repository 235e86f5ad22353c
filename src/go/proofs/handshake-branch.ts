import type { Analysis } from "../model/analysis.ts";
import { assignmentTo, functionAround, type Node, sidesOf, statementAround, statementsOf } from "../program/syntax.ts";
import { effectsIn } from "./only-logs.ts";
import { branchesOf, ifTesting, JUMPS } from "./uses.ts";

const NEXT = /^(go-sdk\/mcp\.MethodHandler|net\/http\.Handler(Func|\.ServeHTTP|Func\.ServeHTTP))$/;

/** The code that runs, or is passed over, because of this test. Undefined where the test's result goes elsewhere. */
function decidedBy(test: Node): Node[] | undefined {
  const own = test.ancestor("type_case", "expression_case");
  const isCase = own && !own.children.some((part) => part.type === "statement_list" && part.contains(test));
  if (isCase)
    return [own, ...(own.parent?.children.filter(({ type }) => type === "default_case") ?? [])].flatMap(statementsOf);
  const statement = statementAround(test);
  const decision = ifTesting(test) ?? (statement?.field("initializer")?.contains(test) ? statement : undefined);
  if (decision?.type === "if_statement") return branchesOf(decision);
  // As in `init, ok := req.(*mcp.InitializeRequest)`, which all that follows may rest on.
  return statement?.type === "short_var_declaration" ? statementsAfter(statement) : undefined;
}

function statementsAfter(node: Node): Node[] {
  return (functionAround(node)?.descendants("statement_list") ?? [])
    .filter((list) => list.contains(node))
    .flatMap((list) => list.children.filter(({ start }) => start >= node.end));
}

/** What a request would meet or miss by being the handshake, beyond logs and being passed on. */
export function effectsOfHandshakeTest(analysis: Analysis, test: Node): Node[] {
  const { types, program } = analysis;
  const [owner, branches] = [functionAround(test), decidedBy(test)];
  if (!owner || !branches) return [test];
  const jumps = (code: readonly Node[]): Node[] =>
    code.flatMap((each) => each.descendants(...JUMPS)).filter((jump) => functionAround(jump) === owner);
  const rest = jumps(branches).length > 0 ? statementsAfter(statementAround(test) ?? test) : [];
  const code = [...branches, ...rest];

  const passesOn = (call: Node): boolean =>
    call.type === "call_expression" && NEXT.test(types.nameOf(call.field("function")));
  const isAnswerOfNext = (value: Node): boolean => {
    const [declaration] = program.declarationsOf(value);
    const statement = declaration && assignmentTo(declaration);
    return statement ? sidesOf(statement).values.every(passesOn) : passesOn(value);
  };
  const isOwnAnswer = (jump: Node): boolean => {
    const values = jump.children[0]?.children ?? [];
    if (values.length > 0) return !values.every((value) => value.type === "nil" || isAnswerOfNext(value));
    // HTTP middleware turns a request away by returning without passing it on.
    const isMiddleware = owner.descendants("call_expression").some(passesOn);
    return isMiddleware && !jump.parent?.descendants("call_expression").some(passesOn);
  };
  return [...effectsIn(analysis, code, passesOn), ...jumps(code).filter(isOwnAnswer)];
}

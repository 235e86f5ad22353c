import { type Proof, proved } from "../../analysis/proof.ts";
import { isCall } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { bindingOf, writesOf } from "../program/scopes.ts";
import { contains, descendants, enclosingFunction, isAccess, methodCall, outermost } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { kindOfCall } from "../model/effects/call-kinds.ts";

/** A pool's declaration does the same at the top of its file, before `place`, for all sessions at once. */
export type SharedPool = Proof<
  "the pool may be shared",
  { declaration: ts.VariableStatement; name: ts.Identifier; place: ts.Statement }
>;

/** What ends a pool, or changes it for whoever uses it next. */
const NOT_FOR_SHARING = /^(end|close|destroy|\$disconnect|disconnect|\$use|on|\$on)$/;
const SETS_CONNECTION = /^\s*(set|use|begin|create temp)/i;

export function proveSharedPool(program: Program, making: ts.Node): SharedPool | undefined {
  if (!isCall(making)) return undefined;
  const { parent: variable } = outermost(making);
  if (!ts.isVariableDeclaration(variable) || !ts.isIdentifier(variable.name)) return undefined;
  const declaration = variable.parent.parent;
  const binding = bindingOf(variable.name);
  const place = ts.findAncestor(
    declaration,
    (node): node is ts.Statement => !!node.parent && ts.isSourceFile(node.parent),
  );
  const isAlone = ts.isVariableStatement(declaration) && declaration.declarationList.declarations.length === 1;
  const isAlways = declaration.parent === enclosingFunction(declaration)?.body;
  if (!isAlone || !isAlways || !place || !binding || writesOf(binding).length > 0) return undefined;

  const isSettled = (node: ts.Node): boolean => {
    const source = bindingOf(node);
    if (source)
      return ts.isSourceFile(source.scope) && source.declaration.end <= place.pos && writesOf(source).length === 0;
    if (isCall(node)) return node === making || kindOfCall(program, node) === "pure";
    return (
      node.kind !== ts.SyntaxKind.ThisKeyword && !ts.isAwaitExpression(node) && !isAssignedLater(program, node, place)
    );
  };
  const pool = program.externalsOf(making);
  const isUnfit = (call: ts.CallExpression): boolean => {
    const isOnPool = program
      .externalsOf(call.expression)
      .some(({ module }) => pool.some((one) => one.module === module));
    const [first] = isOnPool ? call.arguments : [];
    const query = first && program.resolve(first).getText().slice(1);
    return isOnPool && (NOT_FOR_SHARING.test(methodCall(call)?.name ?? "") || SETS_CONNECTION.test(query ?? ""));
  };
  const isMovable =
    descendants(variable.initializer ?? making, ts.isExpression).every(isSettled) &&
    !loadsSettingsLater(program, place);
  return isMovable && !program.calls.some(isUnfit) ? proved({ declaration, name: variable.name, place }) : undefined;
}

function runsBefore(node: ts.Node, place: ts.Statement): boolean {
  return !enclosingFunction(node) && contains(place.parent, node) && node.end <= place.pos;
}

function isAssignedLater(program: Program, node: ts.Node, place: ts.Statement): boolean {
  const isSame = ({ left }: ts.BinaryExpression): boolean => left.getText() === node.getText();
  return isAccess(node) && program.assignments.some((write) => isSame(write) && !runsBefore(write, place));
}

/** `dotenv.config()` may fill the environment after this file has been loaded. */
function loadsSettingsLater(program: Program, place: ts.Statement): boolean {
  const loads = (call: ts.CallExpression): boolean =>
    program
      .externalsOf(call.expression)
      .some(({ module, path }) => module.includes("dotenv") || /^(process\.loadEnvFile|Object\.assign)$/.test(path));
  return program.calls.some((call) => loads(call) && !runsBefore(call, place));
}

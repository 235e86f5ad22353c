import type { Program } from "../program/program.ts";
import {
  type FunctionNode,
  isAccess,
  isAssignment,
  methodCall,
  ownDescendants,
  perNode,
  unwrap,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { usesArguments } from "../model/effects/caches.ts";
import { kindOfCall } from "../model/effects/call-kinds.ts";
import { isAwaited } from "../model/effects/library-calls.ts";
import { usesOf } from "../model/effects/mentions.ts";
import { homesOf, type Write } from "../model/effects/writes.ts";
import { isWithin } from "../program/reach.ts";
import type { Handler } from "../model/survey.ts";

// A library's code is not read, so its objects are judged by the conventions of their names.
const SETTER = /^(set|use|select|switch)[A-Z]/;
const SIGN_IN = /^(log[iI]n|signIn\w*|authenticate|connect)$/;
const LIVE_RESOURCE = /(^|\.)(launch\w*|newPage|newContext|spawn|fork)\(\)/;

const memberUsesIn = perNode((owner: FunctionNode) =>
  ownDescendants(
    owner,
    (node): node is ts.CallExpression | ts.BinaryExpression => isAssignment(node) || ts.isCallExpression(node),
  ),
);

/** What handlers leave behind in a library's object that belongs to one session. */
export function writesToLibraries(
  program: Program,
  handlers: readonly Handler[],
  serving: ReadonlySet<FunctionNode>,
  isHome: (home: ts.Node) => boolean,
): Write[] {
  const writes = [...serving]
    .flatMap(memberUsesIn)
    .flatMap((node): Write | [] => {
      const target = libraryObjectUnder(program, ts.isCallExpression(node) ? node.expression : node.left);
      const isChange = target && (!ts.isCallExpression(node) || kindOfCall(program, node) === "action");
      return isChange ? { node, target, object: target, stored: undefined, isKeyed: false } : [];
    })
    .filter((write) => homesOf(program, write).some(isHome));
  const settings = writes.filter(({ node }) => isSetting(node));
  // A handler that sets the object up before each use needs nothing from an earlier one.
  const isReliedOn = (write: Write): boolean =>
    handlers.some(
      ({ reach }) => !settings.some(({ node }) => isWithin(node, reach)) && usesOf(program, write, reach).length > 0,
    );
  return writes.filter((write) => isLive(program, write.target) || (settings.includes(write) && isReliedOn(write)));
}

/** The `this.http` of `this.http.defaults.baseURL` or `this.http.use(a).get`. */
function libraryObjectUnder(program: Program, member: ts.Expression): ts.Expression | undefined {
  let found: ts.Expression | undefined;
  for (let node = unwrap(member); isAccess(node) || ts.isCallExpression(node);) {
    node = unwrap(node.expression);
    const isMade = program.externalsOf(node).some(({ module, path }) => module !== "global" && path.endsWith("()"));
    if (isMade && !ts.isCallExpression(node)) found = node;
  }
  return found;
}

/** A setter that is awaited changes something remote. */
function isSetting(node: ts.Node): boolean {
  if (!ts.isCallExpression(node)) return isAssignment(node) && usesArguments(node.right);
  const name = methodCall(node)?.name ?? "";
  return (SIGN_IN.test(name) || (SETTER.test(name) && !isAwaited(node))) && node.arguments.some(usesArguments);
}

/** A browser, a child process, or a database in memory. */
function isLive(program: Program, object: ts.Expression): boolean {
  const made = program.resolve(object);
  const [place] = ts.isNewExpression(made) ? (made.arguments ?? []) : [];
  return (
    (place !== undefined && program.constantOf(place) === ":memory:") ||
    program.externalsOf(object).some(({ path }) => LIVE_RESOURCE.test(path))
  );
}

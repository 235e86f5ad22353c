import {
  MAKES_FOLDER,
  NEVER_THROWS,
  OPENS_LINES,
  READS_FILE,
  THROWS,
  WRITES_LINES,
} from "../../../spec/effects/npm.ts";
import { callsIn } from "../../program/call-graph.ts";
import type { Program } from "../../program/program.ts";
import { functionsStartedBy, isWithin, rootDeclaration, runWithoutCall } from "../../program/reach.ts";
import { perProgram, remembered } from "../../program/remembered.ts";
import { isWritten } from "../../program/scopes.ts";
import {
  type CallNode,
  descendants,
  enclosingFunction,
  fileOf,
  type FunctionNode,
  isFunctionNode,
  ownDescendants,
  perNode,
  returnedExpressions,
  unwrap,
} from "../../program/syntax.ts";
import { ts } from "../../program/ts.ts";
import { tellsOfCaller } from "../caller.ts";
import { meaningOf } from "../meaning.ts";
import {
  isActingTemplate,
  isMethodOfValue,
  isPureByGuess,
  kindOfLibraryCall,
  mayRunLibrary,
  signalsOutside,
} from "./library-calls.ts";
import { usesOf } from "./mentions.ts";
import { homesOf, type Write, writesIn } from "./writes.ts";

/** What some code does, from the least to the most. A folder may be made for a file of logs, and for nothing else. */
type Conduct = "quiet" | "logs" | "makes-folder" | "appends" | "acts";

/**
 * Whether a call runs only a logger of the project's own, under whatever name: code that gives nothing back, does not
 * throw, calls nothing but known logs and files, and keeps no state that any other code asks for.
 */
export const callsLogger = remembered((program, call: CallNode): boolean => {
  const callees = program.calleesOf(call).filter((callee) => runsInProduction(program, callee));
  if (callees.length === 0 || ts.isNewExpression(call) || program.functionsOf(call.expression).length === 0)
    return false;
  const conducts = callees.map((callee) => conductOf(program, callee));
  return conducts.includes("logs") && !conducts.includes("acts") && !mayRunLibrary(program, call);
});

const conductOf = remembered((program, root: FunctionNode): Conduct => {
  if (givesValue(program, root, new Set())) return "acts";
  const functions = new Set([root]);
  const conducts = conductsOfAll(program, functions);
  if (conducts.has("acts") || (conducts.has("makes-folder") && !conducts.has("appends"))) return "acts";
  if (!conducts.has("logs") && !conducts.has("appends"))
    return lastingWritesOf(program, functions).length > 0 ? "acts" : "quiet";
  return keepsStateToItself(program, functions) ? "logs" : "acts";
});

/** Adds to the functions all that they run, until one acts. */
function conductsOfAll(program: Program, functions: Set<FunctionNode>): Set<Conduct> {
  const conducts = new Set<Conduct>();
  // The loop also meets the functions that are added while it runs.
  for (const owner of functions) {
    for (const conduct of ownConductOf(program, owner)) conducts.add(conduct);
    if (conducts.has("acts")) break;
    const started = callsIn(owner).flatMap((call) => functionsStartedBy(program, call));
    for (const next of [...started, ...runWithoutCall(program, new Set([owner]))])
      if (runsInProduction(program, next)) functions.add(next);
  }
  return conducts;
}

const ownConductOf = remembered((program, owner: FunctionNode): Conduct[] => {
  const leaves = (node: ts.Node): node is ts.Node =>
    isActingTemplate(program, node) || (ts.isThrowStatement(node) && !isCaught(node));
  if (ownDescendants(owner, leaves).length > 0) return ["acts"];
  return callsIn(owner).map((call): Conduct => {
    if (program.calleesOf(call).length === 0) return conductOfLibraryCall(program, call, owner);
    return mayRunLibrary(program, call) ? "acts" : "quiet";
  });
});

function conductOfLibraryCall(program: Program, call: CallNode, owner: FunctionNode): Conduct {
  const names = namesOf(program, call);
  const isAll = (pattern: RegExp): boolean => names.length > 0 && names.every((name) => pattern.test(name));
  const kind = kindOfLibraryCall(program, call);
  if (kind === "log") return "logs";
  if (isAll(WRITES_LINES)) return isFileOfLogs(program, call) ? "appends" : "acts";
  if (isAll(MAKES_FOLDER)) return "makes-folder";
  const isHarmless = (kind === "pure" && !isPureByGuess(program, call)) || (kind === "read" && isAll(OF_FILES));
  if (!isHarmless || isAll(THROWS) || signalsOutside(program, call, new Set([owner]))) return "acts";
  // `JSON.parse(token)` and `assert(user)` are checks.
  const isSafe = isAll(NEVER_THROWS) || isMethodOfValue(program, call) || isCaught(call);
  return isSafe || !tellsOfCaller(program, call, isFunctionNode) ? "quiet" : "acts";
}

const OF_FILES = /^fs[/:]/;

function namesOf(program: Program, call: CallNode): string[] {
  return program.externalsOf(call.expression).map(({ module, path }) => `${module}:${path}`);
}

function runsInProduction(program: Program, owner: FunctionNode): boolean {
  return !program.isTest(fileOf(owner));
}

/** One file for all callers, which the project never reads back, as it would a list of used tickets. */
function isFileOfLogs(program: Program, call: CallNode): boolean {
  const isOnStream = namesOf(program, call).some((name) => name.includes("()"));
  const openings = isOnStream ? callsOf(program, OPENS_LINES) : [call];
  const read = callsOf(program, READS_FILE).map(({ arguments: [path] }) => path && meaningOf(program, path));
  const isOfLogs = (path: ts.Expression | undefined): boolean =>
    !!path && !tellsOfCaller(program, path, isFunctionNode) && !read.includes(meaningOf(program, path));
  return openings.every((opening) => isOfLogs(opening.arguments?.[0]));
}

const callsOf = remembered((program, pattern: RegExp): ts.CallExpression[] =>
  program.calls.filter(
    (call) => !program.isTest(fileOf(call)) && namesOf(program, call).some((name) => pattern.test(name)),
  ),
);

function isCaught(node: ts.Node): boolean {
  const isTried = (inner: ts.Node): boolean | "quit" =>
    isFunctionNode(inner)
      ? "quit"
      : ts.isTryStatement(inner.parent) && inner.parent.tryBlock === inner && !!inner.parent.catchClause;
  return ts.findAncestor(node, isTried) !== undefined;
}

function givesValue(program: Program, owner: FunctionNode, seen: Set<FunctionNode>): boolean {
  if (seen.has(owner)) return false;
  seen.add(owner);
  const isValue = (start: ts.Expression): boolean => {
    const node = unwrap(start);
    if (ts.isAwaitExpression(node)) return isValue(node.expression);
    if (ts.isConditionalExpression(node)) return isValue(node.whenTrue) || isValue(node.whenFalse);
    // `isVerbose && console.error(line)`
    if (ts.isBinaryExpression(node) && node.operatorToken.getText() === "&&") return isValue(node.right);
    if (!ts.isCallExpression(node)) return !ts.isVoidExpression(node) && !/^(this|undefined)$/.test(node.getText());
    const callees = program.calleesOf(node);
    return callees.length > 0
      ? callees.some((callee) => runsInProduction(program, callee) && givesValue(program, callee, seen))
      : !/^(logs|appends)$/.test(conductOfLibraryCall(program, node, owner));
  };
  return owner.asteriskToken !== undefined || returnedExpressions(owner).some(isValue);
}

function lastingWritesOf(program: Program, functions: ReadonlySet<FunctionNode>): Write[] {
  return [...functions]
    .flatMap((owner) => writesIn(program, owner))
    .filter((write) => homesOf(program, write).some((home) => isGiven(home, write) || !isWithin(home, functions)));
}

/** What a parameter holds is the caller's, but for the list of a rest parameter. */
function isGiven(home: ts.Node, { object }: Write): boolean {
  const declaration = rootDeclaration(home);
  return !!object && ts.isParameter(declaration) && !declaration.dotDotDotToken;
}

const functionsIn = perNode((tree: ts.SourceFile) => descendants(tree, isFunctionNode));
const allFunctionsOf = perProgram((program) =>
  program.trees.filter(({ fileName }) => !program.isTest(fileName)).flatMap(functionsIn),
);

/** A buffer of lines or a count of them may last, if all the code that learns of it does no more than log. */
function keepsStateToItself(program: Program, functions: Set<FunctionNode>): boolean {
  const judged = new Set<Write>();
  const readers = new Set<FunctionNode>();
  for (let write; (write = lastingWritesOf(program, functions).find((one) => !judged.has(one)));) {
    judged.add(write);
    const isForeign = (home: ts.Node): boolean => ts.isSourceFile(home) || ts.isParameter(rootDeclaration(home));
    if (homesOf(program, write).some(isForeign)) return false;
    for (const use of usesOf(program, write, allFunctionsOf(program))) {
      const reader = enclosingFunction(use);
      if (reader && !(ts.isConstructorDeclaration(reader) && isWritten(use))) readers.add(reader);
    }
    for (const reader of readers) {
      functions.add(reader);
      if (!givesValue(program, reader, new Set())) continue;
      const callers = program.callersOf(reader).filter((call) => !program.isTest(fileOf(call)));
      // Only a library, or a program that imports this one, can be asking.
      if (callers.length === 0) return false;
      for (const caller of callers.flatMap((call) => enclosingFunction(call) ?? [])) readers.add(caller);
    }
    if (conductsOfAll(program, functions).has("acts")) return false;
  }
  return true;
}

import { NEVER_THROWS } from "../../spec/effects/npm.ts";
import { isPartOfRequest, readsScope, tellsOfCaller } from "../model/caller.ts";
import { kindOfCall } from "../model/effects/call-kinds.ts";
import { choosesLevel, effectOf } from "../model/effects/library-calls.ts";
import { argumentFor, type Frame } from "../program/frames.ts";
import { isTestedAbove, subjectOf } from "../model/presence.ts";
import { isHeaderRead, isInitializeTest } from "../model/session-code.ts";
import type { SessionValues } from "../model/session-values.ts";
import { soleValueOf } from "../program/definitions.ts";
import { isCall } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { bindingOf } from "../program/scopes.ts";
import {
  type CallNode,
  type FunctionNode,
  isAccess,
  isFunctionNode,
  methodCall,
  ownDescendants,
  unwrap,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";

/** The methods of texts, lists and numbers that only give a value. */
const OF_VALUES =
  /^(slice|substring|substr|at|trim\w*|pad\w+|split|join|concat|includes|(starts|ends)With|indexOf|to(String|Fixed|ISOString|LowerCase|UpperCase))$/;

const ERA_TEST = /^(isLegacyRequest|toWebRequest|isModernHttpRequest)$/;

/** Tells the expressions that cannot throw for one caller and not for another, and so are nobody's check. */
export class Harmless {
  readonly #program: Program;
  readonly #sessions: SessionValues;

  constructor(program: Program, sessions: SessionValues) {
    this.#program = program;
    this.#sessions = sessions;
  }

  /** Whether a value depends on the request, other than on its session and on whether it is a handshake. */
  tellsOfCaller(node: ts.Node, frame?: Frame): boolean {
    const program = this.#program;
    const isExempt = (part: ts.Node): boolean =>
      isFunctionNode(part) ||
      isHeaderRead(program, part) ||
      isInitializeTest(program, part) ||
      ((ts.isIdentifier(part) || isAccess(part)) && this.#sessions.isAny(part));
    return tellsOfCaller(program, node, isExempt, frame);
  }

  /** For what throws without a user: `req.user.name`, `...req.user.roles`, `"name" in req.user`, `checks[req.user]()`. */
  isSafeRead(node: ts.Node, frame: Frame | undefined): boolean {
    // A promise that was picked for the caller may be a rejected one.
    if (ts.isAwaitExpression(node) && !isCall(unwrap(node.expression)))
      return !this.tellsOfCaller(node.expression, frame);
    if (isCall(node) && choosesLevel(this.#program, node)) return true;
    const subject = subjectOf(node);
    return !subject || ts.isOptionalChain(subject) || this.#isThere(subject, frame);
  }

  /** For a call into a library that changes nothing. */
  isSafeCall(call: CallNode, frame: Frame | undefined): boolean {
    const program = this.#program;
    const externals = program.externalsOf(call.expression);
    const { receiver, name = "" } = methodCall(call) ?? {};
    if (isHeaderRead(program, call) || isInitializeTest(program, call)) return true;
    // A date that is made of nothing has no such text.
    if (receiver && name === "toISOString" && this.tellsOfCaller(receiver, frame)) return false;
    if (ERA_TEST.test(program.helperOf(call.expression) ?? program.sdkExportOf(call.expression)?.path ?? ""))
      return true;
    if (externals.length > 0 && externals.every(({ module, path }) => NEVER_THROWS.test(`${module}:${path}`)))
      return true;
    if (receiver && /^(get|header)$/.test(name) && isPartOfRequest(program, { node: receiver, frame }))
      return call.arguments?.length === 1;
    const givesValue = OF_VALUES.test(name) || (!!receiver && this.#isPlainData(receiver));
    const isOfLibrary =
      externals.some((value) => effectOf(value) !== "pure") && !(receiver && this.#sessions.isId(receiver));
    return givesValue && !isOfLibrary && kindOfCall(program, call) === "pure";
  }

  #isPlainData(node: ts.Expression): boolean {
    const made = this.#program.resolve(node);
    return ts.isArrayLiteralExpression(made) || ts.isRegularExpressionLiteral(made) || this.#sessions.isId(node);
  }

  /** `new Logger(tag)`, or a function of the project whose one result is made on the spot. */
  #makesObject(call: CallNode): boolean {
    const callees = this.#program.calleesOf(call);
    const isMaker = ({ body }: FunctionNode): boolean => {
      const last = ts.isBlock(body) ? body.statements.at(-1) : body;
      const result = last && ts.isReturnStatement(last) ? last.expression : last;
      const made = result && ts.isExpression(result) ? unwrap(result) : undefined;
      const isOnlyResult = ownDescendants(body, ts.isReturnStatement).length <= 1;
      return isOnlyResult && !!made && (ts.isObjectLiteralExpression(made) || ts.isNewExpression(made));
    };
    return ts.isNewExpression(call) || (callees.length > 0 && callees.every(isMaker));
  }

  #isThere(start: ts.Expression, frame: Frame | undefined): boolean {
    const node = unwrap(start);
    if (node.kind === ts.SyntaxKind.NullKeyword) return false;
    if (!this.tellsOfCaller(node, frame) || isPartOfRequest(this.#program, { node, frame }) || isTestedAbove(node))
      return true;
    if (ts.isBinaryExpression(node))
      return !/^(&&|\|\||\?\?)$/.test(node.operatorToken.getText()) || this.#isThere(node.right, frame);
    if (readsScope(this.#program, node)) return false;
    if (isCall(node))
      return this.#program.externalsOf(node.expression).length > 0 || isOfValue(node) || this.#makesObject(node);
    const binding = bindingOf(node);
    if (!binding) return !isAccess(node) && !ts.isConditionalExpression(node) && !ts.isAwaitExpression(node);
    const { declaration } = binding;
    const passed = ts.isParameter(declaration) ? argumentFor(declaration, frame) : undefined;
    if (passed) return !!passed.given && this.#isThere(passed.given, passed.at);
    const value = soleValueOf(binding);
    return value !== undefined && this.#isThere(value, frame);
  }
}

function isOfValue(call: CallNode): boolean {
  return OF_VALUES.test(methodCall(call)?.name ?? "");
}

import type { Finding } from "../../core/finding.ts";
import { refuse } from "../../core/refusal.ts";
import { META_KEYS } from "../../spec/revision.ts";
import { bindingOf } from "../program/scopes.ts";
import {
  type AccessNode,
  descendants,
  fileOf,
  type FunctionNode,
  isAccess,
  memberName,
  parametersOf,
  spanOf,
  unwrap,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Analysis, Detector } from "../model/analysis.ts";

/** A read of `_meta.client` in a handler behind the SDK. */
export interface DraftRead {
  readonly access: AccessNode | ts.BindingElement;
  /** The context whose `_meta` it is. */
  readonly context?: ts.Expression;
  /** Or the low-level handler whose request's it is. */
  readonly handler?: FunctionNode;
}

export function draftReadsOf({ program, isTest }: Analysis): DraftRead[] {
  const ownerOf = (node: ts.Node, name: string): ts.Expression | undefined => {
    const resolved = program.resolve(node);
    // `const meta = request.params._meta ?? {}`
    const access = ts.isBinaryExpression(resolved) ? unwrap(resolved.left) : resolved;
    return isAccess(access) && memberName(access) === name ? access.expression : undefined;
  };
  const destructured = program.trees
    .filter(({ text }) => text.includes("_meta"))
    .flatMap((tree) => descendants(tree, ts.isBindingElement));
  return [...program.accesses, ...destructured].flatMap((access): DraftRead[] => {
    if (memberName(access) !== "client" || isTest(fileOf(access))) return [];
    const meta = ts.isBindingElement(access) ? access.parent.parent.initializer : access.expression;
    const owner = meta && ownerOf(meta, "_meta");
    if (!owner) return [];
    const context = ownerOf(owner, "mcpReq") ?? owner;
    if (program.sdkValuesOf(context, "context").length > 0) return [{ access, context }];
    const request = ownerOf(owner, "params");
    const declaration = request && bindingOf(unwrap(request))?.declaration;
    const handlers = program.registrations.flatMap(({ kind, functions }) => (kind === "request" ? functions : []));
    const handler = handlers.find((fn) => declaration !== undefined && parametersOf(fn)[0] === declaration);
    return handler ? [{ access, handler }] : [];
  });
}

/** The rewrite needs an expression to replace, and a name for the context where it is. */
export function canRewrite({ access, context, handler }: DraftRead): boolean {
  if (ts.isBindingElement(access)) return false;
  const second = handler && parametersOf(handler)[1];
  if (handler) return second ? ts.isIdentifier(second.name) : true;
  const binding = context && bindingOf(unwrap(context));
  return binding !== undefined && ts.findAncestor(access, (node) => node === binding.scope) !== undefined;
}

export const detectDraftReads: Detector = (analysis) =>
  draftReadsOf(analysis).map((read): Finding => ({
    ...spanOf(read.access),
    rule: "draft-wire",
    severity: "error",
    message: `No client sends \`_meta.client\`. The final revision calls it "${META_KEYS.clientInfo}".`,
    refusal: canRewrite(read)
      ? undefined
      : refuse("untraced-sdk-use", spanOf(read.access), "Read it from the handler's `ctx.mcpReq.envelope`."),
  }));

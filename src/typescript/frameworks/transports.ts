import { type Refusal, refuse } from "../../core/refusal.ts";
import { isFrameworkTransport } from "../../spec/npm-frameworks.ts";
import type { Analysis } from "../model/analysis.ts";
import type { Entry } from "../model/entries.ts";
import { optionOf } from "../model/options.ts";
import { methodCall, spanOf } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";

/** The entry points whose transport is a framework's. */
export function frameworkTransports({ program, model }: Analysis): (Entry & { readonly node: ts.NewExpression })[] {
  return model.entries.filter(
    (entry): entry is Entry & { readonly node: ts.NewExpression } =>
      ts.isNewExpression(entry.node) && program.externalsOf(entry.node.expression).some(isFrameworkTransport),
  );
}

/** What the SDK's own Fetch transport could not do in its place. */
export function obstacleToReplacing(analysis: Analysis, isOwn: (node: ts.Node) => boolean): Refusal | undefined {
  const { program } = analysis;
  const blocked = (at: ts.Node, detail: string): Refusal => refuse("npm-framework", spanOf(at), detail);
  for (const { node, handles } of frameworkTransports(analysis).filter((entry) => isOwn(entry.node))) {
    const hook = optionOf(program, node.arguments?.[0], "onsessiondisconnected");
    if (hook) return blocked(hook, "The SDK's transport has no such hook.");
    const unclear = handles.find(({ arguments: [context] }) => !context || !ts.isIdentifier(context));
    if (unclear) return blocked(unclear, "Pass Hono's context by its name, so that its request can be taken from it.");
  }
  // The framework's transport answers through the context, and the SDK's with a response of its own.
  const header = program.calls.find((call) => {
    const { receiver, name } = methodCall(call) ?? {};
    const isOnContext = name === "header" && call.arguments.length > 1 && !!receiver && ts.isIdentifier(receiver);
    const block = isOnContext && isOwn(call) ? ts.findAncestor(call, ts.isFunctionLike) : undefined;
    return block && /\bnext\(|\.handleRequest\(/.test(block.getSourceFile().text.slice(call.end, block.end));
  });
  return header && blocked(header, "This header would be missing from the answers. Set it on `c.res.headers` instead.");
}

import { type Refusal, refuse, Refused } from "../../core/refusal.ts";
import { type Entry, mayBe } from "../model/entries.ts";
import type { Program } from "../program/program.ts";
import { descendants, fileOf, isAccess, isFunctionNode, memberName, methodCall, spanOf } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Analysis } from "../model/analysis.ts";

export function tangled(node: ts.Node, detail: string): Refused {
  return new Refused("tangled-route", spanOf(node), detail);
}

/** Throws if the project changes what an HTTP transport does with messages, which a handler would not repeat. */
export function checkUnpatched({ program, isTest }: Analysis, { node, handles }: Entry): void {
  if (handles.length === 0) throw tangled(node, "Nothing in this package gives this transport a request.");
  const patch = program.assignments.find(
    ({ left }) =>
      isAccess(left) &&
      mayBe(program, left.expression, node) &&
      /^(onmessage|send|handle\w+|start|_\w+)$/.test(memberName(left) ?? "") &&
      !isTest(fileOf(left)),
  );
  const override = program
    .valuesOf(node)
    .flatMap((value) =>
      value.kind === "instance"
        ? value.node.members.filter((member) => isFunctionNode(member) && !ts.isConstructorDeclaration(member))
        : [],
    );
  const [place] = [...(patch ? [patch] : []), ...override];
  if (place)
    throw new Refused(
      "patched-transport",
      spanOf(place),
      "2026-07-28 requests do not pass through this transport, so they would miss this.",
    );
}

/** Throws unless a transport is a lasting two-way channel, which `serveStdio` can serve as it does stdio. */
export function checkDuplex(program: Program, { node }: Entry): void {
  const values = program.valuesOf(node);
  const classes = values.flatMap((value) =>
    value.kind === "instance" || (value.kind === "object" && ts.isObjectLiteralExpression(value.node))
      ? value.node
      : [],
  );
  const receives = (type: ts.Node): boolean =>
    descendants(type, ts.isCallExpression).some(
      (call) =>
        /^(on|addEventListener)$/.test(methodCall(call)?.name ?? "") &&
        /^(message|data|line)$/.test(String(program.constantOf(call.arguments[0] ?? call))),
    ) ||
    descendants(type, ts.isBinaryExpression).some(
      ({ left }) =>
        isAccess(left) && memberName(left) === "onmessage" && left.expression.kind !== ts.SyntaxKind.ThisKeyword,
    );
  const speaksHttp = (type: ts.Node): boolean =>
    /\b(handleRequest|handlePostMessage|writeHead|statusCode)\b/.test(type.getText());
  if (classes.length > 0 && classes.every((type) => receives(type) && !speaksHttp(type))) return;
  const library = program.externalsOf(node).find(({ module }) => module !== "global")?.module;
  const detail = library
    ? `This transport comes from ${library}, and is not known to carry 2026-07-28.`
    : classes.length > 0
      ? "This transport is not a lasting two-way channel."
      : "This transport comes from outside the package.";
  throw new Refused("custom-transport", spanOf(node), detail);
}

/** Version 1 took the caller's headers from a transport as `requestInfo`. Version 2 ignores that, so handlers would lose them. */
export function lostRequestInfo({ program, model, isTest }: Analysis): Refusal | undefined {
  const isRead = (node: ts.Node): node is ts.Node =>
    (isAccess(node) || ts.isBindingElement(node)) && memberName(node) === "requestInfo";
  const mayPass = ({ node }: Entry): boolean => {
    const classes = program.valuesOf(node).flatMap((value) => (value.kind === "instance" ? value.node : []));
    const delivers = (call: ts.CallExpression): boolean =>
      /onmessage/.test(call.expression.getText()) && call.arguments.length > 1;
    return classes.length === 0 || classes.some((type) => descendants(type, ts.isCallExpression).some(delivers));
  };
  const entry = model.entries.find((one) => one.transport === "custom" && mayPass(one));
  const trees = entry ? program.trees.filter(({ fileName }) => !isTest(fileName)) : [];
  const detail = "Handlers read the headers that this transport passes as `requestInfo`, which the new SDK ignores.";
  return entry && trees.some((tree) => descendants(tree, isRead).length > 0)
    ? refuse("custom-transport", spanOf(entry.node), detail)
    : undefined;
}

import { argumentFor } from "../../src/no-sdk/code/calls.ts";
import type { Flow } from "../../src/no-sdk/code/flow.ts";
import {
  ancestorsOf,
  child,
  childrenAs,
  contains,
  isTarget,
  isTopLevel,
  nameOfFunction,
  type Node,
  nodesIn,
  ownerOf,
  statementOf,
  statementsOf,
  textOf,
  type Variable,
} from "../../src/no-sdk/code/tree.ts";
import { isPure } from "../../src/no-sdk/model/effects.ts";
import type { Rewrite } from "./rewrite.ts";

/** How often each variable, parameter and member is mentioned, by a key that outlasts edits. */
export type Mentions = ReadonlyMap<string, number>;

function keyOf(variable: Variable): string {
  const [definition] = variable.definitions;
  const owner =
    definition && !isTopLevel(variable, definition.source)
      ? ownerOf(definition.parent?.kind === "function" ? definition.parent : definition)
      : undefined;
  return `${variable.scope.file} ${owner ? (nameOfFunction(owner) ?? "(anonymous)") : ""} ${variable.name}`;
}

export function countMentions({ nodes }: Flow): Mentions {
  const counts = new Map<string, number>();
  for (const node of nodes) {
    const isImported = node.kind === "specifier" || (node.kind === "entry" && node.parent?.kind === "pattern");
    const key = node.variable
      ? keyOf(node.variable)
      : node.kind === "member" || isImported
        ? `.${node.name}`
        : undefined;
    if (key !== undefined) counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  return counts;
}

/** Deletes what was in use before the old era was dropped, and no longer is. */
export function sweep(rewrite: Rewrite, before: Mentions): void {
  const { server, editor, reader } = rewrite;
  const { flow } = server;
  const now = countMentions(flow);
  const lost = (key: string): boolean => (now.get(key) ?? 0) < (before.get(key) ?? 0);
  const memberReads = new Set(
    flow.nodes.flatMap((node) =>
      (node.kind === "member" && !isTarget(node)) ||
      node.parent?.kind === "pattern" ||
      (node.kind === "specifier" && node.value !== undefined)
        ? [node.name]
        : [],
    ),
  );
  const isOrphan = (variable: Variable, source: Node["source"]): boolean => {
    const isShared = isTopLevel(variable, source);
    const isExport = (read: Node): boolean =>
      isShared &&
      ownerOf(read).kind === "module" &&
      (read.parent?.kind === "specifier" || /^(module\.)?exports\b/.test(source.text.slice(statementOf(read).start)));
    const isOwn = (read: Node): boolean =>
      read.parent?.operator === "global" ||
      variable.definitions.some(
        ({ parent }) => parent && (parent.kind === "function" || parent.kind === "class") && contains(parent, read),
      );
    const isImport = variable.definitions.some(
      ({ parent }) => parent?.kind === "specifier" || parent?.kind === "entry",
    );
    const isUsedElsewhere = isShared && !isImport && memberReads.has(variable.name);
    const isUsed = isUsedElsewhere || variable.reads.some((read) => !isExport(read) && !isOwn(read));
    const wasUsed = lost(keyOf(variable)) || (isShared && !isImport && lost(`.${variable.name}`));
    return wasUsed && !isUsed;
  };
  for (const source of flow.modules.sources)
    for (const variable of source.variables) if (isOrphan(variable, source)) removeVariable(rewrite, variable);

  for (const node of flow.nodes) {
    if (reader.isHelper(node) || editor.isRemoved(node)) continue;
    const isField =
      node.role === "member" ||
      (node.kind === "member" &&
        node.role === "target" &&
        (child(node, "object")?.kind === "self" || child(node, "object")?.name === "state"));
    if (isField && node.name !== undefined && lost(`.${node.name}`) && !memberReads.has(node.name))
      removeField(rewrite, node);
  }
}

function removeVariable(rewrite: Rewrite, variable: Variable): void {
  const { server, editor } = rewrite;
  const holders = variable.definitions.flatMap(({ parent }) => parent ?? []);
  if (holders.some((holder) => holder.kind === "assign" && !isInert(server, child(holder, "value")))) return;
  for (const holder of holders) {
    if (holder.kind === "assign") removeAssignment(rewrite, holder);
    else if (holder.kind === "parameter") removeParameter(rewrite, holder);
    else if (holder.kind === "function" || holder.kind === "class") {
      if (holder.role === "statement" && (holder.kind === "class" || !child(holder, "decorator")))
        editor.remove(holder);
    } else if (holder.kind === "specifier" || holder.kind === "entry") removeFromList(rewrite, holder);
  }
  for (const read of variable.reads.filter(
    (one) => holders.every((holder) => editor.isRemoved(holder)) && !editor.isRemoved(one),
  )) {
    const item = read.parent?.operator === "global" ? read : read.parent;
    if (item) editor.remove(item.kind === "assign" || item.parent?.children.length === 1 ? statementOf(item) : item);
  }
}

function removeField(rewrite: Rewrite, node: Node): void {
  const { server, editor } = rewrite;
  // The fields of a dataclass are also its constructor's parameters.
  const isPositional = (field: Node): boolean =>
    rewrite.dialect.isIndented &&
    child(field, "type") !== undefined &&
    !/^(\{\}|(dict|set)\(\))$/.test(textOf(child(field, "value") ?? field));
  if (node.kind === "member" && node.parent) removeAssignment(rewrite, node.parent);
  else if (
    node.kind === "field" ? !isPositional(node) && isInert(server, child(node, "value")) : !child(node, "decorator")
  )
    editor.remove(node);
}

function removeAssignment({ server, editor }: Rewrite, assign: Node): void {
  const statement = assign.role === "statement" ? assign : assign.parent;
  if (
    !statement ||
    (statement.kind !== "statement" && statement !== assign) ||
    !isInert(server, child(assign, "value"))
  )
    return;
  editor.remove(statement === assign || statement.children.length === 1 ? statement : assign);
}

function isInert(server: Rewrite["server"], node: Node | undefined): boolean {
  return (
    !node ||
    nodesIn(node, ({ kind }) => kind !== "function").every(
      (one) =>
        (one.kind !== "call" ||
          node.kind === "function" ||
          isPure(one, server.flow) ||
          isLoading(one) ||
          server.tests.ids.reads.includes(one)) &&
        one.operator !== "+=",
    )
  );
}

function isLoading(call: Node): boolean {
  return child(call, "callee")?.name === "require" || /^R?Lock$/.test(child(call, "callee")?.name ?? "");
}

/** An imported name, or a part of a pattern. The last one takes its statement along. */
function removeFromList(rewrite: Rewrite, item: Node): void {
  const { editor } = rewrite;
  const list = item.parent;
  if (!list || list.source.text[list.start] === "[" || list.children.some(({ operator }) => operator === "rest"))
    return;
  const isBraced = (one: Node): boolean => one.name !== "default" && one.name !== "*";
  const others = list.children.filter((other) => other !== item && !editor.isRemoved(other));
  if (others.length === 0 && list.kind === "import") editor.remove(list);
  else if (others.length === 0 && list.parent?.kind === "assign") removeAssignment(rewrite, list.parent);
  else if (
    others.length === 0 &&
    list.parent &&
    childrenAs(ownerOf(list), "parameter").at(-1) === list.parent &&
    !child(list.parent, "type")
  )
    editor.remove(list.parent);
  else if (
    list.kind !== "import" ||
    editor.dialect.isIndented ||
    list.children.every(isBraced) ||
    (isBraced(item) && others.some(isBraced))
  )
    editor.remove(item);
  else if (isBraced(item))
    editor.replace(
      { ...item, start: others[0]?.end ?? item.start, end: item.source.text.indexOf("}", item.end) + 1 },
      "",
    );
  else editor.replace({ ...item, end: item.source.text.indexOf("{", item.end) }, "");
}

function removeParameter({ server, editor, dialect }: Rewrite, parameter: Node): void {
  const { flow } = server;
  const fn = ownerOf(parameter);
  const links = flow.calls.to(fn);
  const isOwnSignature =
    links.length > 0 &&
    links.every(({ call, isDirect }) => isDirect && flow.calls.from(call).length === 1) &&
    fn.operator === undefined;
  const args = links.flatMap((link) => argumentFor(link, parameter) ?? []);
  const isSession =
    server.tests.ids.isId(parameter) ||
    (flow.valuesOf(parameter).length === 0 && args.every(({ kind }) => kind === "literal"));
  const isLast = childrenAs(fn, "parameter").at(-1) === parameter;
  if (parameter.operator === "field") return;
  if (
    isOwnSignature &&
    (isSession || !dialect.isIndented) &&
    args.every((argument) =>
      nodesIn(argument).every((node) => node.kind !== "call" || server.tests.ids.reads.includes(node)),
    )
  ) {
    editor.remove(parameter);
    for (const argument of args) editor.remove(argument.role === "argument" ? argument : (argument.parent ?? argument));
  } else if (isSession && links.length === 0 && server.tests.ids.reads.includes(parameter)) editor.remove(parameter);
  else if (
    !dialect.isIndented &&
    isLast &&
    links.every(({ call }) => flow.calls.from(call).length > 1) &&
    !child(parameter, "type")
  )
    editor.remove(parameter);
  else if (!dialect.isIndented && !child(parameter, "target")?.name?.startsWith("_"))
    editor.wrap(child(parameter, "target") ?? parameter, "_");
}

/** Deletes the conditions, loops and constructors that the sweep left empty. */
export function sweepEmpty({ server, editor, reader }: Rewrite, wasEmpty: ReadonlySet<string>): void {
  const { flow } = server;
  for (const node of emptyNodes(flow)) {
    if (
      reader.isHelper(node) ||
      wasEmpty.has(signatureOf(node)) ||
      ancestorsOf(node).some((above) => editor.isRemoved(above))
    )
      continue;
    if (node.kind !== "function") editor.remove(node);
    else if (node.name === "constructor") {
      if (!child(node, "parameter")) editor.remove(node);
    } else {
      // A timer or a call whose function has nothing left to do.
      const uses = flow.nodes.filter(
        (one) =>
          (one.role === "argument" ||
            one.role === "callee" ||
            (one.parent?.kind === "entry" && one.parent.name === "target")) &&
          flow.functionsOf(one).length === 1 &&
          flow.functionsOf(one)[0] === node,
      );
      for (const statement of uses.map(statementOf))
        if (
          statement.kind === "statement" &&
          child(statement, "value")?.kind !== "assign" &&
          statement.role === "statement"
        )
          editor.remove(statement);
    }
  }
}

export function emptyNodes(flow: Flow): Node[] {
  const isEmpty = (body: Node | undefined): boolean =>
    !body ||
    (body.kind === "block" &&
      statementsOf(body).every(
        (one) => one.operator === "pass" || (child(one, "value")?.kind === "literal" && one.kind === "statement"),
      ));
  const isIdle = (part: Node): boolean =>
    part.role === "body" ||
    part.role === "consequence" ||
    nodesIn(part).every((one) => one.kind !== "assign" && (one.kind !== "call" || isPure(one, flow)));
  return flow.nodes.filter((node) => {
    if (node.kind === "function") return isEmpty(child(node, "body"));
    const isLoop = node.kind === "loop" && child(node, "value") && child(node, "body");
    return (
      (node.kind === "if"
        ? !child(node, "else") && isEmpty(child(node, "consequence"))
        : isLoop && isEmpty(child(node, "body"))) && node.children.every(isIdle)
    );
  });
}

export function signatureOf({ file, source, start }: Node): string {
  return `${file} ${source.text.slice(start, start + 200).split("\n", 1)[0]}`;
}

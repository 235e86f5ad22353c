import { DISCOVER } from "../../src/spec/revision.ts";
import { argumentFor } from "../../src/no-sdk/code/calls.ts";
import {
  ancestorsOf,
  calledName,
  child,
  childrenAs,
  contains,
  enclosing,
  nameOfFunction,
  type Node,
  nodesIn,
  outermost,
  ownerOf,
  resultsOf,
  statementOf,
  statementsOf,
  textOf,
  type Variable,
} from "../../src/no-sdk/code/tree.ts";
import type { Branch } from "../../src/no-sdk/model/dispatch.ts";
import { quote } from "../../src/no-sdk/model/effects.ts";
import { FEATURE_METHODS, INITIALIZE } from "../../src/no-sdk/model/methods.ts";
import type { Server } from "../../src/no-sdk/server/server.ts";
import { alwaysLeaves } from "../../src/no-sdk/code/control.ts";
import { Editor } from "./editor.ts";
import { marginOf, startsLine, startWithComments } from "./layout.ts";
import { type Rewrite, untraced } from "./rewrite.ts";
import { sliceAnswer } from "./slice.ts";

/**
 * Adds a `server/discover` branch beside the `initialize` branch, as a copy of it that only answers. So it passes
 * the same guards, and sends its reply in the server's own way. Each function on the way to the answer is copied too.
 */
export function addDiscover(rewrite: Rewrite): void {
  const { server, dialect } = rewrite;
  const { flow, answerPath } = server;
  const [answer] = answerPath;
  const isPlain = server.answer?.kind === "object" || (server.answer && calledName(server.answer) === "dict");
  if (!answer || !isPlain)
    throw untraced(
      server.answer ?? server.branches[0]?.label ?? (server.roots[0] as Node),
      "The answer to `initialize` is not a plain object that is built in sight of its branch.",
    );

  let copy = new Editor(dialect);
  const isShorthand = answer.parent?.kind === "entry" && answer.parent.start === answer.start;
  const parentheses =
    outermost(answer).role === "body" && answer.parent?.children.length === 1 ? answer.parent : undefined;
  const helpers = ["discoverResult", ...(mayOfferLegacyFeatures(server) ? ["withoutLegacyFeatures"] : [])];
  const calls = helpers.map((name) => `${rewrite.helper(name, answer)}(`).join("");
  copy.wrap(answer, `${isShorthand ? `${answer.name}: ` : ""}${calls}`, ")".repeat(helpers.length));
  if (parentheses?.kind === "wrap") {
    copy.replace({ ...parentheses, end: answer.start }, "");
    copy.replace({ ...parentheses, start: answer.end }, "");
  }
  for (const [index, step] of answerPath.entries()) {
    const fn = ownerOf(step);
    const call = answerPath[index + 1];
    const filed = server.branches.find(({ method, handlers }) => method === INITIALIZE && handlers.includes(fn));
    if (filed) return copyTableEntry(rewrite, copy, fn, filed);
    if (!call) return copyBranch(rewrite, copy, step);

    // `result, session_id = on_initialize(params)` loses its second half on both sides.
    const halves = [child(outermost(call).parent, "target"), ...resultsOf(fn)].map((tuple) =>
      tuple?.kind === "array" && dialect.isIndented ? tuple.children.at(-1) : undefined,
    );
    const [received, ...returned] = halves.every(server.tests.ids.isId) ? halves : [];
    for (const half of returned) if (half) copy.remove(half);
    const unused = unusedParameters(rewrite, copy, fn, false);
    const name = copyFunction(rewrite, copy, fn);
    copy = new Editor(dialect);
    rename(rewrite, copy, child(call, "callee"), name);
    if (received) copy.remove(received);
    const link = flow.calls.from(call).find(({ callee }) => callee === fn);
    for (const parameter of unused) {
      const argument = link && argumentFor(link, parameter);
      if (argument) copy.remove(argument.role === "argument" ? argument : (argument.parent ?? argument));
    }
  }
}

/** Lets `server/discover` through a list of all the methods that the server knows, and wherever browsing is open. */
export function admitDiscover({ server, editor, dialect }: Rewrite): void {
  const features = new Set(server.branches.map(({ method }) => method).filter((method) => FEATURE_METHODS.has(method)));
  const { modules, nodes } = server.flow;
  // The same names in a tool's schema or in an error's text are data. A message's own type or schema is a test.
  const isConsulted = (item: Node): boolean =>
    server.branches.some(({ label }) => label === item) ||
    ancestorsOf(item).some(({ role }) => role === "type") ||
    (item.role === "key" && !enclosing(item, "function", "class")) ||
    nodes.some((node) => isMessageSchemaOf(item, node, server));
  const listsAll = (item: Node): boolean => {
    // The keys are those of Python's `Literal["initialize", ...]`.
    const isListed = (item.parent?.kind === "array" || item.role === "key") && modules.constantOf(item) === INITIALIZE;
    const listed =
      isListed && isConsulted(item) ? item.parent?.children.map((other) => modules.constantOf(other)) : undefined;
    return listed !== undefined && [...features].every((feature) => listed.includes(feature));
  };
  const closed = server.closedTests().map(({ test, label }) => {
    if (!label) throw untraced(test, `${quote(test)} lets \`initialize\` through, and not \`${DISCOVER}\`.`);
    return label;
  });
  for (const label of new Set([...nodes.filter(listsAll), ...closed])) {
    const { parent } = label;
    const spelt = editor.string(DISCOVER, label);
    const subject = parent?.kind === "compare" ? parent.children.find((side) => side !== label) : undefined;
    if (parent && subject) {
      const twin = textOf(parent).replace(textOf(label), () => spelt);
      const joint = parent.operator === "==" ? "or" : "and";
      const isBare = parent.role === "test" || parent.parent?.operator === joint;
      editor.wrap(parent, isBare ? "" : "(", ` ${dialect[joint]} ${twin}${isBare ? "" : ")"}`);
    } else if (parent?.kind !== "case") editor.insertItem(label, spelt);
    else editor.wrap(label, dialect.isIndented ? `${spelt} | ` : `${spelt}:\n${marginOf(parent)}case `);
  }
}

/** Whether a node is the field `method` of a schema that has `jsonrpc` or `params` too, and lists this item. */
function isMessageSchemaOf(item: Node, node: Node, { flow }: Server): boolean {
  const isField =
    node.name === "method" &&
    node.parent?.children.some(({ name }) => name === "jsonrpc" || name === "params") &&
    !ancestorsOf(node).some(({ name = "" }) => /^input_?schema$/i.test(name));
  return Boolean(isField) && nodesIn(node).some((part) => contains(flow.modules.definitionOf(part), item));
}

/** Whether the capabilities may promise change notices or tasks. */
function mayOfferLegacyFeatures({ answer, flow }: Server): boolean {
  const mayOffer = (expression: Node | undefined): boolean => {
    const node = expression && flow.modules.definitionOf(expression);
    if (node?.kind !== "object") return node?.kind !== "literal";
    const isOffer = (entry: Node): boolean =>
      /^(listChanged|subscribe|tasks)$/.test(entry.name ?? "tasks") && child(entry, "value")?.value !== false;
    return node.children.some((entry) => isOffer(entry) || mayOffer(child(entry, "value")));
  };
  const isChanged = flow.nodes.some(
    ({ role, name }) => role === "target" && /^(listChanged|subscribe|tasks)$/.test(name ?? ""),
  );
  return (
    isChanged ||
    mayOffer(
      child(
        answer?.children.find(({ name }) => name === "capabilities"),
        "value",
      ),
    )
  );
}

/** Whether an enum or a type lists the methods, and so may not allow a comparison with another. */
function hasMethodType({ flow }: Server): boolean {
  const isType = ({ kind, role }: Node): boolean => role === "type" || (kind === "assign" && role === "statement");
  return flow.nodes.some((node) => node.value === INITIALIZE && ancestorsOf(node).some(isType));
}

/** Slices a function's copy, and takes out the parameters that it no longer reads. */
function unusedParameters({ server, dialect }: Rewrite, copy: Editor, fn: Node, keepsPositions: boolean): Node[] {
  const body = child(fn, "body") ?? fn;
  const needed = sliceAnswer(server, copy, body);
  const isNeeded = (parameter: Node): boolean =>
    nodesIn(parameter).some(({ role, variable }) => role === "target" && needed.has(variable as Variable));
  const parameters = childrenAs(fn, "parameter");
  const lastNeeded = parameters.findLastIndex(isNeeded);
  const unused = parameters.filter(
    (parameter, index) => !isNeeded(parameter) && (!keepsPositions || (!dialect.isIndented && index > lastNeeded)),
  );
  for (const parameter of unused) copy.remove(parameter);
  for (const parameter of parameters.filter((one) => !isNeeded(one) && !unused.includes(one) && !dialect.isIndented)) {
    const target = child(parameter, "target");
    if (target && !target.name?.startsWith("_")) copy.replace(target, `_${target.name ?? "unused"}`);
  }
  // A type such as `InitializeResult` does not describe the new answer.
  const type = child(fn, "type");
  const returnsAnswer = resultsOf(fn).some((result) =>
    server.flow.valuesOf(result).some(({ origin }) => origin === server.answer),
  );
  if (type && returnsAnswer && /initiali[sz]e/i.test(textOf(type)))
    copy.replace({ ...type, start: fn.source.text.lastIndexOf(")", type.start) + 1 }, "");
  return unused;
}

/** Writes the copy below the function, under a name of its own. */
function copyFunction(rewrite: Rewrite, copy: Editor, fn: Node): string {
  const { editor, server } = rewrite;
  const old = nameOfFunction(fn);
  const holder = fn.role === "statement" || fn.role === "member" ? fn : outermost(fn).parent;
  const whole = holder?.kind === "assign" ? statementOf(holder) : holder;
  if (old === undefined || !holder || !whole || fn.operator === "default")
    throw untraced(fn, "This function builds the answer to `initialize`, and cannot be copied for `server/discover`.");
  const taken = new Set(server.flow.nodes.map(({ name }) => name));
  const capital = (word: string): string => (/^[A-Z]/.test(word) ? "Discover" : "discover");
  const renamed = old.replace(/initiali[sz](e|ation)|init|handshake/i, capital);
  let name = renamed === old ? rewrite.dialect.name(`${old}ForDiscover`) : renamed;
  while (taken.has(name) || rewrite.helperUses.some(({ local }) => local === name))
    name = rewrite.dialect.name(`${name}Reply`);

  const target = child(holder, "target");
  const start = target
    ? target.end - old.length
    : whole.source.text.indexOf(old, childrenAs(fn, "decorator").at(-1)?.end ?? whole.start);
  copy.replace({ file: fn.file, start, end: start + old.length }, name);
  if (whole.role === "item") editor.insertItem(whole, copy.render(whole));
  else editor.insertAfter(whole, copy.render(whole), gapAround(rewrite, whole));
  for (const read of target?.variable?.reads ?? []) {
    const isExport =
      read.parent?.kind === "specifier" ||
      (read.parent?.kind === "entry" && read.parent.start === read.start && ownerOf(read).kind === "module");
    if (isExport && read.parent) editor.insertItem(read.parent, name);
    const exported = child(read.parent, "target");
    if (exported?.name === old && exported.kind === "member")
      editor.insertAfter(statementOf(read), textOf(statementOf(read)).replaceAll(old, name));
  }
  return name;
}

/** Makes a reference name the copy, and imports it if the original is imported. */
function rename({ editor }: Rewrite, copy: Editor, reference: Node | undefined, name: string): void {
  if (reference?.name === undefined) return;
  copy.replace({ ...reference, start: reference.end - reference.name.length }, name);
  for (const { parent } of reference.variable?.definitions ?? []) {
    if (parent?.kind === "specifier" || parent?.kind === "entry") editor.insertItem(parent, name);
  }
}

function copyTableEntry(rewrite: Rewrite, copy: Editor, fn: Node, { site, label }: Branch): void {
  const { editor, server } = rewrite;
  const method = editor.string(DISCOVER, site);
  unusedParameters(rewrite, copy, fn, true);
  if (site.role === "decorator") {
    copy.replace(label, method);
    copyFunction(rewrite, copy, fn);
    return;
  }
  const entry = contains(site, fn) ? copy : new Editor(rewrite.dialect);
  const reference = nodesIn(site).findLast(
    (node) =>
      node.name === nameOfFunction(fn) && node !== site && node !== fn && server.flow.functionsOf(node).includes(fn),
  );
  const name = entry === copy ? undefined : copyFunction(rewrite, copy, fn);
  const isShorthand = reference?.start === site.start;
  if (name !== undefined) rename(rewrite, isShorthand ? new Editor(rewrite.dialect) : entry, reference, name);
  if (isShorthand) entry.replace(site, `${method}: ${name}`);
  else if (label !== site) entry.replace(label, method);
  else {
    const start = site.source.text.indexOf(INITIALIZE, site.start);
    entry.replace({ ...site, start, end: start + INITIALIZE.length }, method);
  }
  if (site.role === "item") editor.insertItem(site, entry.render(site));
  else editor.insertAfter(statementOf(site), entry.render(statementOf(site)), gapAround(rewrite, statementOf(site)));
}

function copyBranch(rewrite: Rewrite, copy: Editor, step: Node): void {
  const { server, editor, dialect } = rewrite;
  const arm = [step, ...ancestorsOf(step)].find(({ parent }) => parent && server.live.has(parent));
  const owner = arm?.parent;
  if (!arm || !owner || (arm.kind !== "case" && arm.role !== "consequence"))
    throw untraced(step, "This answer to `initialize` is not in a branch that could be copied for `server/discover`.");
  sliceAnswer(server, copy, arm);
  const spelt = editor.string(DISCOVER, arm);
  const cast = hasMethodType(server) ? dialect.castToString(arm) : "";
  const method = cast ? `(${spelt}${cast})` : spelt;
  const { text } = arm.source;
  if (arm.kind === "case") {
    const labels = childrenAs(arm, "label");
    copy.replace({ ...arm, start: labels[0]?.start ?? arm.start, end: labels.at(-1)?.end ?? arm.start }, method);
    // The cases of a switch share one scope.
    const declares = statementsOf(arm).some(
      (statement) => statement.operator === "declare" && !copy.isRemoved(statement),
    );
    const colon = text.indexOf(":", labels.at(-1)?.end) + 1;
    if (declares) copy.insert(arm, colon, " {");
    const copied = copy.render(arm).trimEnd() + (declares ? `\n${marginOf(arm)}}` : "");
    const runsOn = arm.operator === "falls-through" && !alwaysLeaves(arm);
    return editor.insertAfter(arm, (runsOn ? editor.format("\tbreak;\n", arm) : "") + copied, gapAround(rewrite, arm));
  }

  const subject = server.branches
    .flatMap(({ subjects }) => subjects)
    .toSorted((a, b) => Number(contains(owner, b)) - Number(contains(owner, a)))
    .find((one) => ownerOf(one) === ownerOf(arm) && rewrite.isVisible(one, arm));
  if (!subject)
    throw untraced(owner, "The method is not in reach here, so no branch for `server/discover` can be added.");
  const test = `${textOf(subject)} ${dialect.equals} ${method}`;
  if (owner.kind === "conditional") return editor.wrap(owner, dialect.conditional(test, copy.render(arm), ""));
  const head = child(owner, "test") ?? owner;
  const between = dialect.isIndented
    ? `:\n${marginOf(owner)}${editor.styleAt(arm).indent}`
    : (/\)(\s*)$/.exec(text.slice(head.end, arm.start))?.[1] ?? " ");
  const start = dialect.isIndented && startsLine(arm) ? lineAfter(text, head.end) : arm.start;
  const body =
    start === arm.start ? between + copy.render(arm) : `:\n${copy.render(arm, { start, end: arm.end }).trimEnd()}`;
  const clause = `${dialect.condition(test)}${body}`;
  if (owner.role === "statement" && !child(owner, "else") && alwaysLeaves(arm))
    return editor.insertAfter(owner, `if ${clause}`, gapAround(rewrite, owner, true));
  const following = child(owner, "else");
  const joint =
    dialect.isIndented || arm.kind !== "block"
      ? `\n${marginOf(owner)}`
      : ((following && /^\s*/.exec(text.slice(arm.end))?.[0]) ?? " ");
  editor.insert(
    arm,
    dialect.isIndented ? lineAfter(text, arm.end) - 1 : arm.end,
    `${joint}${dialect.elseIf} ${clause}`,
  );
}

function lineAfter(text: string, offset: number): number {
  return `${text}\n`.indexOf("\n", offset) + 1;
}

/** The line breaks that set a node apart from its neighbours. */
function gapAround({ dialect }: Rewrite, node: Node, onlyIfBoth = false): string {
  if (!startsLine(node)) return "\n";
  const { text } = node.source;
  const above = /\n*$/.exec(text.slice(0, startWithComments(node, dialect.isIndented)).slice(-4))?.[0].length ?? 1;
  const below = /^\n*/.exec(text.slice(lineAfter(text, node.end) - 1, node.end + 200))?.[0].length ?? 1;
  const isLast = node.parent?.children.at(-1) === node;
  return "\n".repeat(
    Math.min(
      Math.max(onlyIfBoth ? Math.min(above, below) : isLast ? above : below, node.kind === "function" ? 2 : 1),
      3,
    ),
  );
}

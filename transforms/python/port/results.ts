import type { Handler } from "../../../src/python/model/model.ts";
import { STANDALONE } from "../../../src/python/model/sdk-facts.ts";
import type { Node } from "../../../src/python/program/node.ts";
import type { Program } from "../../../src/python/program/program.ts";
import { argumentOf, decoratorsOf, unwrap } from "../../../src/python/program/syntax.ts";
import { SINCE } from "../../../src/spec/pypi-sdks.ts";
import type { StepContext } from "../step.ts";
import { originsOf, returnedBy } from "./origins.ts";
import { isUsedElsewhere, optionsCallOf, type Registered } from "./registrations.ts";

const CONTENT = /^mcp\.types\.((Text|Image|Audio)?Content(Block)?|ResourceLink|EmbeddedResource)$/;
const SEQUENCES = /^(builtins|typing|collections\.abc)\.(list|tuple|set|List|Tuple|Set|Sequence|Iterable)$/;
const TYPE_WORDS = /^(builtins|typing|collections\.abc)\./;

/** A function's return annotation, or what that is another name for. */
function annotationOf(program: Program, fn: Node): Node | undefined {
  const annotation = fn.field("return_type");
  return annotation && program.resolve(annotation);
}

/** What each name in an annotation stands for; "" for one that is not a library's. */
function wordsOf(program: Program, annotation: Node | undefined, seen = new Set<Node>()): string[] {
  if (!annotation || seen.has(annotation)) return [];
  seen.add(annotation);
  if (annotation.type === "string") return /List|list|Sequence/.test(annotation.text) ? ["builtins.list", ""] : [""];
  if (!/^(identifier|attribute|member_type)$/.test(annotation.type))
    return annotation.children.flatMap((child) => wordsOf(program, child, seen));
  const alias = program.resolve(annotation);
  return alias === annotation ? [program.pathsOf(annotation)[0] ?? ""] : wordsOf(program, alias, seen);
}

/** The `Dict` of `Dict[str, Any]`, also inside `Annotated`. */
function dictOf(program: Program, annotation: Node | undefined): Node | undefined {
  const [head, ...rest] = annotation && /^(generic_type|subscript)$/.test(annotation.type) ? annotation.children : [];
  const first = rest[0]?.type === "type_parameter" ? rest[0].children[0] : rest[0];
  if (first && program.is(head, /^typing(_extensions)?\.Annotated$/)) return dictOf(program, program.resolve(first));
  return program.is(head, "typing.Dict") && first?.text === "str" ? head : undefined;
}

/** mcp 1 sent a `typing.Dict` under "result", and mcp 2 sends it bare. It still wraps a `Mapping`. */
function keepDicts(context: StepContext, { handlers, isComplete }: Registered, candidates: readonly Node[]): void {
  const { program, writer, note } = context;
  const affected = candidates.filter((fn) => dictOf(program, annotationOf(program, fn)));
  const canEdit = ({ fn, registration }: Handler): boolean =>
    fn.contains(dictOf(program, annotationOf(program, fn)) ?? registration) &&
    !isUsedElsewhere(context, fn, registration, "outside tests");
  if (affected.length === 0) return;
  if (!isComplete || !handlers.filter(({ fn }) => affected.includes(fn)).every(canEdit))
    return writer.enable("dict-results");
  for (const head of affected.flatMap((fn) => dictOf(program, annotationOf(program, fn)) ?? []))
    writer.replace(head, writer.import(head, "collections.abc", "Mapping"));
  note('Tools that return a `Mapping` keep sending it under "result", as mcp 1 sent a `typing.Dict`.');
}

/** mcp 1 repeated content blocks as structured content, and mcp 2 does so only if it is told to. */
function keepBlocks(context: StepContext, { handlers, isComplete }: Registered, candidates: readonly Node[]): void {
  const { program, writer } = context;
  const words = (fn: Node): string[] => wordsOf(program, fn.field("return_type"));
  const affected = candidates.filter((fn) => words(fn).some((word) => CONTENT.test(word)));
  const calls = handlers.filter(({ fn }) => affected.includes(fn)).map(optionsCallOf);
  const hasSchema = (fn: Node): boolean => words(fn).every((word) => CONTENT.test(word) || TYPE_WORDS.test(word));
  if (affected.length === 0) return;
  if (!isComplete || calls.includes(undefined) || !affected.every(hasSchema)) return writer.enable("content-results");
  for (const call of new Set(calls)) if (call) writer.setDefault(call, "structured_output", "True");
}

/** Early versions checked no result, so a tool that plainly belies its annotation worked. Returns the others. */
export function excuseMismatches({ program, writer }: StepContext, handlers: readonly Handler[]): Handler[] {
  const kindOf = (node: Node): string | undefined => /string$|^dictionary|^list/.exec(node.type)?.[0];
  const KINDS: Readonly<Record<string, string>> = { str: "string", dict: "dictionary", list: "list" };
  return handlers.filter((handler) => {
    const annotation = handler.fn.field("return_type");
    const [, word = ""] = /^([\w.]+)(\[[^|]*\])?$/.exec(annotation ? unwrap(annotation).text : "") ?? [];
    const isModel = annotation?.text === word && /(^|\.)[A-Z]\w*$/.test(word) && !program.is(annotation, TYPE_WORDS);
    const [expected, call] = [KINDS[word.toLowerCase()] ?? (isModel && "dictionary"), optionsCallOf(handler)];
    // A decorator of the project's own may answer in the tool's place, as with "Please sign in".
    const wrappers = decoratorsOf(handler.fn)
      .flatMap((decorator) => program.functionsOf(decorator))
      .flatMap((decorator) => returnedBy(decorator).flatMap((value) => program.functionsOf(value)));
    const origins = [handler.fn, ...wrappers]
      .flatMap(returnedBy)
      .flatMap((value) => (value ? originsOf(program, value) : []));
    const belies = origins.some((origin) => origin.type === "none" || (kindOf(origin) ?? expected) !== expected);
    if (!expected || !call || !belies) return true;
    if (handler.server === STANDALONE) writer.setDefault(call, "output_schema", "None");
    else writer.setDefault(call, "structured_output", "False");
    return false;
  });
}

/** Whether the new SDK would make an output schema for any of these tools, and check results against it. */
export function mayGainSchemas({ handlers, isComplete }: Registered): boolean {
  return !isComplete || handlers.some(({ fn }) => fn.field("return_type") !== undefined);
}

/** Keeps the structured content of the tools of mcp's `FastMCP`. */
export function keepResults(context: StepContext, all: Registered): void {
  const { program, model, sdks, writer } = context;
  if (sdks.mcp.predates(SINCE.mcpUsesSchemas)) return mayGainSchemas(all) ? writer.enable("unstructured") : undefined;
  const checked = sdks.mcp.ranBefore(SINCE.mcpUsesSchemas) ? excuseMismatches(context, all.handlers) : all.handlers;
  const handlers = checked.filter(
    (handler) => program.constantOf(argumentOf(optionsCallOf(handler) ?? handler.fn, "structured_output")) !== false,
  );
  const tools = { ...all, handlers };
  const candidates = all.isComplete ? [...new Set(handlers.map(({ fn }) => fn))] : model.nodes("function_definition");
  keepDicts(context, tools, candidates);
  keepBlocks(context, tools, candidates);
  const mayHoldNothing = (origin: Node): boolean =>
    origin.type !== "list" ||
    origin.children.length === 0 ||
    origin.children.some(({ type }) => type === "list_splat") ||
    origin.parent?.type === "assignment";
  const mayBeEmpty = (fn: Node): boolean =>
    wordsOf(program, fn.field("return_type")).some((word) => SEQUENCES.test(word)) &&
    !/^(dict|Dict|Mapping)\b/.test(fn.field("return_type")?.text ?? "") &&
    returnedBy(fn).some((value) => value && originsOf(program, value).some(mayHoldNothing));
  if (candidates.some(mayBeEmpty)) writer.enable("empty-lists");
}

import type { Span } from "../../core/edits.ts";
import { doubt, type Refusal } from "../../core/refusal.ts";
import { Flow } from "../../no-sdk/code/flow.ts";
import { Modules } from "../../no-sdk/code/modules.ts";
import type { Node as Lowered } from "../../no-sdk/code/tree.ts";
import { INITIALIZE, INITIALIZED } from "../../no-sdk/model/methods.ts";
import { type Divergence, Middleware } from "../../no-sdk/proofs/middleware.ts";
import type { Analysis } from "../model/analysis.ts";
import { isBehindEraCheck, isLogging } from "../model/uses.ts";
import { importedFiles } from "../model/workspace.ts";
import { lowerPython } from "../no-sdk/lower.ts";
import { pythonFiles } from "../no-sdk/reader.ts";
import type { Module } from "../program/module.ts";
import type { Node } from "../program/node.ts";
import type { Program } from "../program/program.ts";
import { bodyOf, classOf, decoratorsOf, headOf, nameOf, parametersOf, stringOf } from "../program/syntax.ts";
import { fallbackCode } from "./fallback.ts";
import { isHelperCode } from "../writer/helper-section.ts";

const NAMES_HANDSHAKE =
  /^("method": ?)?"?(initialize|notifications\/initialized|clientInfo|protocolVersion|mcp-protocol-version)"?$/i;
const NAMES_METHOD = /^\W*(init\w*|(tools|resources|prompts)(\/[\w/]*)?|\/(call|list|read|get))\W*$/;

/** What the project's own code does for the handshake, before the SDK sees it. */
export interface HandshakeCode {
  /** Each hook or branch that modern requests skip. One with no refusal is proved to do nothing but log. */
  readonly skipped: readonly { readonly at: Span; readonly refusals: readonly Refusal[] }[];
  /** The tests that let `initialize` past a check and not `server/discover`, with where they spell it. */
  readonly closed: readonly { readonly test: Node; readonly label: Node | undefined }[];
}

const known = new WeakMap<Program, HandshakeCode>();

export function handshakeCodeOf(analysis: Analysis): HandshakeCode {
  const code = known.get(analysis.program) ?? examine(analysis);
  known.set(analysis.program, code);
  return code;
}

function examine(analysis: Analysis): HandshakeCode {
  const { program, model } = analysis;
  const hooks = hooksOf(analysis);
  const modules = modulesToRead(analysis, hooks);
  if (modules.length === 0) return { skipped: [], closed: [] };

  const flow = new Flow(new Modules(pythonFiles(modules.map(lowerPython), program.layout)), () => false);
  const syntaxOf = (node: Lowered): Node => innermost(program.module(node.file)?.root, node);
  const middleware = new Middleware(flow, servedMethods(analysis), (node) => isHelperCode(syntaxOf(node)));
  const isExempt = (lowered: Lowered): boolean => {
    const node = syntaxOf(lowered);
    const definition = node.field("definition") ?? node;
    const isOwn = (fn: Node): boolean => fn === definition;
    return (
      isHelperCode(node) ||
      isBehindEraCheck(program, node) ||
      hooks.some(({ fn }) => isOwn(fn)) ||
      model.handlers.some(({ fn }) => isOwn(fn))
    );
  };
  const { divergences, closed } = middleware.branches(isExempt);
  const fallbacks = fallbackCode(analysis);
  const explained = ({ refusals }: Divergence, at: Span): HandshakeCode["skipped"][number] => ({
    at,
    refusals: refusals
      .filter((refusal) => !fallbacks.some((code) => code.contains(refusal)))
      .map((refusal) => doubt("handshake-hook", refusal, refusal.detail)),
  });
  const hooked = hooks.flatMap(({ fn, at }) => {
    const whole = fn.parent?.type === "decorated_definition" ? fn.parent : fn;
    const lowered = flow.nodes.find(
      ({ kind, file, start }) => kind === "function" && file === fn.file && start === whole.start,
    );
    if (!lowered) return [];
    const { refusals } = explained(middleware.hook(lowered), at);
    const logs = bodyOf(fn).filter((statement) => onlyLogs(program, statement));
    const isInLog = (refusal: Refusal): boolean => logs.some((statement) => statement.contains(refusal));
    return [{ at, refusals: isRepeatedForAll(program, fn) ? refusals.filter(isInLog) : refusals }];
  });
  return {
    skipped: [...hooked, ...divergences.map((found) => explained(found, syntaxOf(found.at).span))],
    closed: closed.map(({ test, label }) => ({ test: syntaxOf(test), label: label && syntaxOf(label) })),
  };
}

function onlyLogs(program: Program, statement: Node): boolean {
  const arm = statement.field("alternative") ? undefined : statement.field("consequence");
  if (arm) return arm.children.every((inner) => onlyLogs(program, inner));
  const [call] = statement.children;
  return statement.type === "expression_statement" && call?.type === "call" && isLogging(program, call);
}

/** Whether the same middleware runs the same statements for every request, and they do not look at the message. */
function isRepeatedForAll(program: Program, hook: Node): boolean {
  const stepsOf = (fn: Node): string[] =>
    bodyOf(fn).flatMap((statement) => (onlyLogs(program, statement) ? [] : statement.text));
  const [, message, next] = parametersOf(hook).map(({ name }) => name.text);
  const steps = stepsOf(hook);
  const looksAtMessage = new RegExp(String.raw`\b${message}\b`).test(
    steps.join().replaceAll(`${next}(${message})`, ""),
  );
  const others = classOf(hook)?.descendants("function_definition") ?? [];
  return (
    !looksAtMessage &&
    others.some(
      (fn) =>
        /^on_(request|message)$/.test(nameOf(fn) ?? "") &&
        decoratorsOf(fn).length === decoratorsOf(hook).length &&
        stepsOf(fn).join("\n") === steps.join("\n"),
    )
  );
}

/** The smallest node that holds a span. */
function innermost(node: Node | undefined, span: Span): Node {
  if (!node) throw new Error(`${span.file} is not part of the program`);
  const inner = node.children.find((one) => one.contains(span));
  return inner ? innermost(inner, span) : node;
}

/** The functions that the SDK calls for the handshake alone. */
function hooksOf({ program, model }: Analysis): { fn: Node; at: Span }[] {
  const methods = model.nodes("function_definition").filter((fn) => {
    const owner = nameOf(fn) === "on_initialize" ? classOf(fn) : undefined;
    const bases = owner ? program.ancestryOf(owner) : [];
    return bases.some((base) => base.kind === "external" && /^fastmcp\..*Middleware$/.test(base.path));
  });
  const registered = model.handlers.filter(({ role }) => role === INITIALIZE || role === INITIALIZED);
  return [
    ...methods.map((fn) => ({ fn, at: headOf(fn) })),
    ...registered.map(({ fn, registration }) => ({ fn, at: registration.span })),
  ];
}

function servedMethods({ model }: Analysis): string[] {
  const has = (kind: string): boolean => model.handlers.some(({ role }) => role.includes(kind));
  return [
    "tools/call",
    "tools/list",
    ...(has("resource") ? ["resources/read", "resources/list"] : []),
    ...(has("prompt") ? ["prompts/get", "prompts/list"] : []),
  ];
}

/** Those that may tell one method from another, their callers, and what they import. Most packages have none. */
function modulesToRead({ program, model }: Analysis, hooks: readonly { fn: Node }[]): Module[] {
  const own = program.modules.filter(({ file, fault }) => !model.isTest(file) && !fault?.cause.includes("nested"));
  const spells = (module: Module, pattern: RegExp): boolean =>
    module
      .nodes("string")
      .some(
        (string) => string.end - string.start < 60 && pattern.test(stringOf(string) ?? "") && !isHelperCode(string),
      );
  const importsOf = ({ file, text }: Module): Module[] =>
    importedFiles(text, file, program.layout).flatMap((imported) => program.module(imported) ?? []);
  const readsMethod = (module: Module): boolean => /\bmethod\b/.test(module.text);
  const naming = new Set(
    own.filter(
      (module) =>
        spells(module, NAMES_HANDSHAKE) ||
        /\bInitializeRequest/.test(module.text) ||
        (readsMethod(module) && spells(module, NAMES_METHOD)),
    ),
  );
  const hooked = hooks.map(({ fn }) => program.moduleOf(fn));
  if (naming.size + hooked.length === 0) return [];
  const callers = own.filter(
    (module) =>
      /\b(method|call_next|receive)\b/.test(module.text) && importsOf(module).some((other) => naming.has(other)),
  );
  const near = [...naming, ...hooked, ...callers];
  const imported = near.flatMap(importsOf);
  return [...new Set([...near, ...imported, ...imported.flatMap(importsOf)])];
}

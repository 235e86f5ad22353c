import { readFileSync } from "node:fs";
import { applyEdits, type Edit } from "../../core/edits.ts";
import { Module } from "../program/module.ts";
import type { Node } from "../program/node.ts";
import type { Parse } from "../program/parser.ts";
import { bodyOf, statementOf } from "../program/syntax.ts";
import type { NewImport } from "./imports.ts";
import { lineEnd, lineStart, PLAIN_STYLE, replacing, type Style } from "./text.ts";

/** A top-level name of one of the Python files in transforms/python/helpers. */
export interface HelperName {
  readonly part: string;
  readonly name: string;
}

export interface HelperRequest {
  readonly names: readonly HelperName[];
  /** A statement under the comment `# if: a, b & !c` is kept only if a is here, or b is and c is not. */
  readonly features: ReadonlySet<string>;
  /** The name that a definition or import gets where the code lands; undefined if it is there already. */
  readonly nameFor: (name: string, origin: NewImport | undefined) => { local: string; isPresent: boolean };
  readonly style: Style;
}

const PARTS = new URL("../../../transforms/python/helpers/", import.meta.url);
const sources = new Map<string, Module>();

export interface ComposedHelper {
  readonly imports: readonly NewImport[];
  readonly code: string;
  /** The helper code's own names for all that it defines. */
  readonly defined: ReadonlySet<string>;
}

/** The named definitions and all that they use, and nothing else. */
export function composeHelper(parse: Parse, { names, features, nameFor, style }: HelperRequest): ComposedHelper {
  const parts = new Map<string, Module>();
  const imports = new Map<string, NewImport>();
  const statements = new Map<Node, string | undefined>();
  const locals = new Map<string, string>();

  function include({ part, name }: HelperName): string {
    const module = parts.get(part) ?? loadPart(parse, part, features, style);
    parts.set(part, module);
    const entry = module.imports.find(({ local }) => local?.text === name);
    if (entry?.from?.startsWith(".")) return include({ part: entry.from.slice(1), name });
    const known = locals.get(name);
    if (known) return known;

    const origin = entry && { from: entry.from, name: entry.name, local: name };
    const { local, isPresent } = nameFor(name, origin);
    locals.set(name, local);
    const [definition] = module.global(name)?.definitions ?? [];
    if (!definition) throw new Error(`The helper part ${part} does not define ${name}`);
    if (isPresent) return local;
    const comment = entry && module.text.slice(entry.statement.end, lineEnd(module.text, entry.statement.end));
    if (origin) imports.set(name, { ...origin, local, ...(comment && { comment }) });
    else statements.set(definition, render(module, part, statementOf(definition)));
    return local;
  }

  function render(module: Module, part: string, statement: Node): string {
    const renames = statement.descendants("identifier").flatMap((node): Edit[] => {
      const isGlobal = module.scopes.bindings.get(node)?.scope === module.root;
      const local = isGlobal ? include({ part, name: node.text }) : node.text;
      return [{ file: "", start: node.start - statement.start, end: node.end - statement.start, text: local }];
    });
    return applyEdits(module.text.slice(statement.start, lineEnd(module.text, statement.end)), renames);
  }

  for (const name of names) include(name);
  const code = [...statements.values()].flatMap((text) => text ?? []);
  const isBlock = (text: string): boolean => /^(@|def |async |class )/.test(text);
  const values = code.filter((text) => !isBlock(text)).join("\n");
  return {
    imports: [...imports.values()],
    code: [values, ...code.filter(isBlock)].filter(Boolean).join("\n\n\n"),
    defined: new Set([...statements.keys()].map(({ text }) => text)),
  };
}

/** Whether a class of the helper code has anything in it, with these features. */
export function hasMembers(parse: Parse, { part, name }: HelperName, features: ReadonlySet<string>): boolean {
  const [definition] = loadPart(parse, part, features, PLAIN_STYLE).global(name)?.definitions ?? [];
  return definition?.parent !== undefined && bodyOf(definition.parent).length > 0;
}

function loadPart(parse: Parse, part: string, features: ReadonlySet<string>, style: Style): Module {
  const whole =
    sources.get(part) ??
    Module.of(parse(part, readFileSync(new URL(`${part}.py`, PARTS), "utf8").replaceAll("\r\n", "\n")));
  sources.set(part, whole);
  const { text } = whole;
  const edits: Edit[] = [];
  const isDropped = (offset: number): boolean => edits.some(({ start, end }) => start <= offset && offset < end);
  const nodes = whole.root.descendants().filter(({ type }) => type !== "block");
  for (const comment of whole.comments) {
    const isIdle = text.startsWith("# noqa: BLE001", comment.start) && !features.has("blind-except");
    if (isIdle && !isDropped(comment.start))
      edits.push({ file: part, start: comment.start - 2, end: comment.end, text: "" });
    const wanted = /^# if: (.*)/.exec(text.slice(comment.start, comment.end))?.[1]?.split(", ");
    if (!wanted || isDropped(comment.start)) continue;
    const guarded = nodes.find(({ start }) => start > comment.end);
    const holds = (term: string): boolean => features.has(term.replace("!", "")) !== term.startsWith("!");
    const isKept = wanted.some((option) => option.split(" & ").every(holds));
    const last = isKept ? comment : (guarded ?? comment);
    edits.push({ file: part, start: lineStart(text, comment.start), end: lineEnd(text, last.end) + 1, text: "" });
  }
  for (const string of style.quote === '"' ? [] : whole.nodes("string")) {
    const isPlain = /^[fr]?"[^"']*"$/.test(string.text) && !isDropped(string.start);
    if (isPlain) edits.push(replacing(string, string.text.replaceAll('"', style.quote)));
  }
  const tidied = applyEdits(text, edits).replaceAll(/\n{3,}(?= )/g, "\n\n");
  return Module.of(
    parse(
      part,
      tidied.replaceAll(/^( {4})+/gm, (spaces) => style.indent.repeat(spaces.length / 4)),
    ),
  );
}

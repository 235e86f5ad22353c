import type { Edit, Span } from "../../core/edits.ts";
import { stamped, stampOf } from "../../core/helper-stamp.ts";
import type { Module } from "../program/module.ts";
import type { Parse } from "../program/parser.ts";
import { bodyOf } from "../program/syntax.ts";
import { composeHelper, type HelperName, type HelperRequest } from "./helper-code.ts";
import { helperSectionOf, isHelperCode, SECTION_END, SECTION_START } from "./helper-section.ts";
import { importAnchor, importBlock, importEdits } from "./imports.ts";
import { inserting, lineEnd, lineStart, type Style, styleOf } from "./text.ts";

export interface HelperUse extends HelperName {
  /** What the module that uses it calls it. */
  readonly local: string;
}

/** Formatters want two blank lines before a definition, and one before other code. */
const gapBefore = (code: string): string => (/^(@|def |async |class )/.test(code) ? "\n\n\n" : "\n\n");

export function newHelperFile(
  parse: Parse,
  uses: readonly HelperName[],
  features: ReadonlySet<string>,
  style: Style,
): string {
  const nameFor: HelperRequest["nameFor"] = (local) => ({ local, isPresent: false });
  const { imports, code } = composeHelper(parse, { names: uses, features, style, nameFor });
  const body = stamped(`${importBlock(imports)}${gapBefore(code)}${code}\n`, "#");
  return `"""What this server needs to serve MCP 2026-07-28. It is yours to edit."""\n\n${body}`;
}

/** Gives the helper code the names that a module has for the same things, and others that are free there. */
function namingIn(module: Module, uses: readonly HelperUse[], offset: number): HelperRequest["nameFor"] {
  const builtins = new Set(module.scopes.free.map(({ text }) => text));
  return (name, origin) => {
    const wanted = origin ? undefined : uses.find((use) => use.name === name)?.local;
    for (let local = wanted ?? name; ; local += "_") {
      const [definition, ...others] = module.global(local)?.definitions ?? [];
      if (!definition && (wanted || !builtins.has(local))) return { local, isPresent: false };
      const entry = module.imports.find((candidate) => candidate.local === definition);
      const isEarlier = entry?.statement.parent === module.root && entry.statement.end <= offset && others.length === 0;
      const isSame = origin
        ? isEarlier && entry.from === origin.from && entry.name === origin.name
        : definition && isHelperCode(definition);
      if (isSame || wanted) return { local, isPresent: Boolean(isSame) };
    }
  };
}

/** Adds helper code to a module: to its helper section, or in a new one after its imports. */
export function helperEdits(
  parse: Parse,
  module: Module,
  uses: readonly HelperUse[],
  features: ReadonlySet<string>,
): Edit[] {
  const { file, text } = module;
  const section = helperSectionOf(module.root);
  const anchor = importAnchor(module);
  const offset =
    section?.end ?? (anchor ? lineEnd(text, anchor.end) : lineStart(text, bodyOf(module.root)[0]?.start ?? 0));
  const style = styleOf(module);
  const nameFor = namingIn(module, uses, offset);
  const { imports, code } = composeHelper(parse, { names: uses, features, nameFor, style });
  if (!code) return [];
  if (section) return [extended(module, section, importBlock(imports), code)];

  const block = `${SECTION_START}\n${stamped(code, "#")}\n\n\n${SECTION_END}`;
  if (!anchor) return [inserting(file, offset, `${importBlock(imports)}${gapBefore(code)}${block}\n\n`)];
  const importing = importEdits(module, { replaced: new Map(), added: [...imports] }, style.indent);
  return [...importing, inserting(file, offset, gapBefore(code) + block)];
}

/** The section with more code at its end. Its stamp stays true: an unedited helper is still unedited. */
function extended({ text }: Module, section: Span, imports: string, code: string): Edit {
  const old = text.slice(section.start, section.end);
  const [, marker = "", head = "", rest = ""] = /^(# region.*\n)?((?:#.*\n)?)([^]*)$/.exec(old) ?? [];
  const body = `${imports && `${imports}\n`}${rest.trimEnd()}\n\n\n${code}\n${marker && "\n\n"}`;
  return { ...section, text: marker + (stampOf(old)?.isEdited === false ? stamped(body, "#") : head + body) };
}

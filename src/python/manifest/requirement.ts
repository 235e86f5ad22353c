import type { Edit, Span } from "../../core/edits.ts";

/** One declared dependency. Its span is the whole entry. */
export interface Requirement extends Span {
  /** Normalised as PEP 503 says. */
  readonly name: string;
  /** Empty if any version will do. */
  readonly specifier: string;
  /** It comes from a URL, a path or the workspace, so its version is not written here. */
  readonly isLinked: boolean;
  /** In an extra or a development group. */
  readonly isOptional: boolean;
  /** The name of that extra or group, where an install command has to give it. */
  readonly extra?: string | undefined;
  readonly group?: string | undefined;
  readonly respecify: (specifier: string) => Edit;
  /** Declares another dependency beside it. Undefined where the list only constrains. */
  readonly addBeside: ((name: string, specifier: string) => Edit) | undefined;
}

export interface Manifest {
  readonly file: string;
  readonly name?: string | undefined;
  readonly requirements: readonly Requirement[];
  readonly python?: (Span & { readonly specifier: string }) | undefined;
  /** The folder patterns of a uv workspace. */
  readonly members?: readonly string[] | undefined;
  /** The output of `pip freeze`, which is a lockfile wherever another manifest declares the SDK. */
  readonly isFrozen?: boolean;
  /** Completes "This file was not analysed: ...". */
  readonly fault?: string;
}

export function normalised(name: string): string {
  return name.toLowerCase().replaceAll(/[-_.]+/g, "-");
}

const ENTRY =
  /^(\s*([A-Za-z\d][\w.-]*)(?:\s*\[[^\]]*\])?)(\s*\(?\s*)((?:[<>=!~]=?=?\s*[\w.*+!-]+(?:\s*,\s*)?)*)\s*\)?\s*($|[;@#\\]|--)/;

interface Setting {
  readonly isOptional: boolean;
  /** Writes a sibling entry, given as PEP 508 text. */
  readonly add: ((entry: string) => Edit) | undefined;
}

/** Reads a PEP 508 entry that stands unescaped at `span` of the file's text. */
export function readEntry(text: string, span: Span, { isOptional, add }: Setting): Requirement[] {
  const [, head = "", name, gap = "", specifier = "", next] = ENTRY.exec(text.slice(span.start, span.end)) ?? [];
  if (name === undefined) return [];
  const start = span.start + head.length + (specifier ? gap.length : 0);
  return [
    {
      ...span,
      name: normalised(name),
      specifier,
      isLinked: next === "@",
      isOptional,
      respecify: (to) => ({ file: span.file, start, end: start + specifier.length, text: to }),
      addBeside: add && ((other, range) => add(other + range)),
    },
  ];
}

/** Adds a string to a TOML or Python list, before the item at `item`, in that item's layout. */
export function listAdder(text: string, { file, start }: Span): (entry: string) => Edit {
  const lead = text.slice(text.lastIndexOf("\n", start) + 1, start);
  const quote = text[start] === "'" ? "'" : '"';
  const separator = /^[#\s]*$/.test(lead) ? `,\n${lead}` : ", ";
  return (entry) => ({ file, start, end: start, text: quote + entry + quote + separator });
}

import { type AST, parseTOML } from "toml-eslint-parser";
import type { Span } from "../../core/edits.ts";
import { listAdder, type Manifest, normalised, readEntry, type Requirement } from "./requirement.ts";

interface Leaf {
  /** The dotted key, with "#" for each array that the value is in. */
  readonly path: string;
  readonly value: string | boolean;
  readonly span: Span;
  /** Where its line of a table starts. */
  readonly lineStart: number;
}

const RUNTIME_LISTS = /^(project\.)?dependencies#$/;
const OPTIONAL_LISTS =
  /^(project\.optional-dependencies\..*|dependency-groups\..*|tool\.uv\.dev-dependencies|tool\.pdm\.dev-dependencies\..*|tool\.hatch\.envs\..*\.(extra-)?dependencies)#$/;
const CONSTRAINT_LISTS = /^tool\.uv\.(constraint|override)-dependencies#$/;
const TABLE_ENTRY =
  /^(tool\.poetry\.(?:dependencies|dev-dependencies|group\.[^.]+\.dependencies)|packages|dev-packages|tool\.uv\.sources)\.([^.#]+)#?(?:\.(version|git|path|url|workspace))?$/;

function leavesOf(file: string, toml: string): Leaf[] {
  const keyOf = ({ keys }: AST.TOMLKey): string[] =>
    keys.map((key) => (key.type === "TOMLBare" ? key.name : key.value));
  function visit(node: AST.TOMLNode, path: string): Leaf[] {
    const under = (key: AST.TOMLKey): string => [path, ...keyOf(key)].filter(Boolean).join(".");
    if (node.type === "TOMLKeyValue") return visit(node.value, under(node.key));
    if (node.type === "TOMLTable") return node.body.flatMap((child) => visit(child, under(node.key)));
    if (node.type === "TOMLArray") return node.elements.flatMap((child) => visit(child, `${path}#`));
    if ("body" in node) return node.body.flatMap((child) => visit(child, path));
    if (node.type !== "TOMLValue" || (node.kind !== "string" && node.kind !== "boolean")) return [];
    const [start, end] = node.range;
    return [{ path, value: node.value, span: { file, start, end }, lineStart: toml.lastIndexOf("\n", start) + 1 }];
  }
  return visit(parseTOML(toml, { tomlVersion: "latest" }), "");
}

function inside({ file, start, end }: Span): Span {
  return { file, start: start + 1, end: end - 1 };
}

function requirementsOf(text: string, { path, value, span, lineStart }: Leaf): Requirement[] {
  const isOptional = OPTIONAL_LISTS.test(path);
  const extra = /^project\.optional-dependencies\.(.*)#$/.exec(path)?.[1];
  const group = /^(?:dependency-groups|tool\.poetry\.group)\.([^.#]+)/.exec(path)?.[1];
  if (isOptional || RUNTIME_LISTS.test(path)) {
    const entries = readEntry(text, inside(span), { isOptional, add: listAdder(text, span) });
    return entries.map((entry) => ({ ...entry, extra, group }));
  }
  if (CONSTRAINT_LISTS.test(path)) return readEntry(text, inside(span), { isOptional: true, add: undefined });

  const [, table = "", name, key = "version"] = TABLE_ENTRY.exec(path) ?? [];
  if (name === undefined || name === "python") return [];
  const quote = text[span.start] === "'" ? "'" : '"';
  const isOwnLine = normalised(text.slice(lineStart, span.start))
    .replace(/^["'\s]+/, "")
    .startsWith(normalised(name));
  const line = (other: string, range: string): string => `${other} = ${quote}${range || "*"}${quote}\n`;
  return [
    {
      ...span,
      name: normalised(name),
      specifier: key === "version" ? String(value) : "",
      isLinked: key !== "version",
      isOptional: /dev-|group|sources/.test(table),
      group,
      respecify: (to) => ({ ...inside(span), text: to }),
      addBeside: isOwnLine
        ? (other, range) => ({ ...span, start: lineStart, end: lineStart, text: line(other, range) })
        : undefined,
    },
  ];
}

/** pyproject.toml or a Pipfile. `toml` is the text to parse, with the offsets of the file's own. */
export function readToml(file: string, text: string, toml = text): Manifest {
  let leaves: Leaf[];
  try {
    leaves = leavesOf(file, toml);
  } catch (error) {
    return { file, requirements: [], fault: `it is not valid TOML (${error instanceof Error ? error.message : ""})` };
  }
  const at = (pattern: RegExp): Leaf[] => leaves.filter(({ path }) => pattern.test(path));
  const [name] = at(/^(project|tool\.poetry)\.name$/);
  const [python] = at(/^((project\.)?requires-python|tool\.poetry\.dependencies\.python|requires\.python_version)$/);
  // Poetry names the extras of its optional dependencies in a table apart.
  const inPoetryExtra = (entry: Requirement): Requirement => {
    const listed = at(/^tool\.poetry\.extras\./).find(({ value }) => normalised(String(value)) === entry.name);
    return listed && !entry.group ? { ...entry, isOptional: true, extra: /([^.]+)#$/.exec(listed.path)?.[1] } : entry;
  };
  return {
    file,
    name: name && String(name.value),
    requirements: leaves.flatMap((leaf) => requirementsOf(text, leaf)).map(inPoetryExtra),
    python: python && { ...python.span, specifier: String(python.value).replace(/^\d+\.\d+$/, "$&.*") },
    members: at(/^tool\.uv\.workspace\.members#$/).map(({ value }) => String(value)),
  };
}

const SCRIPT_HEADER = /^# \/\/\/ script\n((?:#(?: .*)?\n)+?)# \/\/\/$/m;

/** The PEP 723 header of a script, if it has one. */
export function readScriptHeader(file: string, text: string): Manifest | undefined {
  const match = SCRIPT_HEADER.exec(text);
  if (!match) return undefined;
  const padding = " ".repeat(text.indexOf("\n", match.index));
  return readToml(file, text, `${padding}\n${match[1]?.replaceAll(/^#/gm, " ")}`);
}

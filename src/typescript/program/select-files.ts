import { posix } from "node:path";
import { groupBy } from "../../core/group-by.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { SOURCE_PATH } from "./resolve-module.ts";

/** Text without which a file cannot start anything to do with an MCP server. A hit only means that it is read. */
const MCP_HINT =
  /@modelcontextprotocol\/|[Mm]cp-[Ss]ession|MCP-[Ss][Ee][Ss][Ss]|["'`](?:tools\/(?:list|call)|resources\/(?:list|read)|prompts\/get)["'`]|server\/discover|(?:from|require\(|import\()\s*["'][^"'.\n][^"'\n]*?(?:mcp|MCP)|(?:from|require\(|import\()\s*["'](?:mcp|agents["'/])|\.(?:registerTool|addTool|setRequestHandler)\(/;
const CLIENT_MODULE =
  /^@modelcontextprotocol\/(client|sdk\/(client|shared\/auth|server\/auth\/errors))\b|^@ai-sdk\/mcp\b/;
const SPECIFIER = /(?:from|import|require|[Mm]ock)\s*\(?\s*["'`]([^"'`\s]+(?: [^"'`\s]+)*)["'`]/g;

export function mayHoldMcpCode(text: string): boolean {
  return MCP_HINT.test(text);
}

export function textOrGlimpse(snapshot: Snapshot, path: string): string {
  return snapshot.read(path) ?? snapshot.unreadable(path)?.glimpse ?? "";
}

export function isSourcePath(path: string): boolean {
  return SOURCE_PATH.test(path);
}

/** The module specifiers in a file, found without parsing it. A few may come from comments or strings. */
export function specifiersIn(text: string): string[] {
  return [...text.matchAll(SPECIFIER)].flatMap(([, specifier]) => specifier ?? []);
}

export interface Selection {
  /** The sources that may have to do with MCP. */
  readonly selected: readonly string[];
  /** The rest of an application that only calls servers, or tests with one. It matters if it is handed something of the SDK. */
  readonly distant: readonly string[];
}

type Resolve = (specifier: string, from: string) => string | undefined;

/** The files worth parsing: those with a hint, whatever imports them, and whatever any of those import. */
export function selectFiles(
  snapshot: Snapshot,
  sources: readonly string[],
  resolveModule: Resolve,
  isTest: (path: string) => boolean,
): Selection {
  const textOf = (path: string): string => textOrGlimpse(snapshot, path);
  const inPackage = new Set(sources);
  const ownFile: Resolve = (specifier, from) => {
    const target = resolveModule(specifier, from);
    return target && inPackage.has(target) ? target : undefined;
  };
  // An alias such as "@/mcp/tools" says no more than a relative path does.
  const hasHintBeside = (path: string, packages?: RegExp): boolean =>
    mayHoldMcpCode(
      textOf(path).replaceAll(SPECIFIER, (whole, specifier: string) =>
        /mcp|modelcontext/i.test(specifier) && (packages?.test(specifier) || ownFile(specifier, path)) ? "" : whole,
      ),
    );
  const hinted = sources.filter((path) => mayHoldMcpCode(textOf(path)) && hasHintBeside(path));
  if (hinted.length === 0) return { selected: [], distant: [] };

  const importersOf = importerFinder(sources, textOf, resolveModule);
  const importedBy = (path: string): string[] =>
    specifiersIn(textOf(path)).flatMap((name) => ownFile(name, path) ?? []);
  const users = closure(hinted, importersOf);
  const serving = hinted.filter((path) => !isTest(path) && hasHintBeside(path, CLIENT_MODULE));
  const near = closure([...hinted, ...closure(serving, importersOf)], importedBy);
  const far = closure(
    [...users].filter((path) => !near.has(path)),
    importedBy,
  );
  const isSelected = (path: string): boolean => near.has(path) || users.has(path);
  return {
    selected: sources.filter(isSelected),
    distant: sources.filter((path) => far.has(path) && !isSelected(path)),
  };
}

function closure(start: Iterable<string>, next: (path: string) => readonly string[]): Set<string> {
  const found = new Set(start);
  // A Set's loop also meets what is added while it runs.
  for (const path of found) for (const other of next(path)) found.add(other);
  return found;
}

/** Resolving every specifier of a large tree is slow, so they are filed by the name that they end in. */
function importerFinder(
  sources: readonly string[],
  textOf: (path: string) => string,
  resolveModule: Resolve,
): (path: string) => string[] {
  const importsByName = groupBy(
    sources.flatMap((from) => specifiersIn(textOf(from)).map((specifier) => ({ from, specifier }))),
    ({ from, specifier }) => {
      const target = specifier.startsWith(".")
        ? posix.join(posix.dirname(from), specifier)
        : resolveModule(specifier, from);
      return target && stemOf(target);
    },
  );
  return (path) =>
    (importsByName.get(stemOf(path)) ?? []).flatMap(({ from, specifier }) =>
      resolveModule(specifier, from) === path ? from : [],
    );
}

/** "a/b" for "a/b.js", "a/b/" and "a/b/index.ts". */
function stemOf(path: string): string {
  return `/${path}`.replace(SOURCE_PATH, "").replace(/(\/index|\/\.?|\/\.\/)$/, "") || "/";
}

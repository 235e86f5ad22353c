import { posix } from "node:path";
import type { Snapshot } from "../../core/snapshot.ts";
import { SOURCE_PATH } from "./resolve-module.ts";

/** Text without which a file cannot start anything to do with an MCP server. A hit only means that it is read. */
const MCP_HINT =
  /@modelcontextprotocol\/|[Mm]cp-[Ss]ession|MCP-[Ss][Ee][Ss][Ss]|["'`](?:tools\/(?:list|call)|resources\/(?:list|read)|prompts\/get)["'`]|server\/discover|(?:from|require\(|import\()\s*["'][^"'.\n][^"'\n]*?(?:mcp|MCP)|(?:from|require\(|import\()\s*["'](?:mcp|agents["'/])|\.(?:registerTool|addTool|setRequestHandler)\(/;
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

/** The files worth parsing: those with a hint, whatever imports them, and whatever any of those import. */
export function selectFiles(
  snapshot: Snapshot,
  sources: readonly string[],
  resolveModule: (specifier: string, from: string) => string | undefined,
): string[] {
  const textOf = (path: string): string => textOrGlimpse(snapshot, path);
  const selected = new Set(sources.filter((path) => mayHoldMcpCode(textOf(path))));
  if (selected.size === 0) return [];

  // Resolving every specifier of a large tree is slow, so they are filed by the name that they end in.
  const importersByName = new Map<string, [path: string, specifier: string][]>();
  for (const path of sources) {
    for (const specifier of specifiersIn(textOf(path))) {
      const name = specifier.startsWith(".") ? stemOf(posix.join(posix.dirname(path), specifier)) : "";
      const importers = importersByName.get(name) ?? [];
      if (importers.push([path, specifier]) === 1) importersByName.set(name, importers);
    }
  }
  for (const [path, specifier] of importersByName.get("") ?? []) {
    const target = resolveModule(specifier, path);
    if (target && !importersByName.get(stemOf(target))?.push([path, specifier]))
      importersByName.set(stemOf(target), [[path, specifier]]);
  }

  // A Set's loop also meets what is added while it runs.
  for (const path of selected) {
    for (const [importer, specifier] of importersByName.get(stemOf(path)) ?? []) {
      if (resolveModule(specifier, importer) === path) selected.add(importer);
    }
  }
  const inPackage = new Set(sources);
  for (const path of selected) {
    for (const specifier of specifiersIn(textOf(path))) {
      const target = resolveModule(specifier, path);
      if (target && inPackage.has(target)) selected.add(target);
    }
  }
  return sources.filter((path) => selected.has(path));
}

/** "a/b" for "a/b.js", "a/b/" and "a/b/index.ts". */
function stemOf(path: string): string {
  return `/${path}`.replace(SOURCE_PATH, "").replace(/(\/index|\/\.?|\/\.\/)$/, "") || "/";
}

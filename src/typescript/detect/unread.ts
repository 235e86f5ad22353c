import { posix } from "node:path";
import { parse, type ParseError } from "jsonc-parser";
import type { Finding } from "../../core/finding.ts";
import { refuse } from "../../core/refusal.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import type { PackageGroup } from "../manifest/packages.ts";
import type { ParseFailure } from "../program/parse.ts";
import { moduleResolver } from "../program/resolve-module.ts";
import { mayHoldMcpCode, specifiersIn, textOrGlimpse } from "../program/select-files.ts";

/** Names each source or manifest that could not be read or parsed. It is an error where the file may matter to a server. */
export function unreadFindings(
  snapshot: Snapshot,
  group: PackageGroup,
  failures: ReadonlyMap<string, ParseFailure>,
): Finding[] {
  const selected = new Set(group.selected);
  const sources = group.sources.flatMap((file): Finding[] => {
    const unreadable = snapshot.unreadable(file);
    const failure: ParseFailure | undefined = unreadable ? { cause: unreadable.cause, offset: 0 } : failures.get(file);
    if (!failure) return [];
    const place = { file, start: failure.offset, end: failure.offset };
    const message = `This file was not analysed: ${failure.cause}.`;
    const isVendored = failure.isBundle && !mayHoldMcpCode(textOrGlimpse(snapshot, file));
    const mayMatter =
      (selected.has(file) && !isVendored) || (unreadable !== undefined && unreadable.glimpse === undefined);
    if (!mayMatter) return [{ ...place, rule: "not-analysed", severity: "note", message }];
    const refusal = refuse("unreadable-file", place, message);
    return [
      { ...place, rule: "not-analysed", severity: "error", message: `${message} It may hold MCP code.`, refusal },
    ];
  });
  const usesSdk = group.selected.some((file) => textOrGlimpse(snapshot, file).includes("@modelcontextprotocol/"));
  return usesSdk ? [...sources, ...group.roots.flatMap((root) => unreadManifest(snapshot, root))] : sources;
}

/** Code that moves to the new SDK without its manifest would not run. */
function unreadManifest(snapshot: Snapshot, root: string): Finding[] {
  const file = posix.join(root, "package.json");
  const errors: ParseError[] = [];
  parse(snapshot.read(file) ?? "{}", errors, { allowTrailingComma: true });
  const cause = errors[0] ? "it is not valid JSON" : snapshot.unreadable(file)?.cause;
  if (!cause) return [];
  const place = { file, start: errors[0]?.offset ?? 0, end: errors[0]?.offset ?? 0 };
  const message = `This file was not analysed: ${cause}.`;
  const refusal = refuse("unreadable-file", place, "The code cannot move to the new SDK without its manifest.");
  return [{ ...place, rule: "not-analysed", severity: "error", message, refusal }];
}

/** Whether a bundle, such as a web page's script, has no tie to the installed SDK or to the code that is rewritten. */
export function standsAlone(
  snapshot: Snapshot,
  { selected }: PackageGroup,
  file: string,
  failure?: ParseFailure,
): boolean {
  const specifiersOf = (path: string): string[] => specifiersIn(textOrGlimpse(snapshot, path));
  if (!failure?.isBundle || specifiersOf(file).some((name) => name.startsWith("@modelcontextprotocol/"))) return false;
  const resolveModule = moduleResolver(snapshot);
  const importsOf = (path: string): string[] =>
    specifiersOf(path).flatMap((specifier) => resolveModule(specifier, path) ?? []);
  return importsOf(file).length === 0 && !selected.some((path) => importsOf(path).includes(file));
}

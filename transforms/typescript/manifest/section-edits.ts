import { findNodeAtLocation, type Node } from "jsonc-parser";
import type { Edit } from "../../../src/core/edits.ts";
import type { JsonFile } from "../../../src/typescript/manifest/package-json.ts";

/** New ranges by package name. Undefined removes the package. */
export type SectionChanges = ReadonlyMap<string, string | undefined>;

/** Changes one dependency section in place. New names go where they sort, in the layout of their neighbours. */
export function sectionEdit({ file, text, tree }: JsonFile, section: string, changes: SectionChanges): Edit {
  const node = findNodeAtLocation(tree, [section]);
  const unit = /^\{\n([ \t]+)/.exec(text.slice(tree.offset))?.[1];
  const old = node?.children ?? [];
  const colon = /"(\s*:\s*)/.exec(text)?.[1] ?? ": ";
  const entries = old.flatMap((property) => {
    const name = keyOf(property);
    return changes.has(name) && !changes.get(name)
      ? []
      : [{ name, line: text.slice(property.offset, property.offset + property.length) }];
  });
  for (const [name, range] of changes) {
    if (range === undefined) continue;
    const entry = { name, line: JSON.stringify(name) + colon + JSON.stringify(range) };
    const same = entries.findIndex((other) => other.name === name);
    const next = entries.findIndex((other) => other.name.localeCompare(name, "en") > 0);
    if (same >= 0) entries[same] = entry;
    else entries.splice(next < 0 ? entries.length : next, 0, entry);
  }

  const [first] = old;
  const last = old.at(-1);
  const [opening, closing] =
    node && first && last
      ? [
          text.slice(node.offset + 1, first.offset),
          text.slice(last.offset + last.length, node.offset + node.length - 1),
        ]
      : unit
        ? [`\n${unit}${unit}`, `\n${unit}`]
        : ["", ""];
  const body =
    entries.length === 0 ? "{}" : `{${opening}${entries.map(({ line }) => line).join(`,${opening}`)}${closing}}`;
  if (node) return { file, start: node.offset, end: node.offset + node.length, text: body };

  const siblings = tree.children ?? [];
  const before = siblings.findLast((property) => keyOf(property).endsWith("ependencies")) ?? siblings.at(-1);
  const end = before ? before.offset + before.length : tree.offset + 1;
  return { file, start: end, end, text: `${before ? "," : ""}${unit ? `\n${unit}` : ""}"${section}"${colon}${body}` };
}

function keyOf(property: Node): string {
  return String(property.children?.[0]?.value);
}

/** Adds strings to an array, such as "files", in the layout of its last element. */
export function listEdit({ file, text }: JsonFile, list: Node, added: readonly string[]): Edit[] {
  const last = list.children?.at(-1);
  if (!last || added.length === 0) return [];
  const separator = /\n[ \t]*$/.exec(text.slice(0, last.offset))?.[0] ?? " ";
  const end = last.offset + last.length;
  return [{ file, start: end, end, text: added.map((item) => `,${separator}${JSON.stringify(item)}`).join("") }];
}

import type { Span } from "../../core/edits.ts";
import type { Node } from "../program/node.ts";

export const HELPER_MODULE = "mcp_compat";

/** Helper code stands between these lines in a module of the project. In a file of its own it follows the stamp. */
export const SECTION_START = "# region MCP 2026-07-28 support, written by mcp-migrate";
export const SECTION_END = "# endregion MCP 2026-07-28 support";

const sections = new WeakMap<Node, Span | undefined>();

export function helperSectionOf(root: Node): Span | undefined {
  if (!sections.has(root)) {
    const { file, source } = root;
    const start = source.indexOf(SECTION_START);
    const end = start < 0 ? -1 : source.indexOf(SECTION_END, start);
    const stamp = file.endsWith(`${HELPER_MODULE}.py`) ? source.search(/^#.*mcp-migrate helper \d/m) : -1;
    const whole = stamp < 0 ? undefined : { file, start: stamp, end: source.length };
    sections.set(root, end < 0 ? whole : { file, start, end });
  }
  return sections.get(root);
}

/** Helper code is known to be right, so it is neither reported nor rewritten. */
export function isHelperCode(node: Node): boolean {
  const section = helperSectionOf(node.ancestor("module") ?? node);
  return section !== undefined && section.start <= node.start && node.end <= section.end;
}

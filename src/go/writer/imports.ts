import type { Edit } from "../../core/edits.ts";
import type { Import, Source } from "../program/source.ts";
import { lineEnd, lineStart } from "./layout.ts";

const isStandard = (path: string): boolean => !path.split("/", 1)[0]?.includes(".");

/** One declaration with the standard library first, for a new file. */
export function importBlock(paths: readonly string[]): string {
  const groups = [true, false].map((standard) =>
    [...new Set(paths)].filter((path) => isStandard(path) === standard).toSorted(),
  );
  const lines = groups
    .filter((group) => group.length > 0)
    .map((group) => group.map((path) => `\t"${path}"\n`).join(""));
  return lines.length > 0 ? `import (\n${lines.join("\n")})\n\n` : "";
}

function sharedLength(a: string, b: string): number {
  const differs = Array.from(a).findIndex((character, index) => character !== b[index]);
  return differs < 0 ? a.length : differs;
}

/** Beside the import that is most like it, which keeps a sorted group sorted. */
export function addImport({ file, root: { source }, imports }: Source, path: string): Edit {
  const likeness = (other: Import): number => sharedLength(path, other.path);
  const best = Math.max(...imports.map(likeness));
  const alike = imports.filter((other) => likeness(other) === best);
  const next = alike.find((other) => other.path > path);
  const { spec } = next ?? alike.at(-1) ?? {};
  const at = next ? lineStart(source, next.spec.start) : lineEnd(source, spec?.end ?? 0) + 1;
  return {
    file,
    start: at,
    end: at,
    text: spec?.parent?.type === "import_spec_list" ? `\t"${path}"\n` : `import "${path}"\n`,
  };
}

export function removeImport({ spec }: Import): Edit {
  const { file, source } = spec;
  const isAlone = spec.parent?.children.length === 1;
  const whole = (isAlone && spec.ancestor("import_declaration")) || spec;
  let [start, end] = [lineStart(source, whole.start), lineEnd(source, whole.end) + 1];
  const [isFirst, isLast] = [/[(\n]\n$/.test(source.slice(start - 2, start)), /[)\n]/.test(source[end] ?? "")];
  // A group that becomes empty takes one blank line with it.
  if (isFirst && isLast) [start, end] = source[end] === "\n" ? [start, end + 1] : [start - 1, end];
  return { file, start, end, text: "" };
}

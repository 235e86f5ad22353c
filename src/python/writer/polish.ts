import type { Snapshot } from "../../core/snapshot.ts";
import { folderOf, foldersUp, inFolder, type Layout } from "../program/layout.ts";
import { Module } from "../program/module.ts";
import type { Parse } from "../program/parser.ts";
import type { Program } from "../program/program.ts";
import { lineLengthOf } from "./conventions.ts";
import { helperSectionOf } from "./helper-section.ts";
import { type ImportOrder, importSorting } from "./import-order.ts";
import { lineSplits } from "./long-lines.ts";
import { lineEnd, lineStart, styleOf } from "./text.ts";

/** Deeper nests of brackets than this are left as long as they are. */
const MAX_SPLITS = 4;

/** ruff takes for the project's own what lies in its root or `src`, and can be told of more or fewer. */
function ordersFor(layout: Layout, root: string, file: string): ImportOrder[] {
  const topOf = (module: string): string => module.split(".")[0] ?? "";
  const ownPackage = foldersUp(folderOf(file)).findLast((folder) => layout.isPackage(folder));
  const isInRoot = (module: string): boolean =>
    ownPackage?.split("/").at(-1) === topOf(module) ||
    [root, inFolder(root, "src")].some((folder) => layout.at(inFolder(folder, topOf(module))) !== undefined);
  const tests = [isInRoot, (module: string) => layout.resolve(module, file) !== undefined, () => false];
  return [false, true].flatMap((mixesForms) => tests.map((isOwn) => ({ isOwn, mixesForms })));
}

function withShortLines(program: Program, parse: Parse, snapshot: Snapshot, file: string, rounds: number): Snapshot {
  const limit = lineLengthOf(program, file);
  const [old, text] = [program.snapshot.read(file) ?? "", snapshot.read(file) ?? ""];
  const oldLines = new Set(old.split("\n"));
  if (rounds === 0 || text.split("\n").every((line) => line.length <= limit || oldLines.has(line))) return snapshot;
  const module = Module.of(parse(file, text));
  const section = helperSectionOf(module.root);
  const isNew = (offset: number): boolean => {
    if (oldLines.has(text.slice(offset, lineEnd(text, offset)))) return false;
    const { start } = snapshot.origin({ file, start: offset, end: offset });
    // A line that was too long already is no concern of the project's linter.
    const wasLong = lineEnd(old, start) - lineStart(old, start) > limit;
    return !wasLong || (section !== undefined && section.start <= offset && offset < section.end);
  };
  const splits = lineSplits(module, limit, styleOf(module).indent, isNew);
  return splits.length > 0 ? withShortLines(program, parse, snapshot.edited(splits), file, rounds - 1) : snapshot;
}

/** Gives what a rewrite wrote the import order and the line length of the project. */
export function polished(program: Program, parse: Parse, root: string, edited: Snapshot): Snapshot {
  const files = edited
    .changes()
    .flatMap(({ file, after }) => (file.endsWith(".py") && after !== program.snapshot.read(file) ? [file] : []));
  const layout = program.layout.with(files.filter((file) => !program.snapshot.has(file)));
  const sorting = files.flatMap((file) => {
    const before = program.module(file);
    const after = before && Module.of(parse(file, edited.read(file) ?? ""));
    return before && after ? importSorting(before, after, ordersFor(layout, root, file)) : [];
  });
  return files.reduce(
    (snapshot, file) => withShortLines(program, parse, snapshot, file, MAX_SPLITS),
    edited.edited(sorting),
  );
}

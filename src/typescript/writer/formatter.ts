import { diffLines } from "diff/lib/diff/line.js";
import { diffWordsWithSpace } from "diff/lib/diff/word.js";
import * as babel from "prettier/plugins/babel";
import * as estree from "prettier/plugins/estree";
import { format } from "prettier/standalone";
import { applyEdits, type Edit } from "../../core/edits.ts";
import { editsOf } from "../../core/hunks.ts";
import type { FileChange } from "../../core/snapshot.ts";
import { isTypeScriptPath } from "../program/parse.ts";
import type { FormatSettings } from "./format-settings.ts";

/** A file of which the formatter would change a larger share of lines is not kept by it. */
const MOST_UNFORMATTED = 0.1;

/** Edits that lay out what a rewrite wrote as the project's formatter would. They leave all other lines alone. */
export async function layOut(change: FileChange, settings: FormatSettings): Promise<Edit[]> {
  const { options, formatter, isGuess } = settings;
  const { file, before = "", after } = change;
  const parser = isTypeScriptPath(file) ? "babel-ts" : "babel";
  const formatted = (text: string): Promise<string | undefined> =>
    format(text, { ...options, filepath: file, parser, plugins: [babel, estree] }).catch((error: unknown) => {
      // Prettier rejects a little that the compiler takes, and the project's own run would leave such a file too.
      if (error instanceof SyntaxError) return undefined;
      throw error;
    });
  const oldLines = new Set(before.split("\n"));
  const isTooLong = (line: string): boolean => !oldLines.has(line) && line.length > (options.printWidth ?? 80);
  if (!formatter && !after.split("\n").some(isTooLong)) return [];
  const ideal = await formatted(after);
  if (ideal === undefined || ideal === after) return [];
  // Prettier does not always settle in one run.
  if (before === "") return editsOf(file, diffLines(after, (await formatted(ideal)) ?? ideal));
  const hunks = editsOf(file, diffLines(after, ideal));

  const formerIdeal = await formatted(before);
  if (formatter && formerIdeal === before) return hunks.flatMap((hunk) => narrowed(after, hunk));
  const idealLines = new Set(formerIdeal?.split("\n"));
  const isUnformatted = (line: string): boolean => oldLines.has(line) && !idealLines.has(line);
  if (formatter && [...oldLines].filter(isUnformatted).length > MOST_UNFORMATTED * oldLines.size) return [];
  const own = hunks.filter(({ start, end }) => {
    const lines = after.slice(start, end).split("\n");
    if (isGuess && lines.filter(Boolean).length > 1) return false;
    return !lines.some(isUnformatted) && lines.some(formatter ? (line) => !oldLines.has(line) : isTooLong);
  });
  // A hunk may open a parenthesis that another closes, so some of them must mean what all of them do.
  const isSound = own.length > 0 && (await formatted(applyEdits(after, own))) === ideal;
  return isSound ? own.flatMap((hunk) => narrowed(after, hunk)) : [];
}

/** Small edits keep the places of findings. */
function narrowed(text: string, { file, start, end, text: replacement }: Edit): Edit[] {
  return editsOf(file, diffWordsWithSpace(text.slice(start, end), replacement)).map((edit) => ({
    ...edit,
    start: start + edit.start,
    end: start + edit.end,
  }));
}

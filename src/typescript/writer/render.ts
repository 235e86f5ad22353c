import { type Edit, OverlappingEdits } from "../../core/edits.ts";
import { ts } from "../program/ts.ts";
import { type Code, covers, type Range, rangeOf } from "./code.ts";
import { indentAt, lineStart } from "./layout.ts";
import { indentedAs, type Style } from "./style.ts";

/** One thing that a rewrite asked for. Changes nest: the outer one gets the inner ones in any text that it reuses. */
export interface Change extends Range {
  /** Of several changes to one range, a removal is outermost, then a wrap, then the latest replacement. */
  readonly kind: "replace" | "wrap" | "remove";
  readonly code: Code;
  /** Set for an insertion of whole lines: their indentation. */
  readonly margin?: string;
}

/** Some of the result. */
interface Piece {
  readonly text: string;
  /** Where it stood in this file, if it did. */
  readonly from?: number;
  readonly isNew?: boolean;
}

export interface Rendered {
  readonly edits: readonly Edit[];
  /** The ranges of the result that hold new code. */
  readonly written: readonly (readonly [number, number])[];
  /** The offsets in the result at which something was removed. */
  readonly seams: readonly number[];
}

interface Shift {
  readonly from: string;
  readonly to: string;
}

type ChangesOf = (source: ts.SourceFile) => readonly Change[];

const DEPTH = { replace: 0, wrap: 1, remove: 2 };
const NO_SHIFT: Shift = { from: "", to: "" };

/** Outer changes come before those inside them. Insertions at one offset keep their order. */
export function sortChanges(changes: readonly Change[]): Change[] {
  const isPoint = (change: Change): number => Number(change.start === change.end);
  return changes
    .map((change, order) => ({ change, order }))
    .toSorted(
      ({ change: a, order: first }, { change: b, order: second }) =>
        a.start - b.start ||
        isPoint(b) - isPoint(a) ||
        b.end - a.end ||
        (isPoint(a) ? first - second : DEPTH[b.kind] - DEPTH[a.kind] || second - first),
    )
    .map(({ change }) => change);
}

/** Makes one file's changes. `changesOf` gives any file's, sorted, since code can move between files. */
export function render(source: ts.SourceFile, style: Style, changesOf: ChangesOf): Rendered {
  const output = new Output(source, style, changesOf);
  output.reuse({ source, start: 0, end: source.text.length }, changesOf(source), NO_SHIFT);
  const { pieces, seams } = output;
  return { edits: editsFrom(source, pieces), written: writtenRanges(pieces), seams };
}

/** The new text of one file, as it is written from left to right. */
class Output {
  readonly pieces: Piece[] = [];
  readonly seams: number[] = [];
  readonly #source: ts.SourceFile;
  readonly #style: Style;
  readonly #changesOf: ChangesOf;
  /** The changes that are being written, which do not apply again to the text that they reuse. */
  readonly #active = new Set<Change>();
  #length = 0;
  #line = "";

  constructor(source: ts.SourceFile, style: Style, changesOf: ChangesOf) {
    this.#source = source;
    this.#style = style;
    this.#changesOf = changesOf;
  }

  #emit(piece: Piece): void {
    if (!piece.text) return;
    this.pieces.push(piece);
    this.#length += piece.text.length;
    const start = lineStart(piece.text, piece.text.length);
    this.#line = (start === 0 ? this.#line : "") + piece.text.slice(start);
  }

  #copy({ source: owner, start, end }: Range, shift: Shift): void {
    const keep = (from: number, to: number): void =>
      this.#emit({ text: owner.text.slice(from, to), from: owner === this.#source ? from : undefined });
    if (shift.from === shift.to) return keep(start, end);
    for (let at = start; at < end;) {
      const next = Math.min(owner.text.indexOf("\n", at) + 1 || end, end);
      const shifts = this.#line === "" && owner.text[at] !== "\n" && owner.text.startsWith(shift.from, at);
      if (shifts && !isInsideLiteral(owner, at)) {
        this.#emit({ text: shift.to });
        at += shift.from.length;
      }
      keep(at, next);
      at = next;
    }
  }

  reuse(range: Range, changes: readonly Change[], shift: Shift): void {
    let at = range.start;
    for (const change of changes) {
      if (change.start < at) {
        if (change.end <= at) continue;
        throw new OverlappingEdits({ file: range.source.fileName, start: change.start, end: change.end });
      }
      this.#copy({ ...range, start: at, end: change.start }, shift);
      if (change.kind === "remove") this.seams.push(this.#length);
      this.#active.add(change);
      if (change.margin === undefined) this.#write(change.code, indentAt(this.#line, 0), true);
      else this.#write([change.code, "\n"], change.margin.replace(shift.from, shift.to), false);
      this.#active.delete(change);
      at = change.end;
    }
    this.#copy({ ...range, start: at }, shift);
  }

  #write(code: Code, margin: string, isInline: boolean): void {
    const parts = flatten(code);
    const pad = (): void => this.#emit({ text: this.#line === "" ? margin : "" });
    for (const part of parts) {
      if (typeof part === "string") {
        for (const [index, text] of part.split("\n").entries()) {
          if (index > 0) this.#emit({ text: "\n" });
          const indented = this.#line === "" ? indentedAs(text, this.#style) : text;
          if (text) pad();
          this.#emit({ text: indented, isNew: true });
        }
      } else {
        pad();
        const shift = { from: indentAt(part.source.text, part.start), to: indentAt(this.#line, 0) };
        this.reuse(part, changesIn(part, this.#changesOf(part.source), this.#active), shift);
      }
    }
    if (isInline && parts.length > 0) pad();
  }
}

function flatten(code: Code, parts: (string | Range)[] = []): (string | Range)[] {
  const last = parts.at(-1);
  if (typeof code === "string") {
    if (typeof last === "string") parts[parts.length - 1] = last + code;
    else if (code) parts.push(code);
  } else if ("length" in code) {
    for (const item of code) flatten(item, parts);
  } else {
    parts.push(rangeOf(code));
  }
  return parts;
}

/** For each of some sorted changes, how far it or any before it reaches. */
const reaches = new WeakMap<readonly Change[], readonly { any: number; removal: number }[]>();

function reachesOf(changes: readonly Change[]): readonly { any: number; removal: number }[] {
  let reach = { any: -1, removal: -1 };
  const found =
    reaches.get(changes) ??
    changes.map(({ kind, end }) => {
      reach = {
        any: Math.max(reach.any, end),
        removal: kind === "remove" ? Math.max(reach.removal, end) : reach.removal,
      };
      return reach;
    });
  reaches.set(changes, found);
  return found;
}

/** The first index that passes a test which all later ones pass too. */
function firstIndex(length: number, test: (index: number) => boolean): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** The changes that show in text that is written again elsewhere. */
function changesIn(range: Range, changes: readonly Change[], active: ReadonlySet<Change>): Change[] {
  const reach = reachesOf(changes);
  const startOf = (index: number): number => changes[index]?.start ?? 0;
  const from = firstIndex(
    changes.length,
    (at) => startOf(at) >= range.start || (reach[at]?.removal ?? 0) > range.start,
  );
  const to = firstIndex(changes.length, (at) => startOf(at) > range.end);
  const shows = (change: Change, index: number): boolean => {
    if (change.start === change.end) return range.start < change.start && change.end < range.end;
    if (!covers(change, range)) return true;
    // A node that is replaced where it stood and written again elsewhere has moved, and its replacement stays behind.
    return change.kind !== "remove" && (reach[index - 1]?.any ?? -1) >= change.end;
  };
  return changes.slice(from, to).flatMap((change, offset) => {
    if (active.has(change)) return [];
    if (covers(range, change)) return shows(change, from + offset) ? [change] : [];
    const overlaps = change.start < range.end && range.start < change.end;
    return overlaps && change.kind === "remove" && !covers(change, range) ? [atEdgeOf(range, change)] : [];
  });
}

/** The removal of a range's first or last statement takes its line, which reaches beyond the range. */
function atEdgeOf(range: Range, removal: Change): Change {
  const { text } = range.source;
  if (removal.start < range.start) {
    return { ...removal, start: range.start, end: range.end - text.slice(removal.end, range.end).trimStart().length };
  }
  return { ...removal, start: range.start + text.slice(range.start, removal.start).trimEnd().length, end: range.end };
}

const multilineLiterals = new WeakMap<ts.SourceFile, Range[]>();

/** Indentation inside a template, a continued string or JSX text is part of its value. */
function isInsideLiteral(source: ts.SourceFile, offset: number): boolean {
  let literals = multilineLiterals.get(source);
  if (!literals) {
    const found: Range[] = [];
    const visit = (node: ts.Node): void => {
      const holdsText = ts.isStringLiteral(node) || ts.isTemplateLiteralToken(node);
      if (holdsText && lineStart(source.text, node.end) > node.getStart(source)) found.push(rangeOf(node));
      ts.forEachChild(node, visit);
    };
    visit(source);
    multilineLiterals.set(source, (literals = found));
  }
  return literals.some(({ start, end }) => start < offset && offset < end);
}

/** Text that stays in order is left out of the edits, so that places inside it can be traced to the file on disk. */
function editsFrom({ fileName: file, text: before }: ts.SourceFile, pieces: readonly Piece[]): Edit[] {
  const edits: Edit[] = [];
  let start = 0;
  let text = "";
  const staying = longestRun(pieces);
  for (const piece of [...pieces, { text: "", from: before.length }]) {
    if (piece.from === undefined || (piece.text && !staying.has(piece))) {
      text += piece.text;
      continue;
    }
    if (text !== before.slice(start, piece.from)) edits.push({ file, start, end: piece.from, text });
    start = piece.from + piece.text.length;
    text = "";
  }
  return edits;
}

/** The copied pieces that keep their order and hold the most text between them. */
function longestRun(pieces: readonly Piece[]): Set<Piece> {
  interface Run {
    readonly piece: Piece;
    readonly end: number;
    readonly size: number;
    readonly previous: Run | undefined;
  }
  // Sorted by end and by size alike: a run that ends later and holds no more is never the better one to extend.
  const best: Run[] = [];
  for (const piece of pieces) {
    const { from, text } = piece;
    if (from === undefined) continue;
    const previous = best.findLast(({ end }) => end <= from);
    const run = { piece, end: from + text.length, size: (previous?.size ?? 0) + text.length, previous };
    const place = best.findLastIndex(({ end }) => end <= run.end) + 1;
    if ((best[place - 1]?.size ?? 0) >= run.size) continue;
    best.splice(place, best.slice(place).filter(({ size }) => size <= run.size).length, run);
  }
  const staying = new Set<Piece>();
  for (let run = best.at(-1); run; run = run.previous) staying.add(run.piece);
  return staying;
}

function writtenRanges(pieces: readonly Piece[]): [number, number][] {
  let end = 0;
  return pieces.flatMap(({ text, isNew }): [number, number][] => {
    end += text.length;
    return isNew ? [[end - text.length, end]] : [];
  });
}

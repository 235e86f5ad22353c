import { OverlappingEdits, type Span } from "../core/edits.ts";
import { type Refusal, refuse, Refused } from "../core/refusal.ts";
import type { Snapshot } from "../core/snapshot.ts";

export interface Names {
  readonly declared: ReadonlySet<string>;
  /** The uses of names that the file does not declare. */
  readonly free: readonly (Span & { readonly name: string })[];
}

/** What the step runner needs to know of a language. */
export interface SourceChecks {
  /** Undefined for a file that is not the project's source in this language. */
  namesIn(snapshot: Snapshot, file: string): Names | undefined;
  /** Whether new code may use this name without declaring it. */
  isAmbient(name: string): boolean;
  /** Needless where the writer parses what it writes. */
  syntaxErrorIn?(snapshot: Snapshot, file: string): string | undefined;
}

/** Gives the refusal with which a rewrite gave up, in place of its result. */
export function orRefusal<Result>(rewrite: () => Result): Result | Refusal {
  try {
    return rewrite();
  } catch (error) {
    if (error instanceof Refused) return error.refusal;
    if (error instanceof OverlappingEdits) return refuse("failed-check", error.span, `${error.message}.`);
    throw error;
  }
}

/** Keeps what a step writes only if it parses and leaves no name unbound. A refusal has the offsets of `before`. */
export function runStep(before: Snapshot, checks: SourceChecks, step: () => Snapshot): Snapshot | Refusal {
  return orRefusal(() => {
    const after = step();
    for (const { file, after: text } of after.changes()) {
      if (text !== before.read(file)) checkFile(before, after, file, checks);
    }
    return after;
  });
}

function checkFile(before: Snapshot, after: Snapshot, file: string, checks: SourceChecks): void {
  const existed = before.has(file);
  const error = checks.syntaxErrorIn?.(after, file);
  if (error && !(existed && checks.syntaxErrorIn?.(before, file))) {
    const start = { file: existed ? file : (before.paths[0] ?? file), start: 0, end: 0 };
    throw new Refused("failed-check", start, `The rewritten ${file} would not parse: ${error}`);
  }
  const old = existed ? checks.namesIn(before, file) : undefined;
  if (!old) return;
  const wasFree = new Set(old.free.map(({ name }) => name));
  const lost = checks
    .namesIn(after, file)
    ?.free.find(({ name }) => !wasFree.has(name) && (old.declared.has(name) || !checks.isAmbient(name)));
  if (!lost) return;
  const place = before.latest(after.origin(lost));
  throw new Refused("failed-check", place, `After the rewrite, \`${lost.name}\` would be undefined.`);
}

import type { Span } from "../../../src/core/edits.ts";
import type { StepContext } from "../step.ts";

const MAX_PLACES = 5;

/** Reports a change of behaviour that is not kept, with the lines that it affects. They are those before the rewrite. */
export function noteAt({ program, note }: StepContext, places: readonly Span[], text: string): void {
  const lineOf = ({ file, start }: Span): string =>
    `${file}:${program.snapshot.read(file)?.slice(0, start).split("\n").length}`;
  const lines = [...new Set(places.map(lineOf))];
  const more = lines.length > MAX_PLACES ? ` and ${lines.length - MAX_PLACES} more` : "";
  if (lines.length > 0) note(`${lines.slice(0, MAX_PLACES).join(", ")}${more}: ${text}`);
}

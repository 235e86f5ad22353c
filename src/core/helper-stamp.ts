import { createHash } from "node:crypto";

/** Raise it with each fault that is mended in a helper. Helpers without a stamp are edition 1. */
export const HELPER_EDITION = 2;

const STAMP = /^(?:\/\/|#) .*\bmcp-migrate helper (\d+) ([\da-f]{12})\b.*(?:\r?\n|$)/m;

export interface Stamp {
  readonly edition: number;
  /** Whether someone has changed more than its layout. Such a helper is never written anew. */
  readonly isEdited: boolean;
}

/** Something that a helper did wrong, up to some edition. */
export interface HelperFault {
  /** The top-level names that have it. */
  readonly parts: readonly string[];
  readonly mendedIn: number;
  /** What goes wrong, in a sentence. */
  readonly problem: string;
}

/** The same for two texts that differ only in what a formatter changes. */
export function digestOfCode(code: string): string {
  const kept = code.replaceAll(/[\s"'`;,()|]/g, "");
  return createHash("sha256").update(kept).digest("hex").slice(0, 12);
}

/** A helper's code below a line that says what it is for, and tells its edition and whether it is edited. */
export function stamped(code: string, comment: "//" | "#"): string {
  const body = code.replace(STAMP, "");
  return `${comment} For MCP clients of both eras. mcp-migrate helper ${HELPER_EDITION} ${digestOfCode(body)}\n${body}`;
}

/** What stands above the stamp, such as a licence, is not part of the helper. */
export function stampOf(text: string): Stamp | undefined {
  const match = STAMP.exec(text);
  if (!match) return undefined;
  const [line, edition, digest] = match;
  return { edition: Number(edition), isEdited: digestOfCode(text.slice(match.index + line.length)) !== digest };
}

/** The faults of a helper that declares some names. */
export function faultsOf(known: readonly HelperFault[], edition: number, names: ReadonlySet<string>): HelperFault[] {
  return known.filter(({ parts, mendedIn }) => edition < mendedIn && parts.some((part) => names.has(part)));
}

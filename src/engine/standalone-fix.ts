import { diffLines } from "diff/lib/diff/line.js";
import { diffWordsWithSpace } from "diff/lib/diff/word.js";
import type { Edit } from "../core/edits.ts";
import type { Assessed } from "./findings.ts";
import { editsOf } from "../core/hunks.ts";

/** What the names of the new headers, and the punctuation between them, are made of. */
const LIST_ITEMS = /^(?:[\s,"'`-]|mcp|protocol|version|method|name)*$/i;

/**
 * The edits that fix a finding with no other change, or none. Most rewrites have no such part:
 * a new import without the new dependency would break the server.
 */
export function standaloneFix(finding: Assessed, all: readonly Assessed[]): Edit[] {
  const changes = finding.fixable ? (finding.owner?.result.changes() ?? []) : [];
  const change = changes.find(({ file }) => file === finding.file);
  if (change?.before === undefined) return [];
  const { file, before, after } = change;

  const isWholeRewrite =
    changes.length === 1 && all.filter((other) => other.owner === finding.owner && other.fixable).length === 1;
  if (!isWholeRewrite && finding.rule !== "cors-headers") return [];
  const hunks = editsOf(file, diffLines(before, after));
  if (isWholeRewrite) return hunks;

  // More names in an allow-list harm nobody, but the same lines may also lose a header that the old code needs.
  const own = hunks.filter(({ start, end }) => start <= finding.end && finding.start < end + 1);
  const onlyExtendList = own.every(({ start, end, text }) =>
    diffWordsWithSpace(before.slice(start, end), text).every(
      ({ added, removed, value }) => !removed && (!added || LIST_ITEMS.test(value)),
    ),
  );
  return onlyExtendList ? own : [];
}

import { type Finding, RULE_IDS } from "../core/finding.ts";
import { type Mark, marksIn, speaksOf } from "../core/marks.ts";
import { REASONS, type Refusal } from "../core/refusal.ts";
import { ACCEPT } from "../core/waivers.ts";
import { suggest } from "./spelling.ts";

const IGNORE = "mcp-migrate-ignore";

/** A comment that silences one rule on one line. It changes what is reported, never what is rewritten. */
export interface Suppression extends Mark {
  /** Why it silences nothing, if it is malformed. */
  readonly fault: string | undefined;
}

export function suppressionsIn(file: string, text: string): Suppression[] {
  return marksIn(file, text, IGNORE).map((mark) => ({ ...mark, fault: faultOf(mark, IGNORE, "rule", RULE_IDS) }));
}

function faultOf({ name, why }: Mark, word: string, noun: string, known: readonly string[]): string | undefined {
  if (name && !known.includes(name)) return `"${name}" is not a ${noun}. ${suggest(name, known)}`;
  const model = `${word} ${name || noun.toUpperCase()}: why this is safe`;
  return name && why ? undefined : `It needs one ${noun} and a reason: "${model}".`;
}

export function silences(comment: Suppression, finding: Finding): boolean {
  return !comment.fault && comment.name === finding.rule && speaksOf(comment, finding);
}

export function staleFinding(comment: Suppression): Finding {
  const why = comment.fault ?? `Its line has no ${comment.name} finding, so it can be removed.`;
  return stale(comment, `This comment suppresses nothing. ${why}`);
}

/** For a comment that waived nothing. While others of `refusals` stand, the rewrite may not have come to its line. */
export function staleAcceptance(comment: Mark, refusals: readonly Refusal[]): Finding[] {
  const isCertain = refusals.some((refusal) => refusal.reason === comment.name && speaksOf(comment, refusal));
  const why =
    faultOf(comment, ACCEPT, "refusal", Object.keys(REASONS)) ??
    (isCertain && "This refusal rests on no doubt, so it cannot be accepted.");
  const unused = refusals.length === 0 && `Its line has no ${comment.name} refusal, so it can be removed.`;
  return why || unused ? [stale(comment, `This comment waives nothing. ${why || unused}`)] : [];
}

function stale({ file, start, end }: Mark, message: string): Finding {
  return { file, start, end, rule: "stale-suppression", severity: "warning", message };
}

import type { Finding } from "../core/finding.ts";
import type { PackagePlan } from "../core/plan.ts";
import { reportOnly } from "../core/report-only.ts";
import type { Snapshot } from "../core/snapshot.ts";
import { isTestFile } from "../core/test-files.ts";
import { DISCOVER, REVISION } from "../spec/revision.ts";
import { otherLanguageOf } from "./files.ts";

const METHOD = String.raw`["']tools\/(?:list|call)["']`;
/** The name of a method where code branches on it. A client only passes it on. */
const BRANCH = new RegExp(
  String.raw`(?:\b(?:case|when)\b[^\n"']*|==\s*|(?:equals|Equals|strcmp)\([^\n"']*)${METHOD}|${METHOD}\s*(?:=>|->|==|\.equals)`,
  "m",
);
const VERIFY = "Test it with `mcp-migrate verify`.";

/** Servers that speak JSON-RPC themselves, in a language whose source is not analysed. `known` have an SDK. */
export function handWrittenPlans(snapshot: Snapshot, known: readonly PackagePlan[]): PackagePlan[] {
  const byLanguage = new Map<string, Map<string, string>>();
  for (const file of snapshot.paths) {
    const language = otherLanguageOf(file);
    if (!language || isTestFile(file, "") || /(^|\/)(vendor|src\/test)\/|[._]test\.\w+$/.test(file)) continue;
    const hasSdk = known.some((plan) => isSame(plan.language, language) && file.startsWith(plan.root));
    const text = hasSdk ? "" : (snapshot.read(file) ?? "");
    if (/tools\/(list|call)|server\/discover|-32601/.test(text))
      byLanguage.set(language, (byLanguage.get(language) ?? new Map<string, string>()).set(file, text));
  }
  return [...byLanguage].flatMap(([language, texts]) => {
    const mentions = (part: string): boolean => [...texts.values()].some((text) => text.includes(part));
    // Where the methods are constants, "method not found" shows the side that answers.
    const place = firstMatch(texts, BRANCH) ?? (mentions("-32601") ? firstMatch(texts, new RegExp(METHOD)) : undefined);
    if (!place) return [];
    const lacks = mentions(DISCOVER) ? "" : ` It has no \`${DISCOVER}\`, so it cannot serve ${REVISION}.`;
    const message = `This is an MCP server without an SDK, and such ${language} is not analysed.${lacks} ${VERIFY}`;
    const finding: Finding = { ...place, rule: "not-analysed", severity: lacks ? "error" : "note", message };
    return reportOnly(snapshot, "", language, [finding]);
  });
}

/** A script that passes messages between stdin and a remote server has no dispatcher, yet clients talk to it. */
export function relayPlans(snapshot: Snapshot): PackagePlan[] {
  return snapshot.paths.flatMap((file) => {
    const text = /\.([cm]?[jt]s|py)$/.test(file) && !isTestFile(file, "") ? (snapshot.read(file) ?? "") : "";
    const header = /\b(process|sys)\.stdin\b/.test(text) ? /["']mcp-session-id["']/i.exec(text) : undefined;
    if (!header || !/\b(process|sys)\.stdout\b|\bflush=True/.test(text) || /\bclientInfo\b/.test(text)) return [];
    const lacks = /mcp-method/i.test(text) ? "" : ` It sets no \`Mcp-Method\`, so ${REVISION} requests fail behind it.`;
    const message = `This relays MCP between stdio and HTTP, which is not analysed.${lacks} ${VERIFY}`;
    const place = { file, start: header.index, end: header.index + header[0].length };
    return reportOnly(snapshot, "", "relay", [
      { ...place, rule: "not-analysed", severity: lacks ? "error" : "note", message },
    ]);
  });
}

const JVM = /^(java|kotlin|scala)$/i;
const isSame = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase() || (JVM.test(a) && JVM.test(b));

function firstMatch(
  texts: ReadonlyMap<string, string>,
  pattern: RegExp,
): Pick<Finding, "file" | "start" | "end"> | undefined {
  for (const [file, text] of texts) {
    const match = pattern.exec(text);
    if (match) return { file, start: match.index, end: match.index + match[0].length };
  }
  return undefined;
}

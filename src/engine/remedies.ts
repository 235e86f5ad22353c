import type { Span } from "../core/edits.ts";
import type { EntryPoint, PackagePlan } from "../core/plan.ts";
import type { Reason, Remedy } from "../core/reasons/reason.ts";
import { OWN_REMEDIES, REASONS, type Refusal } from "../core/refusal.ts";
import type { Snapshot } from "../core/snapshot.ts";
import type { Place, ReportedRefusal } from "./report.ts";

const SERVING = {
  stdio: "serveStdio(buildServer);",
  node:
    "const serveMcp = toNodeHandler(createMcpHandler(buildServer));\n" +
    'app.all("/mcp", authenticate, (req, res) => serveMcp(req, res, req.body));',
  fetch:
    "const handler = createMcpHandler(buildServer);\n" +
    "// in the route, after its checks\nreturn handler.fetch(request);",
};

/** A refusal in words, with the advice and the example that fit its package and its code. */
export function worded(snapshot: Snapshot, refusal: Refusal, plan?: PackagePlan): Omit<ReportedRefusal, keyof Place> {
  const { reason, detail } = refusal;
  const { title, special, ...general }: Reason = REASONS[reason];
  const isSpecial = special?.when.test(codeBehind(snapshot, refusal, plan)) ?? false;
  const remedy: Remedy = special && isSpecial ? special : general;
  const language = plan?.language ?? "";
  const { effort = "edit" } = remedy;
  const { advice = remedy.advice, example: sample = remedy.example[language] } = OWN_REMEDIES[language]?.[reason] ?? {};
  const flag = isSpecial ? undefined : refusal.flag;
  return {
    reason,
    title,
    detail,
    advice: flag ? `${advice} \`apply ${flag}\` does that for you.` : advice,
    example: typeof sample === "function" ? sample(SERVING[hostingOf(refusal, plan?.entryPoints ?? [])]) : sample,
    effort: flag ? "flag" : effort,
    flag,
    acceptable: refusal.isDoubt,
  };
}

const isSame = (a: Refusal, b: Refusal): boolean => a.reason === b.reason && a.file === b.file && a.detail === b.detail;

/** The blocking line, and the lines that declare the state which it is about. */
function codeBehind(snapshot: Snapshot, refusal: Refusal, plan: PackagePlan | undefined): string {
  const start = snapshot.origin(refusal).start;
  const stores = plan?.remaining.flatMap((one) => {
    const isHeld = one.refusal && isSame(one.refusal, refusal) && plan.result.origin(one.refusal).start === start;
    return isHeld && one.rule === "session-store" ? lineAt(plan.result, one) : [];
  });
  return [lineAt(snapshot, refusal), ...(stores ?? [])].join("\n");
}

function lineAt(snapshot: Snapshot, { file, start }: Span): string {
  const text = snapshot.read(file) ?? "";
  return text.slice(text.lastIndexOf("\n", start) + 1).split("\n", 1)[0] ?? "";
}

function hostingOf(refusal: Refusal, entries: readonly EntryPoint[]): keyof typeof SERVING {
  const blocked = entries.filter(({ refusals }) => refusals.some((one) => isSame(one, refusal)));
  const candidates = blocked.length > 0 ? blocked : entries;
  const entry = candidates.find(({ file }) => file === refusal.file) ?? candidates[0];
  if (entry?.takesFetch) return "fetch";
  return entry?.transport === "http" || entry?.transport === "sse" ? "node" : "stdio";
}

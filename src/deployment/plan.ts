import type { PackagePlan, PlanRequest } from "../core/plan.ts";
import { gatewayFormatOf, manifestFormatOf } from "./files.ts";
import { reportOnly } from "../core/report-only.ts";
import { handWrittenPlans, relayPlans } from "./hand-written.ts";
import { mentions } from "./unread.ts";

const NAMES_SDK = /modelcontextprotocol|\brmcp\b|mcp-server|["']mcp(\\?\/sdk)?["']/i;
const NAMES_HEADER = /mcp[-_](session[-_]id|protocol[-_]version|method|name)/i;
const MAY_PIN_OR_ALLOW = new RegExp(
  [
    /affinity["']?\s*[:=] *[^\s{]/,
    /stick|stateful_session|(session|cookie).?persistence|lb-method|load-balance["']?:/,
    /ip_hash|hash.?(polic|by)|consistent.?hash|\b(hash|split_clients)\s+["']?\S*\$|\b(balance|cookie)[ \t]+\S/,
    /\bcors\b|allow(ed)?[-_]?headers/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "i",
);

/**
 * Reports on other languages' manifests and on proxy and cluster configuration. It runs after the other planners,
 * as most settings matter only where their plans show an MCP server.
 */
export async function planDeployment(
  { snapshot, isWanted }: PlanRequest,
  sourcePlans: readonly PackagePlan[],
): Promise<PackagePlan[]> {
  const plans: PackagePlan[] = [];
  const servers = sourcePlans.filter(
    ({ entryPoints, findings }) => entryPoints.length > 0 || findings.some(({ rule }) => rule !== "not-analysed"),
  );

  for (const file of snapshot.paths) {
    const format = manifestFormatOf(file);
    if (!format || !mentions(snapshot, file, NAMES_SDK)) continue;
    const plan = await (await import("./manifests/plan.ts")).planManifest(snapshot, file, format);
    if (plan) servers.push(plan);
    if (plan && isWanted(file)) plans.push(plan);
  }

  const unanalysed = handWrittenPlans(snapshot, servers);
  if (servers.length + unanalysed.length === 0) unanalysed.push(...relayPlans(snapshot));
  servers.push(...unanalysed);
  plans.push(...unanalysed.filter(({ findings }) => findings.some(({ file }) => isWanted(file))));

  const hint = servers.length > 0 ? MAY_PIN_OR_ALLOW : NAMES_HEADER;
  const files = snapshot.paths.filter(
    (file) => gatewayFormatOf(file) && isWanted(file) && mentions(snapshot, file, hint),
  );
  if (files.length === 0) return plans;

  const { gatewayFindings } = await import("./gateways/findings.ts");
  const names = servers.flatMap(({ name, root }) => (name ?? root).toLowerCase().split("/").at(-1) || []);
  const findings = await gatewayFindings(snapshot, files, { exist: servers.length > 0, names });
  return findings.length > 0 ? [...plans, reportOnly(snapshot, "", "deployment", findings)] : plans;
}

import { posix } from "node:path";
import { planHandWritten } from "./no-sdk/index.ts";
import { OverBudget } from "../../src/analysis/budget.ts";
import type { Finding } from "../../src/core/finding.ts";
import type { PackagePlan, PlanRequest } from "../../src/core/plan.ts";
import { reportOnly } from "../../src/core/report-only.ts";
import { FRAMEWORKS } from "../../src/spec/npm-frameworks.ts";
import { configurationIn } from "../../src/typescript/manifest/framework-files.ts";
import type { PlanWithRequests } from "./manifest/catalog.ts";
import { type PackageGroup, packageGroups } from "../../src/typescript/manifest/packages.ts";
import { moduleResolver } from "../../src/typescript/program/resolve-module.ts";
import { unreadFindings } from "../../src/typescript/detect/unread.ts";

export async function planTypeScript(request: PlanRequest): Promise<PackagePlan[]> {
  const { snapshot, isWanted } = request;
  const plans: PlanWithRequests[] = [];
  for (const group of packageGroups(snapshot, moduleResolver(snapshot))) {
    const manifests = group.roots.map((root) => posix.join(root, "package.json"));
    if (![...group.sources, ...manifests].some(isWanted)) continue;
    const isConfigured = (root: string): boolean => FRAMEWORKS.some((one) => configurationIn(snapshot, root, one));
    if (group.selected.length > 0 || group.roots.some(isConfigured)) {
      plans.push(await planGroup(request, group));
      continue;
    }
    const findings = unreadFindings(snapshot, group, new Map());
    if (findings.length > 0) plans.push(unanalysed(request, group, findings));
  }
  if (!plans.some(({ catalogRequests }) => catalogRequests?.length)) return plans;
  return (await import("./manifest/catalog.ts")).withCatalogEdits(snapshot, plans);
}

async function planGroup(request: PlanRequest, group: PackageGroup): Promise<PlanWithRequests> {
  request.onProgress?.(`Analysing ${group.roots[0] || "the package"}`);
  const { planPackage } = await import("./plan-package.ts");
  try {
    const { catalogRequests, ...plan } = planPackage(request, group);
    const whole = await planHandWritten(plan, group.selected, request);
    if (request.isOnlyReported || whole.result === request.snapshot) return { ...whole, catalogRequests };
    const { polished } = await import("./polish.ts");
    return { ...(await polished(whole, group, request.snapshot)), catalogRequests };
  } catch (error) {
    if (error instanceof OverBudget) return unanalysed(request, group, [error.finding]);
    throw error;
  }
}

function unanalysed({ snapshot }: PlanRequest, { roots: [root = ""] }: PackageGroup, findings: Finding[]): PackagePlan {
  return reportOnly(snapshot, root, "typescript", findings);
}

import { planHandWritten } from "./no-sdk/index.ts";
import type { PackagePlan, PlanRequest } from "../../src/core/plan.ts";
import { OverBudget } from "../../src/analysis/budget.ts";
import { reportOnly } from "../../src/core/report-only.ts";
import { analyse } from "../../src/python/detect/analyse.ts";
import { movingSdk } from "../../src/python/detect/requirements.ts";
import type { Analysis } from "../../src/python/model/analysis.ts";
import { requiresNewSdk, withoutDistantTests } from "../../src/python/model/distant-tests.ts";
import { findPackages, type Package } from "../../src/python/model/packages.ts";
import { planSdkServers } from "./plan-sdk.ts";
import { hostedPlans } from "../../src/python/frameworks/hosts.ts";
import { Layout } from "../../src/python/program/layout.ts";
import { loadParser } from "../../src/python/program/parser.ts";
import { sdkSourceFolders, sdkSourcePlan } from "../../src/python/detect/sdk-source.ts";
import { needsLook, Workspace } from "../../src/python/model/workspace.ts";

export async function planPython(request: PlanRequest): Promise<PackagePlan[]> {
  const { snapshot, isWanted, onProgress } = request;
  const sdkFolders = sdkSourceFolders(snapshot);
  const isOwn = (path: string): boolean => !sdkFolders.some((folder) => path.startsWith(`${folder}/`));
  const files = snapshot.paths.filter((path) => path.endsWith(".py") && isOwn(path));
  const sdkPlans = [...sdkFolders.flatMap((folder) => sdkSourcePlan(request, folder)), ...hostedPlans(snapshot, files)];
  if (!files.some((file) => needsLook(snapshot, file))) return sdkPlans;

  const workspace = new Workspace(await loadParser(), new Layout(files));
  const plans = findPackages(workspace, snapshot, isOwn)
    .filter(
      (pkg) => [...pkg.files, ...pkg.manifests].some(isWanted) && pkg.files.some((file) => needsLook(snapshot, file)),
    )
    .flatMap((pkg) => {
      onProgress?.(`Analysing ${pkg.root || "the Python sources"}`);
      try {
        const plan = planHandWritten(planPackage(workspace, pkg, request), pkg.files, workspace, request);
        return plan.findings.length + plan.entryPoints.length > 0 ? [plan] : [];
      } catch (error) {
        if (error instanceof OverBudget) return [reportOnly(snapshot, pkg.root, "python", [error.finding])];
        throw error;
      }
    });
  return [...plans, ...sdkPlans];
}

/** Tests are often half of a project, and those that do not name the SDK matter only to a rewrite. */
function planPackage(workspace: Workspace, pkg: Package, { snapshot, options }: PlanRequest): PackagePlan {
  const lean = requiresNewSdk(workspace, snapshot, pkg) ? withoutDistantTests(workspace, snapshot, pkg) : pkg;
  if (lean !== pkg) {
    const analysis = analyse(workspace, snapshot, lean, options);
    const mayMove = analysis.sdks.mcp.needsPort || movingSdk(analysis) !== undefined;
    const plan = mayMove ? undefined : planAnalysed(workspace, lean, analysis);
    if (plan?.result === snapshot) return plan;
  }
  return planAnalysed(workspace, pkg, analyse(workspace, snapshot, pkg, options));
}

function planAnalysed(workspace: Workspace, pkg: Package, analysis: Analysis): PackagePlan {
  const name = analysis.manifests.find((manifest) => manifest.name)?.name;
  const sdk = planSdkServers(workspace, pkg, analysis);
  return { root: pkg.root, members: pkg.members, language: "python", ...(name && { name }), ...sdk };
}

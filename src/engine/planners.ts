import type { PackagePlan, PlanRequest } from "../core/plan.ts";
import { isDeploymentFile } from "../deployment/files.ts";

interface LazyPlanner {
  /** The files that it starts from. A project with none of them does not load it. */
  readonly reads: (path: string) => boolean;
  /** `earlier` holds the packages of the planners before it. */
  readonly plan: (request: PlanRequest, earlier: readonly PackagePlan[]) => Promise<PackagePlan[]>;
}

export const isNodeFile = (path: string): boolean => /\.([cm]?[jt]s|[jt]sx)$|(^|\/)package\.json$/.test(path);

export const isPythonFile = (path: string): boolean =>
  /\.py$|(^|\/)(pyproject\.toml|setup\.cfg|Pipfile)$|(^|\/)[^/]*requirements[^/]*(\/[^/]+)?\.(txt|in)$/.test(path);

export const PLANNERS: readonly LazyPlanner[] = [
  {
    reads: isNodeFile,
    plan: async (request) => (await import("../../transforms/typescript/plan.ts")).planTypeScript(request),
  },
  {
    reads: isPythonFile,
    plan: async (request) => (await import("../../transforms/python/plan.ts")).planPython(request),
  },
  {
    reads: (path) => /\.go$|(^|\/)go\.(mod|work)$/.test(path),
    plan: async (request) => (await import("../../transforms/go/plan.ts")).planGo(request),
  },
  {
    reads: (path) => isDeploymentFile(path) || isNodeFile(path) || isPythonFile(path),
    plan: async (request, earlier) => (await import("../deployment/plan.ts")).planDeployment(request, earlier),
  },
];

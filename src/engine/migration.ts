import { join } from "node:path";
import { Failure, messageOf } from "../core/failure.ts";
import type { PackagePlan, PlanRequest } from "../core/plan.ts";
import type { FileChange } from "../core/snapshot.ts";
import { isUnder } from "../disk/paths.ts";
import { withIgnoredNote } from "./ignored.ts";
import { isRecord } from "./json-file.ts";
import { mergeChanges } from "./merge-changes.ts";
import type { Options } from "./options.ts";
import { PLANNERS } from "./planners.ts";
import { openProject, type Project, shownPath } from "./project.ts";
import { withoutSwitching } from "./sdk-only.ts";

/** Everything that `apply` would do. `scan` reports it and stops there. */
export interface Migration {
  readonly project: Project;
  readonly packages: readonly PackagePlan[];
  /** Sorted by file. */
  readonly changes: readonly FileChange[];
}

export async function planMigration(options: Options, isOnlyReported = false): Promise<Migration> {
  options.onProgress?.("Listing files");
  const project = openProject(options);
  const { snapshot, isWanted } = project;
  requireSource(project);

  const request: PlanRequest = {
    snapshot,
    isWanted,
    isOnlyReported,
    options: project.options,
    onProgress: options.onProgress,
  };
  const plans: PackagePlan[] = [];
  try {
    for (const { reads, plan } of PLANNERS) {
      if (snapshot.paths.some(reads)) plans.push(...(await plan(request, plans)));
    }
    const packages = plans
      .map((plan) => (project.options.sdkOnly ? withoutSwitching(plan, snapshot) : plan))
      .map((plan) => withIgnoredNote(plan, project.source, project.ignored));
    return { project, packages, changes: mergeChanges(packages) };
  } catch (error) {
    throw error instanceof Failure ? error : internalError(project, error);
  }
}

/** A hook may name files that hold no source. A folder without any is more likely the wrong folder. */
function requireSource(project: Project): void {
  const { snapshot, source, targets, isWanted } = project;
  const isRead = (path: string): boolean => PLANNERS.some(({ reads }) => reads(path));
  const namesOnlyFiles = targets.every((target) => source.paths.includes(target));
  if (snapshot.paths.some((path) => isRead(path) && (namesOnlyFiles || isWanted(path)))) return;
  if (namesOnlyFiles && targets.some(isRead)) return;

  const where = targets.map((target) => join(project.root, target)).join(", ");
  const hint = source.paths.some((path) => isRead(path) && targets.some((target) => isUnder(target, path)))
    ? "All of it is ignored by the configuration, or is a tsconfig's outDir."
    : "Files that git ignores and installed dependencies are not read.";
  throw new Failure(`No source file or manifest was found in ${where}. ${hint}`);
}

function internalError(project: Project, cause: unknown): Error {
  const span = isRecord(cause) && isRecord(cause.span) ? cause.span : cause;
  const named = isRecord(span) && typeof span.file === "string" ? span.file : undefined;
  const file = shownPath(project, named ?? project.source.lastVisited() ?? "");
  return new Error(`${named ? "while analysing" : "after reading"} ${file}: ${messageOf(cause)}`, { cause });
}

import type { PackagePlan, PlanRequest } from "../../../src/core/plan.ts";
import { isTestFile } from "../../../src/core/test-files.ts";
import { mayBeHandWritten } from "../../../src/no-sdk/model/methods.ts";
import { pythonReader } from "../../../src/python/no-sdk/reader.ts";
import { mayDispatch, type Workspace } from "../../../src/python/model/workspace.ts";
import { withHandWritten } from "../../no-sdk/plan.ts";
import { pythonDialect } from "./dialect.ts";

/** Adds the package's servers with no SDK to its plan. */
export function planHandWritten(
  plan: PackagePlan,
  files: readonly string[],
  workspace: Workspace,
  { options }: PlanRequest,
): PackagePlan {
  const { root, result } = plan;
  const sources = files.filter((file) => !isTestFile(file, root));
  if (!mayBeHandWritten(sources.map((file) => result.read(file) ?? ""))) return plan;
  const connected = workspace.connected(result, sources, workspace.layout, mayDispatch);
  const { parse } = workspace;
  return withHandWritten(plan, pythonReader(connected, parse), pythonDialect(parse, root, connected), options);
}

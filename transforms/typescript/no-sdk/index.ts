import type { PackagePlan, PlanRequest } from "../../../src/core/plan.ts";
import { isTestFile } from "../../../src/core/test-files.ts";
import { mayBeHandWritten } from "../../../src/no-sdk/model/methods.ts";

/** Adds the package's servers with no SDK to its plan. */
export async function planHandWritten(
  plan: PackagePlan,
  files: readonly string[],
  { snapshot, options }: PlanRequest,
): Promise<PackagePlan> {
  const sources = files.filter((file) => !isTestFile(file, plan.root) && !/\.d\.[cm]?ts$/.test(file));
  // The SDK upgrade writes method names into handlers, so the test is of the files as they were.
  if (!mayBeHandWritten(sources.map((file) => snapshot.read(file) ?? ""))) return plan;
  const [{ withHandWritten }, { typeScriptReader }, { TYPESCRIPT }] = await Promise.all([
    import("../../no-sdk/plan.ts"),
    import("../../../src/typescript/no-sdk/reader.ts"),
    import("./dialect.ts"),
  ]);
  return withHandWritten(plan, typeScriptReader(sources), TYPESCRIPT, options);
}

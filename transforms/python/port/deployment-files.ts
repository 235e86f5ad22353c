import type { Span } from "../../../src/core/edits.ts";
import type { StepContext } from "../step.ts";

const DEPLOYMENT_FILES = /(^|\/)(\.env[^/]*|(Docker|Container)file[^/]*|[^/]*\.(ya?ml|env|sh|toml|json))$/;

/** Where the package's deployment files first mention a setting. */
export function mentionsInDeployment({ program: { snapshot }, root }: StepContext, setting: RegExp): Span[] {
  return snapshot.paths
    .filter((path) => DEPLOYMENT_FILES.test(path) && path.startsWith(root))
    .flatMap((file) => {
      const start = snapshot.read(file)?.search(setting) ?? -1;
      return start >= 0 ? { file, start, end: start } : [];
    });
}

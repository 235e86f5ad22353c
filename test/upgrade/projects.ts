import { DEFAULT_OPTIONS } from "../../src/core/plan.ts";
import { Refused } from "../../src/core/refusal.ts";
import { Snapshot } from "../../src/core/snapshot.ts";
import { isRefusal } from "../../src/analysis/proof.ts";
import { Analyser } from "../../transforms/typescript/analyser.ts";
import { syncManifests } from "../../transforms/typescript/manifest/sync.ts";
import { packageGroups } from "../../src/typescript/manifest/packages.ts";
import { moduleResolver } from "../../src/typescript/program/resolve-module.ts";
import { upgradeSdk } from "../../transforms/typescript/sdk/index.ts";

export const V1 = "@modelcontextprotocol/sdk";
export const V2 = "@modelcontextprotocol/server";

export const SERVER = `import { McpServer } from "${V1}/server/mcp.js";
const server = new McpServer({ name: "s", version: "1" });
`;

export const TSCONFIG = JSON.stringify({
  compilerOptions: { strict: true, noUnusedLocals: true, module: "NodeNext", target: "ES2022", types: ["node"] },
});

export function manifest(dependencies = {}, rest = {}) {
  const all = { [V1]: "^1.25.0", ...dependencies };
  return `${JSON.stringify({ name: "s", type: "module", dependencies: all, ...rest }, null, 2)}\n`;
}

export function analyse(files, options = {}) {
  const snapshot = Snapshot.of({ "package.json": manifest({ zod: "^4.2.0" }), ...files });
  const group = packageGroups(snapshot, moduleResolver(snapshot)).find(({ selected }) => selected.length > 0);
  const analyser = new Analyser(group, { ...DEFAULT_OPTIONS, ...options });
  return { analyser, analysis: analyser.analyse(snapshot) };
}

/** Runs some steps and the manifest's alone, without switching any entry point. */
export function upgrade(files, steps = [upgradeSdk], options = {}) {
  const { analyser, analysis } = analyse(files, options);
  const refused = (refusal) => ({
    refusal: { ...refusal, text: files[refusal.file]?.slice(refusal.start, refusal.end) },
  });
  let progress = { analysis, notes: [] };
  for (const step of steps) {
    const next = analyser.run(progress, step);
    if (analyser.obstacles[0]) return refused(analyser.obstacles[0]);
    if (isRefusal(next)) return refused(next);
    progress = next;
  }
  try {
    const { snapshot, notes, install } = syncManifests(analysis, progress.analysis);
    const after = Object.fromEntries(snapshot.paths.map((path) => [path, snapshot.read(path)]));
    return { files: after, notes: [...progress.notes, ...notes].join("\n"), install };
  } catch (error) {
    if (error instanceof Refused) return refused(error.refusal);
    throw error;
  }
}

/** Like `upgrade`, for a test that expects no refusal. */
export function upgraded(files, steps = [upgradeSdk], options = {}) {
  const result = upgrade(files, steps, options);
  if (result.refusal) throw new Error(`Refused at ${result.refusal.text}: ${result.refusal.detail}`);
  return result.files;
}

/** Each finding as its rule and the text that it covers. */
export function found(detect, files) {
  const { analysis } = analyse(files);
  return detect(analysis).map(
    ({ rule, file, start, end }) => `${rule} ${analysis.snapshot.read(file).slice(start, end)}`,
  );
}

import { defineConfig } from "vitest/config";

/** These replace modules, or parts of the process. */
const ISOLATED = [
  "test/cli/terminal.test.ts",
  "test/disk/{saved-forms,write}.test.ts",
  "test/engine/{baseline,config,gate}.test.ts",
  "test/handlers/{adapters,rounds}.test.ts",
  "test/report/formats.test.ts",
];

const settings = {
  // Lets src/ find the Python grammar without a build. See "imports" in package.json.
  execArgv: ["--conditions", "mcp-migrate-source"],
  // Node itself loads the built package, as it does for users.
  server: { deps: { external: [/\/dist\//] } },
  // Many tests start real servers, and share the machine while they do.
  testTimeout: 120_000,
  hookTimeout: 600_000,
};

export default defineConfig({
  test: {
    globalSetup: "test/support/python-environments.ts",
    // The default leaves a core idle, which is half of a small CI machine.
    maxWorkers: "100%",
    projects: [
      // Loading the parsers again for each file would take longer than most of its tests.
      { test: { ...settings, name: "shared", include: ["test/**/*.test.ts"], exclude: ISOLATED, isolate: false } },
      { test: { ...settings, name: "isolated", include: ISOLATED } },
    ],
  },
});

import { defineConfig } from "vitest/config";

/** These replace modules, or parts of the process. */
const ISOLATED = [
  "test/cli/terminal.test.ts",
  "test/disk/{saved-forms,write}.test.ts",
  "test/engine/{baseline,config,gate}.test.ts",
  "test/handlers/{adapters,rounds}.test.ts",
  "test/report/formats.test.ts",
];

/** For `npm run test:quick`. These start no server and need no Python or Go. */
const QUICK = [
  "test/{core,deployment,disk,program,report}/*.test.ts",
  "test/engine/{merge-changes,stored,workspaces}.test.ts",
  "test/go/{scan,modules,guards-and-state}.test.ts",
  "test/handlers/{features,questions,rewrites,session-state}.test.ts",
  "test/hosting/{minified-files,session-objects,sse-guards}.test.ts",
  "test/integrations/built-package.test.ts",
  "test/no-sdk/refusals.test.ts",
  "test/properties/edits.test.ts",
  "test/python/{conventions,distant-tests,manifests,refusals,rewrites}.test.ts",
  "test/rules/pages.test.ts",
  "test/upgrade/{dead-code,dependents,manifest,rewrites,surface}.test.ts",
  "test/upgrade-command/{judging,plan}.test.ts",
  "test/verify/{compare,exercise-parts}.test.ts",
  "test/writer/{code-writer,conventions}.test.ts",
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

const project = (name, options) => ({ test: { ...settings, name, ...options } });

export default defineConfig(({ mode }) => ({
  test: {
    globalSetup: mode === "quick" ? [] : "test/support/python-environments.ts",
    // The default leaves a core idle, which is half of a small CI machine.
    maxWorkers: "100%",
    projects: [
      // Loading the parsers again for each file would take longer than most of its tests.
      project("shared", {
        include: mode === "quick" ? QUICK : ["test/**/*.test.ts"],
        exclude: ISOLATED,
        isolate: false,
      }),
      ...(mode === "quick" ? [] : [project("isolated", { include: ISOLATED })]),
    ],
  },
}));

import { dirname } from "node:path";
import { describe, expect, test } from "vitest";
import { Snapshot } from "../../src/core/snapshot.ts";
import { folderIn } from "../../src/upgrade/ecosystems/folder.ts";
import { go } from "../../src/upgrade/ecosystems/go.ts";
import { candidatesFor } from "../../src/upgrade/starts/candidates.ts";
import { runCli } from "../support/cli.ts";
import { repository } from "../support/git.ts";
import { hasGo, project } from "./go.ts";

const main = (imported) => `package main\n\nimport "${imported}"\n\nfunc main() {}\n`;
const FILES = {
  "go.mod": "module example.com/tides/v2\n",
  "go.sum": "",
  "main.go": main("example.com/tides/v2/cli"),
  "cli/flags.go": 'package cli\n\nimport "example.com/tides/v2/serve"\n',
  "serve/serve.go": "package serve\n",
  "cmd/docs/main.go": main("fmt"),
  "vendor/modules.txt": "",
  "vendor/tool/main.go": main("example.com/tides/v2/serve"),
};

const NOT_INSTALLED = `package main

import (
	"os/exec"
	"testing"
)

func TestNotInstalled(t *testing.T) {
	if path, err := exec.LookPath("stdio"); err == nil {
		t.Fatal(path)
	}
}
`;

const toolchain = (stage, isConfined) =>
  go.toolchain({
    folder: folderIn(Snapshot.of(FILES), "/project", ""),
    stage,
    entryFiles: ["serve/serve.go"],
    isSdkUnbounded: false,
    isConfined,
    isInstallGiven: false,
    scratch: `/${stage}`,
    cache: "/cache",
    tools: "/tools",
  });

describe.skipIf(!hasGo)("upgrade", () => {
  test("observes the old program, and proves the rewritten one", { timeout: 900_000 }, () => {
    const files = Object.entries(project("harbour")).filter(([file]) => !/^cmd\/(?!stdio)/.test(file));
    const root = repository({ ...Object.fromEntries(files), "cmd/stdio/main_test.go": NOT_INSTALLED });
    const { status, stdout } = runCli(root, ["upgrade", "--format", "json"], { CGO_ENABLED: "0", GOWORK: "off" });
    const passed = { before: { result: "passed" }, after: { result: "passed" } };
    expect(JSON.parse(stdout).upgrade).toMatchObject({
      status: "verified",
      entryPoints: [{ transport: "stdio", result: "verified" }],
      checks: ["build", "lint", "tests"].map((name) => ({ name, ...passed })),
    });
    expect(status).toBe(0);
  });

  test("starts only the commands that lead to an entry point", () => {
    expect(toolchain("before", false).launchers).toMatchObject([
      { command: ["/cache/bin/tides"], files: ["main.go", "cli/flags.go", "serve/serve.go"] },
    ]);
  });

  test("builds the rewritten code where the old server was started from", () => {
    const program = toolchain("before", true).launchers[0]?.command[0] ?? "";
    expect(toolchain("after", true).build[0]?.command).toContain(`${dirname(program)}/`);
  });

  test("downloads where confined code cannot write, and builds past the stale vendor folder", () => {
    const { install, build, env, left } = toolchain("after", true);
    expect(install).toMatchObject([
      { command: ["go", "mod", "tidy", "-modcacherw"], downloads: true, env: { GOMODCACHE: "/tools/go-modules" } },
    ]);
    expect(env).toMatchObject({ GOMODCACHE: "/tools/go-modules", GOPROXY: "off" });
    expect(build[0]?.command).toContain("-mod=readonly");
    expect(left).toEqual([expect.stringContaining("go mod vendor")]);
  });
});

test.each([
  ['flag.StringVar(&t, "transport", "stdio", "")\nflag.Int("port", 1, "")', "--transport http --port {port}", {}],
  ['flag.String("http", "", "")\nflag.Int("port", 1, "")', "--http 127.0.0.1:{port}", {}],
  ['flag.Bool("http", false, "")\nflag.String("addr", ":1", "")', "--http --addr 127.0.0.1:{port}", {}],
  ['Use: "serve",\ncmd.Flags().StringP("transport", "t", "", "")', "serve --transport http", {}],
  ['Use: "stdio",\nUse: "streamable-http",', "streamable-http", {}],
  ['os.Getenv("MCP_LISTEN_ADDR")\nos.Getenv("VAULT_ADDR")', "", { MCP_LISTEN_ADDR: "127.0.0.1:{port}" }],
  ['zap.String("transport", t)\nmcp.WithString("port", mcp.Required())', "", {}],
])("an HTTP server with `%s` is started with `%s`", (code, args, env) => {
  const entry = { file: "main.go", transport: "http", verdict: "migrates" } as const;
  const launchers = [{ command: ["tides"], files: ["main.go"], aliases: [], source: "" }];
  const sources = new Map([["main.go", code]]);
  const [first] = candidatesFor(entry, { entries: [entry], launchers, sources, mentions: [] }).starts;
  expect([first?.command.slice(1).join(" "), first?.env]).toEqual([args, env]);
});

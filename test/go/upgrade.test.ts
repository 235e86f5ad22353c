import { describe, expect, test } from "vitest";
import { Snapshot } from "../../src/core/snapshot.ts";
import { folderIn } from "../../src/upgrade/ecosystems/folder.ts";
import { go } from "../../src/upgrade/ecosystems/go.ts";
import { hasGo } from "./go.ts";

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

const toolchain = (stage, isConfined) =>
  go.toolchain({
    folder: folderIn(Snapshot.of(FILES), "/project", ""),
    stage,
    entryFiles: ["serve/serve.go"],
    isSdkUnbounded: false,
    isConfined,
    isInstallGiven: false,
    scratch: "/scratch",
    cache: "/cache",
    tools: "/tools",
  });

describe.skipIf(!hasGo)("upgrade", () => {
  test("starts only the commands that lead to an entry point", () => {
    expect(toolchain("before", false).launchers).toMatchObject([
      { command: ["/scratch/bin/tides"], files: ["main.go", "cli/flags.go", "serve/serve.go"] },
    ]);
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

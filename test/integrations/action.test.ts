import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { PLANNERS } from "../../src/engine/planners.ts";
import { readFiles, REPOSITORY, temporaryFolder } from "../support/files.ts";

const action = parse(readFileSync(join(REPOSITORY, "action.yml"), "utf8"));
const OLD_SDK = "module tides\n\nrequire github.com/modelcontextprotocol/go-sdk v1.0.0\n";

/** Runs the scan step as a runner does. The step before it builds, which `npm test` has done. */
function runAction(files, inputs = {}) {
  const step = action.runs.steps.at(-1);
  const fill = (text) =>
    text.replaceAll(/\$\{\{ inputs\.(\S+) \}\}/g, (_, name) => inputs[name] ?? action.inputs[name].default ?? "");
  const workspace = temporaryFolder(files);
  const { status, stdout, stderr } = spawnSync("bash", ["--noprofile", "--norc", "-eo", "pipefail", "-c", step.run], {
    cwd: join(workspace, fill(step["working-directory"])),
    encoding: "utf8",
    env: {
      PATH: process.env.PATH,
      GITHUB_ACTION_PATH: REPOSITORY,
      GITHUB_OUTPUT: join(workspace, "outputs.txt"),
      GITHUB_STEP_SUMMARY: join(workspace, "summary.md"),
      ...Object.fromEntries(Object.entries(step.env).map(([name, value]) => [name, fill(value)])),
    },
  });
  return { status, stdout, stderr, files: readFiles(workspace) };
}

test("a finding fails the step, and reaches the annotations, the summary and SARIF", () => {
  const { status, stdout, files } = runAction({ "go.mod": OLD_SDK }, { "sarif-file": "out/report.sarif" });
  expect(status).toBe(1);
  expect(stdout).toMatch(/^::error file=go\.mod,line=3,.*legacy-sdk/m);
  expect(files["summary.md"]).toContain("legacy-sdk");
  expect(files["outputs.txt"]).toMatch(/^verdict=(blocked|migrates)\npassed=false\nerrors=1\n/);
  expect(files["outputs.txt"].match(/^\w+/gm)).toEqual(Object.keys(action.outputs));
  expect(JSON.parse(files["out/report.sarif"]!).runs[0].results).toContainEqual(
    expect.objectContaining({ ruleId: "legacy-sdk" }),
  );
});

test("inputs are passed on as text", () => {
  const odd = "a $(touch ran) b";
  const { status, stdout, files } = runAction(
    { [`app/${odd}/go.mod`]: OLD_SDK, "app/-two/go.mod": OLD_SDK, "app/three/go.mod": OLD_SDK },
    { "working-directory": "app", paths: `${odd}\n-two\n`, "fail-on": "never" },
  );
  expect(status).toBe(0);
  expect(stdout.match(/(?<=^::error file=)[^,]+/gm)?.toSorted()).toEqual(["-two/go.mod", `${odd}/go.mod`]);
  expect(files).not.toHaveProperty("app/ran");
});

test("a wrong input stops the step with its cause", () => {
  const { status, stderr } = runAction({ "go.mod": OLD_SDK }, { legacy: "dorp" });
  expect(status).toBe(2);
  expect(stderr).toContain("dorp");
});

test("the docs list every input and output", () => {
  const documented = readFileSync(join(REPOSITORY, "docs/ci.md"), "utf8").match(/(?<=^\| `)[a-z-]+(?=` \|)/gm);
  expect(documented?.toSorted()).toEqual(Object.keys({ ...action.inputs, ...action.outputs }).toSorted());
});

test("the pre-commit hook runs on every kind of file that a scan starts from", () => {
  const [{ files }] = parse(readFileSync(join(REPOSITORY, ".pre-commit-hooks.yaml"), "utf8"));
  const pattern = new RegExp(files.replaceAll(/\(\?x\)|\s/g, ""));
  const read = `a.mts a.py a.go go.work a.rs a.cpp Package.swift setup.cfg requirements/dev.in pom.xml build.gradle.kts
    gradle/libs.versions.toml a.fsproj Directory.Packages.props gems.rb nginx.conf.template haproxy.cfg main.tf a.yml
    vercel.json envoy-edge.json stack.template.json netlify.toml sites-enabled/tides`.split(/\s+/);
  const others = ["README.md", "logo.png", "data.json"];
  const all = [...read, ...others];
  expect(all.filter((path) => PLANNERS.some(({ reads }) => reads(path)))).toEqual(read);
  expect(all.filter((path) => pattern.test(path))).toEqual(read);
});

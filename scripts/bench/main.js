// npm run bench [-- --runs N] [-- --only real|python|large|size|growth|start]
import { cpus } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { LARGE_SERVERS } from "./large-servers.js";
import { measure } from "./measure.js";
import { largeServer, publishedServer, pythonTool, run, serverAmong, workspaceOf } from "./trees.js";

const BIN = resolve("bin/mcp-migrate.js");
const CODEMOD = resolve("node_modules/@modelcontextprotocol/codemod/dist/cli.mjs");
const FLOOR = resolve("scripts/bench/floor.js");

const { values: flags } = parseArgs({ options: { runs: { type: "string", default: "5" }, only: { type: "string" } } });
const runs = Number(flags.runs);
const targets = [];

const scan = (cwd) => ({
  cwd,
  args: [BIN, "scan"],
  check: ({ status, stdout }) => status === 1 && stdout.includes("legacy-entry"),
});
const codemod = (cwd) => ({ cwd, args: [CODEMOD, "v1-to-v2", "--dry-run", "."] });
const dryRun = (cwd) => ({ cwd, args: [BIN, "apply", "--dry-run"] });
const floor = (cwd) => ({ cwd, args: [FLOOR] });
const apply = (cwd) => ({
  cwd,
  args: [BIN, "apply"],
  check: ({ status }) => status === 0 || status === 1,
  reset() {
    run("git", ["checkout", "--quiet", "."], cwd);
    run("git", ["clean", "--quiet", "--force"], cwd);
  },
});

function compare(tree, commands, times = runs) {
  const results = measure(commands, times);
  for (const [name, { seconds, cpu, mebibytes }] of Object.entries(results)) {
    console.log(`| ${tree} | ${name} | ${seconds.toFixed(2)} | ${cpu.toFixed(2)} | ${mebibytes.toFixed(0)} |`);
  }
  return results;
}

function target(what, value, bound, limit) {
  targets.push({
    what,
    value,
    wanted: `${bound} ${limit}`,
    met: bound === "at least" ? value >= limit : value <= limit,
  });
}

function growth(what, small, large) {
  target(`${what}: time`, large.cpu / small.cpu, "at most", 10);
  target(`${what}: memory`, large.mebibytes / small.mebibytes, "at most", 10);
}

const SUITES = {
  real() {
    const servers = {
      "@modelcontextprotocol/server-everything@2026.7.4": "dist",
      "@jpisnice/shadcn-ui-mcp-server@2.0.0": "build",
    };
    for (const [spec, shipped] of Object.entries(servers)) {
      const cwd = publishedServer(spec, shipped);
      const name = spec.split("/")[1];
      const results = compare(name, { scan: scan(cwd), apply: apply(cwd), codemod: codemod(cwd), floor: floor(cwd) });
      target(`${name}: scan / codemod`, results.scan.cpu / results.codemod.cpu, "at most", 0.5);
      target(`${name}: apply / scan`, results.apply.cpu / results.scan.cpu, "at most", 2);
    }
  },
  python() {
    const [cwd, bin] = [largeServer("Python tools in one file", 10), pythonTool("mcp-migrate==0.21.0")];
    const results = compare("10 Python tools", {
      scan: { ...scan(cwd), check: ({ status, stdout }) => status === 1 && stdout.includes("legacy-sdk") },
      "PyPI's check": {
        cwd,
        python: join(bin, "python"),
        args: [join(bin, "mcp-migrate"), "check", "."],
        check: ({ stdout }) => stdout.includes("Grade"),
      },
    });
    const [ours, theirs] = Object.values(results);
    target("A small Python server: scan / PyPI's check", ours.cpu / theirs.cpu, "at most", 2);
  },
  size() {
    for (const kind of Object.keys(LARGE_SERVERS)) {
      // A dry run exits 0 only if the server migrates.
      const commands = { 200: dryRun(largeServer(kind, 200)), "2,000": dryRun(largeServer(kind, 2000)) };
      growth(`Ten times the ${kind}`, ...Object.values(compare(kind, commands)));
    }
  },
  large() {
    const cwd = serverAmong(6000);
    const commands = { scan: scan(cwd), apply: apply(cwd), codemod: { ...codemod(cwd), runs: 1 }, floor: floor(cwd) };
    const results = compare("6,000 files", commands);
    target("6,000 files: codemod / scan", results.codemod.cpu / results.scan.cpu, "at least", 50);
    target("6,000 files: MiB", results.scan.mebibytes, "at most", 300);
    target("6,000 files: apply / scan", results.apply.cpu / results.scan.cpu, "at most", 2);
  },
  growth() {
    const files = compare("scan", {
      "6,000 files": scan(serverAmong(6000)),
      "60,000 files": scan(serverAmong(60_000)),
    });
    growth("Ten times the files", ...Object.values(files));
    const servers = compare("scan", { "10 servers": scan(workspaceOf(10)), "100 servers": scan(workspaceOf(100)) });
    growth("Ten times the servers", ...Object.values(servers));
  },
  start() {
    const commands = Object.fromEntries(
      ["--help", "--version", "explain"].map((word) => [word, { args: [BIN, word] }]),
    );
    // These take so little time that they need more runs to settle.
    const { node, ...ours } = compare("none", { node: { args: ["--eval", ""] }, ...commands }, runs * 4);
    for (const [word, { cpu }] of Object.entries(ours)) target(`${word} / bare Node`, cpu / node.cpu, "at most", 2);
  },
};

if (!(runs >= 1) || (flags.only && !Object.hasOwn(SUITES, flags.only))) {
  console.error(`Usage: npm run bench -- [--runs N] [--only ${Object.keys(SUITES).join("|")}]`);
  process.exit(2);
}

console.log(
  `Node ${process.version}, ${cpus().length} cores, ${cpus()[0]?.model}. Median of ${runs} runs. Ratios are of CPU time.\n`,
);
console.log("| Tree | Run | Seconds | CPU seconds | Peak MiB |\n| --- | --- | --: | --: | --: |");
for (const name of flags.only ? [flags.only] : Object.keys(SUITES)) SUITES[name]();

console.log("\n| Figure | Measured | Target | Met |\n| --- | --: | --- | --- |");
for (const { what, value, wanted, met } of targets) {
  console.log(`| ${what} | ${value.toFixed(value < 100 ? 2 : 0)} | ${wanted} | ${met ? "yes" : "no"} |`);
}
process.exitCode = targets.every(({ met }) => met) ? 0 : 1;

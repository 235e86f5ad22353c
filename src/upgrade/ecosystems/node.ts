import { join } from "node:path";
import type { Check, Ecosystem, Formatter, Step, Toolchain, ToolchainRequest } from "./ecosystem.ts";
import { NODE_SOURCE, nodeLaunchers } from "./node-launchers.ts";
import { installOf, linkerOf, type Manager, MANAGER_SETTINGS, managerOf, NODE_MANAGERS } from "./node-managers.ts";
import { localDependencies, type NodePackage, nodePackage, workspaceOf } from "./node-package.ts";

/** The scripts that make each check, the likeliest first. */
const CHECK_SCRIPTS = {
  types: ["typecheck", "type-check", "check-types", "check:types", "types:check", "test:types", "lint:types", "tsc"],
  lint: ["lint:check", "lint", "check"],
  format: ["format:check", "format-check", "check:format", "prettier:check", "fmt:check", "format"],
  tests: ["test:unit", "test"],
};
/** A script that rewrites files, never ends or does nothing is no check. */
const NO_CHECK = /--(fix|write|apply|watch(All)?)(?![\w=-])|\s-w\b|^echo\b[^&|;]*(&& exit \d)?$/;
const COMPILES = /\b(tsc|tsup|tsdown|esbuild|rollup|webpack|swc|babel)\b/;
const FORMATTED = /\.([cm]?[jt]sx?|json)$/;

const FORMATTERS: Readonly<Record<string, Omit<Formatter, "handles">>> = {
  "@biomejs/biome": {
    check: ["biome", "check", "--linter-enabled=false", "--no-errors-on-unmatched"],
    write: ["biome", "check", "--linter-enabled=false", "--no-errors-on-unmatched", "--write"],
  },
  prettier: { check: ["prettier", "--check"], write: ["prettier", "--write"] },
  oxfmt: { check: ["oxfmt", "--check"], write: ["oxfmt"] },
  dprint: { check: ["dprint", "check"], write: ["dprint", "fmt"] },
};

function runScript({ folder }: NodePackage, script: string, { name }: Manager): Step {
  return { command: [name, "run", script], cwd: folder.path };
}

function buildOf(own: NodePackage, manager: Manager): Step[] {
  const { scripts } = own;
  const script =
    ["build", "compile"].find((name) => scripts[name]) ??
    ["prepare", "prepack", "prepublishOnly"].find((name) => COMPILES.test(scripts[name] ?? ""));
  return script ? [runScript(own, script, manager)] : [];
}

function checksOf(own: NodePackage, manager: Manager, hasCompiler: boolean): Check[] {
  const { scripts, folder } = own;
  const checks = Object.entries(CHECK_SCRIPTS).flatMap(([name, choices]) => {
    const script = choices.find((choice) => {
      const line = scripts[choice];
      return line && line !== scripts.build && !NO_CHECK.test(line) && (choice !== "format" || line.includes("check"));
    });
    if (script) return [{ name, ...runScript(own, script, manager) }];
    // `eslint --fix` is a check without its flag.
    const unfixed =
      name === "lint" ? scripts.lint?.replaceAll(/ --(fix|write|apply|unsafe)(?![\w=-])/g, "") : undefined;
    return unfixed && !NO_CHECK.test(unfixed) ? [{ name, command: unfixed, cwd: folder.path }] : [];
  });
  const checksTypes =
    checks.some(({ name }) => name === "types") ||
    [scripts.build, scripts.prepare, scripts.lint].some((line) => /\btsc\b/.test(line ?? ""));
  if (checksTypes || !hasCompiler || !folder.has("tsconfig.json")) return checks;
  return [{ name: "types", command: ["tsc", "--noEmit"], cwd: folder.path }, ...checks];
}

function toolchain(request: ToolchainRequest): Toolchain {
  const { folder, entryFiles } = request;
  const workspace = workspaceOf(folder);
  const own = nodePackage(folder);
  const manager = managerOf(workspace, request);
  const tools = { ...nodePackage(workspace).dependencies, ...own.dependencies };
  const formatter = Object.entries(FORMATTERS).find(([name]) => Object.hasOwn(tools, name))?.[1];
  const { steps, left } = installOf(manager, workspace, request);

  // Plug'n'Play has no node_modules, so Node and the tools have to be started through Yarn.
  const isPnp = manager.isBerry && linkerOf(workspace) === "pnp";
  const viaYarn = (words: readonly string[]): readonly string[] =>
    isPnp && words[0] !== "yarn" ? ["yarn", ...words] : words;
  return {
    manager: manager.name,
    prepare: manager.fetch,
    install: folder.has("package.json") ? steps : [],
    build: [...localDependencies(own, workspace), own].flatMap((each) => buildOf(each, manager)),
    checks: checksOf(own, manager, Object.hasOwn(tools, "typescript")).map((check) => ({
      ...check,
      command: typeof check.command === "string" ? check.command : viaYarn(check.command),
    })),
    formatter: formatter && {
      handles: FORMATTED,
      check: formatter.check && viaYarn(formatter.check),
      write: viaYarn(formatter.write),
    },
    launchers: nodeLaunchers(own, manager.name, entryFiles).map((each) => ({
      ...each,
      command: viaYarn(each.command),
    })),
    path: [...new Set([folder, workspace].map(({ path }) => join(path, "node_modules/.bin"))), ...manager.path],
    env: {
      ...MANAGER_SETTINGS,
      ...(request.isConfined && manager.isBerry && { YARN_GLOBAL_FOLDER: join(request.tools, "yarn") }),
    },
    worksInPlace: true,
    left,
  };
}

export const node: Ecosystem = { language: "typescript", managers: NODE_MANAGERS, sourceFiles: NODE_SOURCE, toolchain };

import { join } from "node:path";
import { isTestFile } from "../../core/test-files.ts";
import { isCompiled } from "../../python/manifest/lines.ts";
import type { Check, Ecosystem, Formatter, Toolchain, ToolchainRequest } from "./ecosystem.ts";
import { valueAt } from "./folder.ts";
import { pythonLaunchers } from "./python-launchers.ts";
import { binOf, createEnvironment, PYTHON_MANAGERS, pythonInstall, pythonManagerOf } from "./python-managers.ts";
import { declaredRequirements, nameOfRequirement, type PythonPackage, pythonPackage } from "./python-package.ts";

const SOURCE = /\.py$/;
const FORMATTERS = {
  black: { handles: SOURCE, check: ["black", "--check"], write: ["black"] },
  ruff: {
    handles: SOURCE,
    check: ["ruff", "format", "--force-exclude", "--check"],
    write: ["ruff", "format", "--force-exclude"],
  },
} satisfies Record<string, Formatter>;

const LOCKFILES = {
  "uv.lock": "uv lock",
  "poetry.lock": "poetry lock",
  "pdm.lock": "pdm lock",
  "Pipfile.lock": "pipenv lock",
};
const OWN_SYNC = { uv: "uv sync", poetry: "poetry install", pip: "pip install" };

/** Many projects set a tool up and leave it to each developer to install. */
function configuredTools({ folder, project }: PythonPackage): string[] {
  const isSetUp = (tool: string): boolean =>
    valueAt(project, "tool", tool) !== undefined ||
    [`${tool}.toml`, `.${tool}.toml`, `${tool}.ini`].some((file) => folder.has(file));
  const tests = folder.files().filter((file) => SOURCE.test(file) && isTestFile(file, ""));
  const testsHave = (text: RegExp): boolean => tests.some((file) => text.test(folder.read(file) ?? ""));
  return [
    ...["ruff", "black", "mypy", "pytest"].filter(isSetUp),
    ...(!isSetUp("pytest") && testsHave(/^(import|from) pytest\b/m) ? ["pytest"] : []),
    ...(testsHave(/\bpytest\.mark\.asyncio\b/) ? ["pytest-asyncio"] : []),
  ];
}

function testCommand({ folder }: PythonPackage, tools: ReadonlySet<string>): string[] | undefined {
  const tests = folder.files().filter((file) => SOURCE.test(file) && isTestFile(file, ""));
  if (tests.length === 0) return undefined;
  if ([...tools].some((tool) => tool.startsWith("pytest")))
    return ["python", "-m", "pytest", "-rfE", "--continue-on-collection-errors"];
  if (!tests.some((file) => /\bTestCase\b/.test(folder.read(file) ?? ""))) return undefined;
  const start = ["tests", "test"].find((name) => folder.has(name) && !folder.has(`${name}/__init__.py`));
  return ["python", "-m", "unittest", "discover", ...(start ? ["-s", start] : [])];
}

function checksOf(own: PythonPackage, tools: ReadonlySet<string>, formatter: Formatter | undefined): Check[] {
  const { folder, project } = own;
  const checked = valueAt(project, "tool", "mypy", "files") ? [] : [folder.has("src") ? "src" : "."];
  const first = (commands: Readonly<Record<string, readonly string[]>>): readonly string[] | undefined => {
    const [tool, words] = Object.entries(commands).find(([name]) => tools.has(name)) ?? [];
    return tool && words ? [tool, ...words] : undefined;
  };
  const commands = {
    types: first({ mypy: checked, basedpyright: [], pyright: [], ty: ["check"] }),
    lint: first({ ruff: ["check", "--no-fix"], flake8: [] }),
    format: formatter?.check && [...formatter.check, "."],
    tests: testCommand(own, tools),
  };
  return Object.entries(commands).flatMap(([name, command]) => (command ? [{ name, command, cwd: folder.path }] : []));
}

function leftToDo({ folder, lists }: PythonPackage, manager: keyof typeof OWN_SYNC): string[] {
  const locks = Object.entries(LOCKFILES).filter(([file]) => folder.has(file) && !file.startsWith(manager));
  const compiled = lists.filter((list) => isCompiled(folder.read(list) ?? ""));
  return [
    ...locks.map(([file, command]) => `Update ${file} with \`${command}\`.`),
    ...compiled.map((list) => `Compile ${list} again: it still holds the old SDK.`),
    `Install the new dependencies in your own environment, with \`${OWN_SYNC[manager]}\`. The proof used a temporary one.`,
  ];
}

function toolchain(request: ToolchainRequest): Toolchain {
  const { folder, entryFiles, scratch } = request;
  const own = pythonPackage(folder, entryFiles);
  const environment = join(scratch, "venv");
  const installation = { ...request, own, environment };
  const manager = pythonManagerOf(installation);
  const declared = declaredRequirements(own).map(nameOfRequirement);
  const undeclared = request.isInstallGiven ? [] : configuredTools(own).filter((tool) => !declared.includes(tool));
  const tools = new Set([...declared, ...undeclared]);
  const formatter = Object.entries(FORMATTERS).find(([name]) => tools.has(name))?.[1];
  return {
    manager,
    prepare: [createEnvironment(installation)],
    install: request.isInstallGiven ? [] : pythonInstall(manager, installation, undeclared),
    build: [],
    checks: checksOf(own, tools, formatter),
    formatter,
    launchers: pythonLaunchers(own, entryFiles),
    path: [binOf(environment)],
    env: {
      VIRTUAL_ENV: environment,
      UV_PROJECT_ENVIRONMENT: environment,
    },
    worksInPlace: false,
    left: leftToDo(own, manager),
  };
}

export const python: Ecosystem = {
  language: "python",
  managers: PYTHON_MANAGERS,
  sourceFiles: SOURCE,
  litter: /(\.egg-info|__pycache__)\/$/,
  toolchain,
};

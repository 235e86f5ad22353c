import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { withMovedModule } from "../../src/spec/pypi-moves.ts";
import { shortName } from "../../src/spec/pypi-names.ts";
import { PYPI_SDKS } from "../../src/spec/pypi-sdks.ts";
import { pythonOf, requirementsOf } from "../../test/support/python-environments.ts";

interface Parameters {
  readonly names: string[];
  readonly positional: string[];
  readonly required: string[];
  readonly isOpen: boolean;
}

/** What describe.py prints, by dotted name. */
interface Description {
  readonly names: Record<string, string>;
  readonly members: Record<string, string[]>;
  readonly parameters: Record<string, Parameters | null>;
  readonly fields: Record<string, string[]>;
}

/** A folder with the oldest SDKs that `apply` allows, to put in front of an environment that has their dependencies. */
export function oldestSdks(): string {
  const { mcp, fastmcp } = PYPI_SDKS;
  const folder = join(pythonOf("fastmcp4"), `../../floors-${mcp.floor}-${fastmcp.floor}`);
  const pins = [`mcp==${mcp.floor}`, `mcp-types==${mcp.floor}`, `fastmcp-slim==${fastmcp.floor}`, "authlib"];
  const install = ["-m", "pip", "install", "--quiet", "--no-deps", "--target", folder, ...pins];
  if (!existsSync(folder)) execFileSync(process.env.PYTHON ?? "python3", install, { stdio: "pipe" });
  return folder;
}

function describe(python: string, packages: string[], path = ""): Description {
  const command = [join(import.meta.dirname, "describe.py"), ...packages];
  const env = { ...process.env, PYTHONPATH: path };
  return JSON.parse(execFileSync(python, command, { env, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 26 }));
}

/** Sorted, with each list as one line of words. Empty lists are left out. */
function table(pairs: Iterable<readonly [string, string]>): Record<string, string> {
  const lists = new Map<string, Set<string>>();
  for (const [key, word] of pairs) lists.set(key, (lists.get(key) ?? new Set<string>()).add(word));
  return Object.fromEntries(
    [...lists.keys()].toSorted().map((key) => [key, [...lists.get(key)!].toSorted().join(" ")]),
  );
}

const newPath = (path: string): string =>
  (withMovedModule(path.replace(/\.\w+$/, "")) + path.slice(path.lastIndexOf(".")))
    .replace(/^(mcp\..*)\.FastMCP\b/, "$1.MCPServer")
    .replace(".McpError", ".MCPError");

/** Keywords that are gone, "+name:position" for one that is now required, and the count of positions that keep their meaning. */
function changesOf(old: Parameters, next: Parameters): string[] {
  const isRenamed = (index: number): boolean =>
    index in old.positional &&
    !next.names.includes(old.positional[index] ?? "") &&
    !old.names.includes(next.positional[index] ?? old.names[0]!);
  const kept = old.positional.findIndex((name, index) => name !== next.positional[index] && !isRenamed(index));
  return [
    ...old.names.filter((name) => !next.names.includes(name) && !next.isOpen),
    ...next.required
      .filter((name) => !old.required.includes(name) && !isRenamed(next.positional.indexOf(name)))
      .map((name) => `+${name}:${next.positional.indexOf(name)}`),
    ...(kept >= 0 && next.positional.length > 0 ? [String(kept)] : []),
  ];
}

export function versionsInUse(): string {
  const floors = Object.entries(PYPI_SDKS).map(([name, { floor }]) => `${name}==${floor}`);
  const pins = (["mcp1", "fastmcp2", "fastmcp4"] as const).flatMap(
    (name) => readFileSync(requirementsOf(name), "utf8").match(/^(fast)?mcp==\S+/gm) ?? [],
  );
  return [...new Set([...pins, ...floors])].toSorted().join(" ");
}

/** Compares the installed old SDKs with the newest and the oldest of the new ones. */
export function measureSurface() {
  const both = ["mcp", "fastmcp"];
  const olds = [describe(pythonOf("mcp1"), both), describe(pythonOf("fastmcp2"), ["fastmcp"])];
  const [newest, oldest] = [describe(pythonOf("fastmcp4"), both), describe(pythonOf("fastmcp4"), both, oldestSdks())];
  const before = <Key extends keyof Description>(key: Key) =>
    olds.flatMap((old) => Object.entries(old[key]).map(([path, value]) => [newPath(path), value] as const)) as [
      string,
      Description[Key][string],
    ][];
  const membersNow = (path: string): string[] =>
    (newest.members[path] ?? []).filter((name) => oldest.members[path]?.includes(name) ?? true);
  const natures = before("names");
  const changed = new Set(natures.filter(([path, nature]) => nature !== newest.names[path]).map(([path]) => path));
  const known = new Set(natures.map(([path]) => path));
  const stays = (path: string): boolean => path in oldest.names && !changed.has(path) && known.has(path);
  const classes = before("members").filter(([path]) => path in newest.members);
  const isCentral = (path: string): boolean =>
    /^(mcp\.server\.(MCPServer|Server|mcpserver\.Context)|fastmcp\.(FastMCP|Context))$/.test(path);
  const standardLibrary = ["-c", "import sys; print(*sorted(n for n in sys.stdlib_module_names if n[0] != '_'))"];

  return {
    measuredOn: versionsInUse(),
    names: table(
      Object.keys(newest.names)
        .filter(stays)
        .map((path) => [path.replace(/\.\w+$/, ""), path.replace(/.*\./, "")]),
    ),
    members: table(
      Object.keys(newest.members)
        .filter(isCentral)
        .flatMap((path) => membersNow(path).map((name) => [shortName(path), name] as const)),
    ),
    goneMembers: table(
      classes.flatMap(([path, members]) =>
        members.filter((name) => !membersNow(path).includes(name)).map((name) => [shortName(path), name] as const),
      ),
    ),
    changedParameters: table(
      before("parameters").flatMap(([path, old]) => {
        const nexts = [newest, oldest].flatMap(({ parameters }) => parameters[path] ?? []);
        return nexts.flatMap((next) => (old ? changesOf(old, next) : []).map((it) => [shortName(path), it] as const));
      }),
    ),
    fields: table(Object.entries(newest.fields).flatMap(([type, all]) => all.map((name) => [type, name] as const))),
    // Python adds and drops a few in each release, so this is only a guide for sorting imports.
    standardLibrary: execFileSync(pythonOf("mcp2"), standardLibrary, { encoding: "utf8" }).trim(),
  };
}

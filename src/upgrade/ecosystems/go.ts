import { join, posix } from "node:path";
import { Failure } from "../../core/failure.ts";
import { isTestFile } from "../../core/test-files.ts";
import { directivesOf } from "../../go/manifest/go-mod.ts";
import type { Ecosystem, Step, Toolchain, ToolchainRequest } from "./ecosystem.ts";
import { type Folder, isOnPath } from "./folder.ts";

const SOURCE = /^(?!(.*\/)?(vendor|testdata)\/).*\.go$/;

interface Command {
  readonly importPath: string;
  /** The file with its `main` function. */
  readonly file: string;
  /** How many imports lie between it and an entry point. */
  readonly distance: number;
}

/** The `main` packages that lead to an entry point, the nearest first. */
function commandsOf(folder: Folder, entryFiles: readonly string[]): Command[] {
  const module = directivesOf("go.mod", folder.read("go.mod") ?? "").find(({ verb }) => verb === "module");
  const packageOf = (file: string): string => posix.join(module?.words[0]?.text ?? "", posix.dirname(file));
  const sources = folder
    .files()
    .filter((file) => SOURCE.test(file) && !isTestFile(file, ""));
  const distances = new Map(entryFiles.map((file) => [packageOf(file), 0]));
  for (const [path, distance] of distances) {
    const importers = sources.filter((file) => folder.read(file)?.includes(`"${path}"`)).map(packageOf);
    for (const importer of importers) if (!distances.has(importer)) distances.set(importer, distance + 1);
  }
  return sources
    .filter((file) => /^package main\b[^]*^func main\(/m.test(folder.read(file) ?? ""))
    .map((file) => ({ importPath: packageOf(file), file, distance: distances.get(packageOf(file)) ?? Infinity }))
    .filter(({ distance }) => distance < Infinity)
    .toSorted((a, b) => a.distance - b.distance);
}

function toolchain({ folder, stage, entryFiles, isConfined, scratch, cache, tools }: ToolchainRequest): Toolchain {
  if (!isOnPath("go"))
    throw new Failure(`${folder.path} is a Go module, and go is not on the PATH. Install it, or run \`apply\`.`);
  const cwd = folder.path;
  const isWorkspace = folder.upwards().some((each) => each.has("go.work"));
  const isVendored = folder.has("vendor/modules.txt");
  // Confined code cannot see the user's caches. Go makes modules read-only, which would keep ours from being removed.
  const modules: Record<string, string> = isConfined ? { GOMODCACHE: join(tools, "go-modules") } : {};
  const removable = isConfined ? ["-modcacherw"] : [];
  const fetch = stage === "after" || !folder.has("go.sum") ? ["tidy", ...(isWorkspace ? ["-e"] : [])] : ["download"];
  const install: Step = { command: ["go", "mod", ...fetch, ...removable], cwd, env: modules, downloads: true };
  const go = (verb: string, ...words: string[]): Step => ({
    command: ["go", verb, ...(isVendored ? ["-mod=readonly"] : []), ...words],
    cwd,
  });
  const commands = commandsOf(folder, entryFiles);
  const programOf = (index: number): string =>
    join(scratch, `server-${index}${process.platform === "win32" ? ".exe" : ""}`);
  return {
    manager: "go",
    install: [install],
    build: commands.map(({ importPath }, index) => go("build", "-o", programOf(index), importPath)),
    checks: [
      { name: "lint", ...go("vet", "./...") },
      { name: "tests", ...go("test", "./...") },
    ],
    formatter: { handles: SOURCE, check: ["gofmt", "-d"], write: ["gofmt", "-w"] },
    launchers: commands.map(({ importPath, file }, index) => ({
      command: [programOf(index)],
      file,
      aliases: [importPath, posix.basename(importPath), `./${posix.dirname(file)}`, file],
      source: `the main package of ${file}`,
    })),
    path: [],
    // The sandbox may not show all of a repository, whose state Go would stamp into the program.
    env: isConfined ? { ...modules, GOCACHE: join(cache, "go-build"), GOPROXY: "off", GOFLAGS: "-buildvcs=false" } : {},
    worksInPlace: false,
    left: isVendored ? ["Renew vendor/ with `go mod vendor`. The proof used the module cache."] : [],
  };
}

export const go: Ecosystem = { language: "go", managers: ["go"], sourceFiles: SOURCE, toolchain };

import { join, posix, sep } from "node:path";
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
  /** Those of the packages on its way to the entry points. */
  readonly files: readonly string[];
  /** What `go install` would call it. */
  readonly name: string;
}

/** The `main` packages that lead to an entry point, the smallest first. */
function commandsOf(folder: Folder, entryFiles: readonly string[]): Command[] {
  const module = directivesOf("go.mod", folder.read("go.mod") ?? "").find(({ verb }) => verb === "module");
  const packageOf = (file: string): string => posix.join(module?.words[0]?.text ?? "", posix.dirname(file));
  const sources = folder.files().filter((file) => SOURCE.test(file) && !isTestFile(file, ""));
  const importers = new Map<string, string[]>();
  const leading = new Set(entryFiles.map(packageOf));
  for (const path of leading) {
    importers.set(path, sources.filter((file) => folder.read(file)?.includes(`"${path}"`)).map(packageOf));
    for (const importer of importers.get(path) ?? []) leading.add(importer);
  }
  return sources
    .filter((file) => leading.has(packageOf(file)) && /^package main\b[^]*^func main\(/m.test(folder.read(file) ?? ""))
    .map((file) => {
      const importPath = packageOf(file);
      const own = new Set([importPath]);
      for (const path of own) for (const [other, users] of importers) if (users.includes(path)) own.add(other);
      const files = sources.filter((each) => own.has(packageOf(each)));
      return { importPath, file, files, name: posix.basename(importPath.replace(/\/v\d+$/, "")) };
    })
    .toSorted((a, b) => a.files.length - b.files.length);
}

function toolchain({
  folder,
  stage,
  entryFiles,
  isConfined,
  isInstallGiven,
  scratch,
  cache,
  tools,
}: ToolchainRequest): Toolchain {
  if (!isOnPath("go"))
    throw new Failure(`${folder.path} is a Go module, and go is not on the PATH. Install it, or run \`apply\`.`);
  const cwd = folder.path;
  const isWorkspace = folder.upwards().some((each) => each.has("go.work"));
  const isVendored = folder.has("vendor/modules.txt");
  // Confined code cannot see the user's caches. Go makes modules read-only, which would keep ours from being removed.
  const modules: Record<string, string> = isConfined ? { GOMODCACHE: join(tools, "go-modules") } : {};
  const removable = isConfined ? ["-modcacherw"] : [];
  const fetch = stage === "after" || !folder.has("go.sum") ? ["tidy", ...(isWorkspace ? ["-e"] : [])] : ["download"];
  // With no go.sum the old code needs tidying too. A copy takes that, as the rewrite is planned for go.mod as it is.
  const copy =
    stage === "before" && !folder.has("go.sum") && !isWorkspace && !isInstallGiven && join(scratch, "go.mod");
  const modFile = copy ? [`-modfile=${copy}`] : [];
  const copying = copy && [process.execPath, "-e", "fs.copyFileSync('go.mod', process.argv[1])", copy];
  const install: Step = {
    command: ["go", "mod", ...fetch, ...modFile, ...removable],
    cwd,
    env: modules,
    downloads: true,
  };
  const go = (verb: string, ...words: string[]): Step => ({
    command: ["go", verb, ...modFile, ...(isVendored ? ["-mod=readonly"] : []), ...words],
    cwd,
  });
  const commands = commandsOf(folder, entryFiles);
  // One command starts the old server and the new, so the second build takes the first one's place.
  // Each has a folder, as two may have one name.
  const binOf = (index: number): string => join(cache, index === 0 ? "bin" : `bin-${index}`);
  return {
    manager: "go",
    install: [...(copying ? [{ command: copying, cwd, isQuiet: true }] : []), install],
    build: commands.map(({ importPath }, index) => go("build", "-o", binOf(index) + sep, importPath)),
    checks: [
      { name: "lint", ...go("vet", "./...") },
      // `go test` has none of the project's programs on its PATH for the user either, and a test may look there.
      { name: "tests", ...go("test", "./..."), env: { PATH: process.env.PATH ?? "" } },
    ],
    formatter: { handles: SOURCE, check: ["gofmt", "-d"], write: ["gofmt", "-w"] },
    launchers: commands.map(({ importPath, file, files, name }, index) => ({
      command: [join(binOf(index), name)],
      file,
      files,
      aliases: [importPath, name, `./${posix.dirname(file)}`, file],
      source: `the main package of ${file}`,
    })),
    path: commands.map((_, index) => binOf(index)),
    // The sandbox may not show all of a repository, whose state Go would stamp into the program.
    env: isConfined ? { ...modules, GOCACHE: join(cache, "go-build"), GOPROXY: "off", GOFLAGS: "-buildvcs=false" } : {},
    worksInPlace: false,
    left: isVendored ? ["Renew vendor/ with `go mod vendor`. The proof used the module cache."] : [],
  };
}

export const go: Ecosystem = { language: "go", managers: ["go"], sourceFiles: SOURCE, toolchain };

import { posix } from "node:path";
import { parse as parseJsonc } from "jsonc-parser";
import type { Launcher } from "./ecosystem.ts";
import { parsed, tableAt, textAt } from "./folder.ts";
import type { NodePackage } from "./node-package.ts";
import { withoutAssignments, wordsOf } from "./words.ts";

export const NODE_SOURCE = /\.[cm]?[jt]sx?$/;
const START_SCRIPT = /^(start|serve|server|mcp)(:|$)/;
const ENTRY_FILE = "the entry point's file";
const RUNNERS = new Set(["node", "tsx", "ts-node", "bun"]);

const stemOf = (file: string): string => posix.normalize(file).replace(NODE_SOURCE, "");

/** The source of `dist/cli/main.js` is the file whose path shares the longest ending with it. */
function sourceOf(built: string, sources: readonly string[]): string | undefined {
  const parts = stemOf(built).split("/");
  return parts
    .map((_, index) => parts.slice(index).join("/"))
    .flatMap((ending) => sources.filter((file) => `/${stemOf(file)}`.endsWith(`/${ending}`)))
    .at(0);
}

function scriptLauncher(name: string, line: string, manager: string): Omit<Launcher, "aliases"> {
  const { words, env } = withoutAssignments(wordsOf(line));
  const file = words.findLast((word) => NODE_SOURCE.test(word));
  const source = `the ${name} script`;
  // A manager takes longer to start than most servers, and needs `--` before their arguments.
  if (RUNNERS.has(words[0] ?? "") && !/[&|;<>$`*]/.test(line))
    return { command: words.map((word) => (word === file ? word.replace(/^\.\/(?!-)/, "") : word)), env, file, source };
  return {
    command: [manager, "run", ...(manager === "npm" ? ["--silent", name, "--"] : ["--silent", name])],
    file,
    source,
  };
}

/** Where tsc puts a file, if it is told to put it anywhere, and how to run it unbuilt. */
function directCommands({ folder, dependencies }: NodePackage, file: string): string[][] {
  if (!/\.[cm]?tsx?$/.test(file)) return [["node", file]];
  const options = tableAt(parsed(folder, "tsconfig.json", parseJsonc), "compilerOptions");
  const { outDir, rootDir = file.startsWith("src/") ? "src" : "." } = options;
  const built = outDir && posix.join(outDir, posix.relative(rootDir, file)).replace(/tsx?$/, "js");
  const runner = ["tsx", "ts-node"].find((name) => Object.hasOwn(dependencies, name));
  return [...(built ? [["node", built]] : []), ...(runner ? [[runner, file]] : [])];
}

export function nodeLaunchers(own: NodePackage, manager: string, entryFiles: readonly string[]): Launcher[] {
  const { folder, manifest, name = "", scripts } = own;
  const sources = folder
    .files()
    .filter((file) => NODE_SOURCE.test(file))
    .toSorted((a, b) => a.length - b.length);
  const runs = (file: string, source: string, ...aliases: string[]): Launcher => {
    const command = [/\.[cm]?ts$/.test(file) ? "tsx" : "node", posix.join(".", file).replace(/^-/, "./-")];
    return { command, file, source, aliases };
  };
  const [onlyBin, main] = [textAt(manifest, "bin"), textAt(manifest, "main")];
  const bins = Object.entries(onlyBin ? { [posix.basename(name)]: onlyBin } : tableAt(manifest, "bin"));

  const launchers: Launcher[] = [
    ...bins.map(([program, file]) => runs(file, "bin in package.json", program)),
    ...Object.entries(scripts)
      .filter(([script, line]) => START_SCRIPT.test(script) && !/watch|nodemon|inspect|docker/.test(line))
      .toSorted(([a], [b]) => a.length - b.length)
      .map(([script, line]) => ({ ...scriptLauncher(script, line, manager), aliases: [] })),
    ...entryFiles.flatMap((file) =>
      directCommands(own, file).map((command) => ({ command, file, source: ENTRY_FILE, aliases: [] })),
    ),
    ...(main ? [runs(main, "main in package.json")] : []),
  ];
  // What ships is the better proof, so source is run unbuilt only as a last resort.
  const isUnbuilt = ({ command, source }: Launcher): number => Number(source === ENTRY_FILE && command[0] !== "node");
  return launchers
    .toSorted((a, b) => isUnbuilt(a) - isUnbuilt(b))
    .map((launcher) => {
      const { file, aliases } = launcher;
      return {
        ...launcher,
        file: file && sourceOf(file, sources),
        aliases: [...aliases, name, posix.basename(file ?? "")],
      };
    });
}

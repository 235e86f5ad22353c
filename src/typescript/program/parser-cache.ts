import { existsSync, readFileSync, writeFileSync } from "node:fs";
import module from "node:module";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { Script } from "node:vm";
import type { ts } from "ts-morph";
import { isTunedForShortRun, tuneForShortRun } from "../../core/short-run.ts";

// Loading all of ts-morph takes longer than analysing most servers. So the build points "ts-morph" here, at the part of
// the compiler that we use, and saves V8's compiled code for the Node that it runs on.

const require = module.createRequire(import.meta.url);
const PARSER = fileURLToPath(new URL("../../../typescript.cjs", import.meta.url));
const cacheFile = (): string =>
  `${PARSER}.${process.versions.v8}-${process.arch}${isTunedForShortRun() ? "-tuned" : ""}.cache`;

export function loadParser(): typeof ts {
  // Its exports are getters, and the copy spares a call on each use.
  return { ...(existsSync(cacheFile()) ? compile(readFileSync(cacheFile())).parser : require(PARSER)) };
}

/** One for the library, and one for the command. */
export function saveParserCaches(samples: readonly string[]): void {
  saveParserCache(samples);
  tuneForShortRun();
  if (isTunedForShortRun()) saveParserCache(samples);
}

/** V8 compiles a function at its first call, so parsing the samples puts the busy ones into the cache. */
function saveParserCache(samples: readonly string[]): void {
  const { script, parser } = compile();
  for (const file of samples)
    parser.createSourceFile(file, readFileSync(file, "utf8"), parser.ScriptTarget.Latest, true);
  writeFileSync(cacheFile(), script.createCachedData());
}

function compile(cachedData?: Buffer): { script: Script; parser: typeof ts } {
  const script = new Script(module.wrap(readFileSync(PARSER, "utf8")), { filename: PARSER, cachedData });
  const loaded = { exports: Object.create(null) };
  script.runInThisContext()(loaded.exports, require, loaded, PARSER, dirname(PARSER));
  return { script, parser: loaded.exports };
}

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import module from "node:module";
import { join } from "node:path";
import { Script } from "node:vm";

const cacheOf = (file: string): string => `${file}.${process.versions.v8}-${process.arch}.cache`;

/**
 * Loads the build's CommonJS files with the code that V8 compiled for them during the build, as compiling takes longer
 * than analysing most servers. Another version of Node finds no such code, and loads them as usual.
 */
export class CodeCache {
  readonly #folder: string;
  readonly #isInUse: boolean;
  readonly #loaded = new Map<string, { readonly file: string; readonly script: Script; readonly exports: unknown }>();

  constructor(folder: string, isRecording: boolean) {
    this.#folder = folder;
    // All files come through here or none does, or some would be evaluated twice.
    this.#isInUse = isRecording || existsSync(cacheOf(join(folder, "command.cjs")));
  }

  /** Stands in for `require`. */
  readonly load = (name: string): unknown => {
    if (!this.#isInUse || !name.startsWith("./")) return require(name);
    const known = this.#loaded.get(name);
    if (known) return known.exports;
    const file = join(this.#folder, name);
    const cachedData = existsSync(cacheOf(file)) ? readFileSync(cacheOf(file)) : undefined;
    const script = new Script(module.wrap(readFileSync(file, "utf8")), { filename: file, cachedData });
    const own = { exports: {} };
    script.runInThisContext()(own.exports, this.load, own, file, this.#folder);
    this.#loaded.set(name, { file, script, exports: own.exports });
    return own.exports;
  };

  /** V8 compiles a function at its first call, so this saves those that have run. */
  save(): void {
    for (const { file, script } of this.#loaded.values()) writeFileSync(cacheOf(file), script.createCachedData());
  }
}

import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import { build } from "esbuild";
import { PARSER_SOURCE, trimParser } from "./trim-parser.js";

const PARSER_CACHE = "./src/typescript/program/parser-cache.ts";
const COPIED = {
  "src/verify/sandbox/door.mjs": "src/verify/sandbox/door.mjs",
  "web-tree-sitter.wasm": "node_modules/web-tree-sitter/web-tree-sitter.wasm",
  "grammar/tree-sitter-go.wasm": "node_modules/tree-sitter-go/tree-sitter-go.wasm",
  "grammar/tree-sitter-python.wasm": "node_modules/tree-sitter-python/tree-sitter-python.wasm",
};

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name));

/** Lets a module find its files as if it lay at its own path under dist/, whichever chunk it ends up in. */
const moduleUrls = {
  name: "module-urls",
  setup({ onLoad }) {
    onLoad({ filter: /\.ts$/ }, ({ path }) => {
      const own = JSON.stringify(`./${relative(".", path).replaceAll(sep, "/").replace(/\.ts$/, ".js")}`);
      const contents = readFileSync(path, "utf8").replaceAll(
        /\bimport\.meta\.url(?=[).,;])/g,
        `new URL(${own}, $&).href`,
      );
      return { contents, loader: "ts" };
    });
  },
};

const cachedParser = {
  name: "cached-parser",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^ts-morph$/ }, ({ path }) => ({ path, namespace: "parser" }));
    onLoad({ filter: /^/, namespace: "parser" }, () => ({
      contents: `import { loadParser } from "${PARSER_CACHE}"; export const ts = loadParser();`,
      resolveDir: resolve("."),
    }));
  },
};

function licencesOf(bundledFiles) {
  const folders = new Set(bundledFiles.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  const texts = [...folders].map((folder) => {
    const licence = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    if (!licence) throw new Error(`${folder} has no licence file to ship`);
    return `# ${folder.replace(/.*node_modules\//, "")}\n\n${readFileSync(join(folder, licence), "utf8")}`;
  });
  return texts.join("\n\n");
}

rmSync("dist", { recursive: true, force: true });

// The libraries are bundled too. Node spends more on loading hundreds of modules than a scan takes, and npm's global
// install from git, which pre-commit uses, races with itself over dependencies. Each dynamic import is its own chunk.
const { metafile } = await build({
  entryPoints: {
    cli: "src/cli/main.ts",
    index: "src/index.ts",
    "jscodeshift-worker": "src/jscodeshift/worker.ts",
    "parser-cache": PARSER_CACHE,
  },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  banner: {
    js: 'import { createRequire as requireAt } from "node:module"; const require = requireAt(import.meta.url);',
  },
  plugins: [moduleUrls, cachedParser],
  metafile: true,
});
for (const [to, from] of Object.entries(COPIED)) cpSync(from, join("dist", to));
const ownSources = Object.keys(metafile.inputs).filter((file) => /^(src|transforms)\//.test(file));
await trimParser(ownSources, "dist/typescript.cjs");
// ts-morph's copy of the parser comes without TypeScript's licence.
const shipped = [...Object.keys(metafile.inputs), ...Object.values(COPIED), PARSER_SOURCE, "node_modules/typescript"];
writeFileSync("dist/LICENSES.txt", licencesOf(shipped));

const { saveParserCaches } = await import("../dist/parser-cache.js");
saveParserCaches(filesIn("src/engine").filter((file) => file.endsWith(".ts")));

// The helper file that `apply` writes into a project is composed from this source.
for (const file of filesIn("transforms").filter((path) => /\.py$|helpers[\\/].*\.ts$/.test(path))) {
  cpSync(file, join("dist", file));
}

import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, relative, sep } from "node:path";
import { build, transform } from "esbuild";
import { kindInliner, PARSER_SOURCE, trimParser } from "./trim-parser.js";

const require = createRequire(import.meta.url);

const inlineKinds = kindInliner();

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
      return { contents: inlineKinds(contents), loader: "ts" };
    });
  },
};

/** All of ts-morph takes longer to load than most servers take to analyse, so it is replaced by the part that we use. */
const trimmedParser = {
  name: "trimmed-parser",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^ts-morph$/ }, ({ path }) => ({ path, namespace: "parser" }));
    onResolve({ filter: /^/, namespace: "parser" }, ({ path }) => ({ path, external: true }));
    // Its exports are getters, and the copy spares a call on each use.
    onLoad({ filter: /^/, namespace: "parser" }, () => ({
      contents: 'export const ts = { ...require("./typescript.cjs") };',
    }));
  },
};

/** V8's compiled code can be saved for a script and not for a module, but esbuild splits only modules. */
async function asCommonJs(chunk) {
  // esbuild would call a getter on each use of these. No chunk exports a variable that changes.
  const direct = chunk.replaceAll(
    /^import \{([^}]+)\} from ("\.\/chunk-\w+\.cjs");$/gm,
    (_, names, file) => `const {${names.replaceAll(" as ", ": ")}} = require(${file});`,
  );
  const { code } = await transform(direct, {
    format: "cjs",
    target: "node20",
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "thisChunk.url" },
    banner:
      '"use strict"; const thisChunk = { get url() { return require("node:url").pathToFileURL(__filename).href; } };',
  });
  return code;
}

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
const { metafile, outputFiles } = await build({
  entryPoints: {
    command: "src/cli/main.ts",
    library: "src/index.ts",
    "jscodeshift-worker": "src/jscodeshift/worker.ts",
  },
  outdir: "dist",
  outExtension: { ".js": ".cjs" },
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  // Its ES module has a variable named `require`, which would hide the real one.
  alias: { "web-tree-sitter": require.resolve("web-tree-sitter") },
  plugins: [moduleUrls, trimmedParser],
  metafile: true,
  write: false,
});
mkdirSync("dist");
await Promise.all(outputFiles.map(async ({ path, text }) => writeFileSync(path, await asCommonJs(text))));
for (const [to, from] of Object.entries(COPIED)) cpSync(from, join("dist", to));
const inputs = Object.keys(metafile.inputs);
const ownSources = inputs.filter((file) => /^(src|transforms)\//.test(file));
await trimParser(ownSources, "dist/typescript.cjs");
// ts-morph's copy of the parser comes without TypeScript's licence.
const shipped = [...inputs, ...Object.values(COPIED), PARSER_SOURCE, "node_modules/typescript"];
writeFileSync("dist/LICENSES.txt", licencesOf(shipped));

await build({ entryPoints: ["src/launch/launch.ts"], outfile: "dist/launch.cjs", bundle: true, platform: "node" });
const exported = metafile.outputs["dist/library.cjs"].exports.join(", ");
writeFileSync("dist/index.js", `import library from "./library.cjs";\nexport const { ${exported} } = library;\n`);

// The helper file that `apply` writes into a project is composed from this source.
for (const file of filesIn("transforms").filter((path) => /\.py$|helpers[\\/].*\.ts$/.test(path))) {
  cpSync(file, join("dist", file));
}

execFileSync(process.execPath, ["scripts/warm-up.js"], { stdio: ["ignore", "ignore", "inherit"] });

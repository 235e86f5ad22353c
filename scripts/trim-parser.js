import { readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

export const PARSER_SOURCE = "node_modules/@ts-morph/common/dist/typescript.js";

/** The modules before the language server, out of the function that hides them from tree shaking. */
const MODULES = /^var ts = \{\}; \(\(module\) => \{$(.*?)^module\.exports = .*?$(.*?)^\/\/ src\/deprecatedCompat\//ms;
/** The editor's modules, which register themselves and so would survive tree shaking. */
const EDITOR_MODULES =
  /^\/\/ src\/(?:services\/(?:refactors\/|codefixes\/|formatting\/|findAllReferences|documentHighlights)|compiler\/builderState).*?(?=^\/\/ src\/)/gms;
/** Statements that only list exports. */
const EXPORT_LISTS = /^(?=__export\()/gm;
/** Such as `Identifier_expected:diag(1003,1,"Identifier_expected_1003","Identifier expected."),`. */
const MESSAGE = /\b(\w+):diag\((?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`|[^"'`)])*\),?/g;

/** Writes the part of TypeScript's 9 MB that some sources use, which loads in a fraction of the time. */
export async function trimParser(sources, outfile) {
  const compiler = readFileSync(PARSER_SOURCE, "utf8");
  const [, head, rest] = MODULES.exec(compiler) ?? [];
  if (!rest) throw new Error(`${PARSER_SOURCE} is no longer laid out as this script expects`);
  const used = new Set(sources.flatMap((file) => namesUsedIn(readFileSync(file, "utf8"))));
  const exports = [...head.matchAll(/^ {2}(\w+): \(\) => (\w+)/gm)]
    .filter(([, name]) => used.has(name))
    .map(([, name, local]) => `${local} as ${name}`);
  const { outputFiles } = await build({
    stdin: {
      contents: `${(head + rest).replaceAll(EDITOR_MODULES, "").replaceAll(EXPORT_LISTS, "/* @__PURE__ */ ")}\nexport { ${exports.join(", ")} };`,
    },
    outfile,
    bundle: true,
    format: "cjs",
    platform: "node",
    target: "node20",
    external: ["source-map-support"],
    minifyWhitespace: true,
    logLevel: "error",
    write: false,
  });
  writeFileSync(outfile, withoutUnusedMessages(outputFiles[0].text));
}

/** They are members of one object, which tree shaking keeps whole. Most are the type checker's. */
function withoutUnusedMessages(code) {
  const used = new Set(code.match(/(?<=\bDiagnostics\.)\w+/g));
  return code.replaceAll(MESSAGE, (entry, name) => (used.has(name) ? entry : ""));
}

/** Such as `function isBlock(node) { return node.kind === 242; }`. */
const KIND_TEST = /^function (is\w+)\(node\) \{\s+return node\.kind === (\d+) \/\* \w+ \*\/;\s+\}/gm;
const KIND = /^ {2}SyntaxKind\d*\[SyntaxKind\d*\["(\w+)"\] = (\d+)/gm;

/** Most of a scan runs before V8 optimises it. So `ts.isBlock(node)` becomes `node.kind === 242`, and a kind its number. */
export function kindInliner() {
  const compiler = readFileSync(PARSER_SOURCE, "utf8");
  const [tests, kinds] = [KIND_TEST, KIND].map(
    (pattern) => new Map([...compiler.matchAll(pattern)].map(([, name, kind]) => [name, kind])),
  );
  return (source) =>
    source
      .replaceAll(/\bts\.(is\w+)\(([\w.]+)\)/g, (call, name, node) =>
        tests.has(name) ? `(${node}.kind === ${tests.get(name)})` : call,
      )
      .replaceAll(/\b(?:ts\.)?SyntaxKind\.(\w+)/g, (member, name) => kinds.get(name) ?? member);
}

/** `ts.name`, and `const { name } = ts`. */
function namesUsedIn(text) {
  return [...text.matchAll(/\bts\.(\w+)|\{([\w, ]+)\} = ts\b/g)].flatMap(([, one, some]) => one ?? some.match(/\w+/g));
}

import { parsingOnce } from "../../analysis/parse-once.ts";
import { ts } from "./ts.ts";

/** Real source stays below 200 levels. The walks over a tree are recursive, and must fit the stack. */
export const MAX_NESTING = 1000;
const MINIFIED_MIN_LENGTH = 20_000;
const MINIFIED_NODES_PER_LINE = 200;
/** The heading that esbuild, Bun, Rolldown and webpack put above each module that they inline. */
const INLINED_SDK_MODULE = /^;?\/\/(?:#region| CONCATENATED MODULE:)? \S*node_modules\/@modelcontextprotocol\/\S+$/gm;
const DOC_TYPE = /@(?:type|import)\b|@(?:param|arg|argument)\b[\s\w.[\]]{0,80}\{/;
const BUNDLED_SDK_MIN_LENGTH = 100_000;

export interface ParseFailure {
  /** Completes "This file was not analysed: ...". */
  readonly cause: string;
  readonly offset: number;
  /** The file is a bundler's or a minifier's output. */
  readonly isBundle?: boolean;
}

export type Parsed = { readonly tree: ts.SourceFile } | { readonly failure: ParseFailure };

export function isTypeScriptPath(path: string): boolean {
  return /\.[cm]?tsx?$/.test(path);
}

/** Nodes have parents, and `fileName` is the snapshot's path. */
export function parseSource(path: string, text: string): Parsed {
  // The SDK's own dispatcher would pass for a hand-written server.
  const inlined = text.length > BUNDLED_SDK_MIN_LENGTH ? text.search(INLINED_SDK_MODULE) : -1;
  if (inlined >= 0)
    return { failure: { cause: "it is a bundle with its own copy of the SDK", offset: inlined, isBundle: true } };
  const tooDeep = { failure: { cause: `it nests more than ${MAX_NESTING} levels deep`, offset: 0 } };
  // JSDoc is read only for its types, and in TypeScript it holds none.
  const readsDocs = !isTypeScriptPath(path) && DOC_TYPE.test(text);
  const jsDocParsingMode = readsDocs ? ts.JSDocParsingMode.ParseAll : ts.JSDocParsingMode.ParseNone;
  let tree: ts.SourceFile & { readonly parseDiagnostics?: readonly ts.DiagnosticWithLocation[] };
  try {
    tree = ts.createSourceFile(path, text, { languageVersion: ts.ScriptTarget.Latest, jsDocParsingMode }, readsDocs);
  } catch (error) {
    if (error instanceof RangeError) return tooDeep;
    throw error;
  }
  const [problem] = tree.parseDiagnostics ?? [];
  if (problem) {
    const message = ts.flattenDiagnosticMessageText(problem.messageText, " ");
    return { failure: { cause: `it has a syntax error (${message.replace(/\.$/, "")})`, offset: problem.start } };
  }
  const { depth, nodes } = linkAndMeasure(tree);
  if (depth > MAX_NESTING) return tooDeep;
  if (text.length > MINIFIED_MIN_LENGTH && nodes / lineCountOf(text) > MINIFIED_NODES_PER_LINE) {
    return { failure: { cause: "it is minified", offset: 0, isBundle: true } };
  }
  if (readsDocs) withDocTypes.add(tree);
  return { tree };
}

const withDocTypes = new WeakSet<ts.SourceFile>();

export function hasDocTypes(tree: ts.SourceFile): boolean {
  return withDocTypes.has(tree);
}

function lineCountOf(text: string): number {
  return text.split(/\r\n?|[\n\u2028\u2029]/).length;
}

/** Gives each node its parent on the way, which spares the parser a walk of its own. */
function linkAndMeasure(tree: ts.SourceFile): { depth: number; nodes: number } {
  const size = { depth: 1, nodes: 1 };
  let parent: ts.Node = tree;
  let level = 1;
  const visit = (node: ts.Node): void => {
    const above = ((node as { parent: ts.Node }).parent = parent);
    size.nodes += 1;
    size.depth = Math.max(size.depth, ++level);
    parent = node;
    if (level <= MAX_NESTING) ts.forEachChild(node, visit);
    parent = above;
    level -= 1;
  };
  ts.forEachChild(tree, visit);
  return size;
}

export function cachingParser(): (path: string, text: string) => Parsed {
  return parsingOnce(parseSource);
}

import { createRequire } from "node:module";
import { Language, Parser, type TreeCursor } from "web-tree-sitter";
import type { Span } from "../../core/edits.ts";
import { Node } from "./node.ts";
import { startRuntime } from "./runtime.ts";

/** Deeper than CPython compiles, and shallow enough for our recursive walks. */
export const MAX_DEPTH = 1000;

export interface ParsedFile {
  readonly root: Node;
  readonly comments: readonly Span[];
  /** The first place that does not parse, or is nested past the limit. */
  readonly fault?: Span & { readonly cause: string };
}

export type Parse = (file: string, text: string) => ParsedFile;

export interface Grammar {
  /** An entry of "imports" in package.json. */
  readonly wasm: string;
  /** Respells what the grammar does not know. Every offset must stay as it is. */
  readonly respell?: (text: string) => string;
}

interface Kind {
  readonly type: string;
  readonly isNamed: boolean;
}

let runtime: Promise<void> | undefined;
const parsers = new Map<Grammar, Promise<Parse>>();

export function loadGrammar(grammar: Grammar): Promise<Parse> {
  const parser = parsers.get(grammar) ?? createParser(grammar);
  parsers.set(grammar, parser);
  return parser;
}

async function createParser({ wasm, respell }: Grammar): Promise<Parse> {
  await (runtime ??= startRuntime());
  const parser = new Parser();
  parser.setLanguage(await Language.load(createRequire(import.meta.url).resolve(wasm)));
  const kinds: Kind[] = [];
  return (file, text) => parseWith(parser, kinds, file, text, respell?.(text) ?? text);
}

function parseWith(parser: Parser, kinds: Kind[], file: string, text: string, respelled: string): ParsedFile {
  const tree = parser.parse(respelled);
  if (!tree) throw new Error(`The parser gave up on ${file}`);
  const cursor = tree.walk();
  try {
    return copyTree(cursor, kinds, file, text, tree.rootNode.hasError);
  } finally {
    cursor.delete();
    tree.delete();
  }
}

/** Each question to the cursor is a call into WebAssembly, so those that the grammar answers are asked once. */
function kindAt(cursor: TreeCursor, kinds: Kind[]): Kind {
  return (kinds[cursor.nodeTypeId] ??= { type: cursor.nodeType, isNamed: cursor.nodeIsNamed });
}

function copyTree(cursor: TreeCursor, kinds: Kind[], file: string, text: string, hasError: boolean): ParsedFile {
  const root = new Node(cursor.nodeType, undefined, undefined, { file, start: 0, end: text.length }, text);
  const comments: Span[] = [];
  let fault: ParsedFile["fault"];
  const here = (): Span => ({ file, start: cursor.startIndex, end: cursor.endIndex });

  /** Copies the siblings under the cursor, and returns the end of the last one that is code. */
  function copyChildren(parent: Node, depth: number): number {
    let end = parent.start;
    const children: Node[] = [];
    do {
      if (hasError && (cursor.nodeIsMissing || cursor.nodeType === "ERROR")) {
        fault ??= { ...here(), cause: "it has a syntax error" };
      }
      const { type, isNamed } = kindAt(cursor, kinds);
      if (!isNamed) {
        end = cursor.endIndex;
        continue;
      }
      if (type === "comment") comments.push(here());
      if (type === "comment" || type === "line_continuation") continue;
      const start = cursor.startIndex;
      const node = new Node(type, cursor.currentFieldName ?? undefined, parent, { file, start, end: start }, text);
      children.push(node);
      if (depth >= MAX_DEPTH) fault ??= { ...here(), cause: `it is nested more than ${MAX_DEPTH} levels deep` };
      const isEntered = depth < MAX_DEPTH && type !== "identifier" && cursor.gotoFirstChild();
      if (isEntered) {
        // A block swallows the comments after its last statement, which belong to whatever follows.
        node.end = copyChildren(node, depth + 1);
        cursor.gotoParent();
      }
      if (!isEntered || type === "string_content") node.end = cursor.endIndex;
      end = node.end;
    } while (cursor.gotoNextSibling());
    // The copy has no room to spare.
    parent.children = children.slice();
    return end;
  }

  if (cursor.gotoFirstChild()) copyChildren(root, 1);
  if (hasError) fault ??= { file, start: 0, end: 0, cause: "it has a syntax error" };
  return { root, comments, ...(fault && { fault }) };
}

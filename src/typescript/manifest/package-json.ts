import { posix } from "node:path";
import { findNodeAtLocation, getNodeValue, type JSONPath, type Node, parseTree } from "jsonc-parser";
import { parsingOnce } from "../../analysis/parse-once.ts";
import type { Span } from "../../core/edits.ts";
import type { Snapshot } from "../../core/snapshot.ts";

export interface JsonFile {
  readonly file: string;
  readonly text: string;
  readonly tree: Node;
  readonly data: Readonly<Record<string, unknown>>;
}

/** Undefined unless the file holds an object. Comments and trailing commas pass, as they do in a tsconfig. */
export function readJson(snapshot: Snapshot, file: string): JsonFile | undefined {
  const text = snapshot.read(file);
  if (text === undefined) return undefined;
  const parse = parsers.get(snapshot) ?? parsingOnce(parseJson);
  parsers.set(snapshot, parse);
  return parse(file, text);
}

const parsers = new WeakMap<Snapshot, typeof parseJson>();

function parseJson(file: string, text: string): JsonFile | undefined {
  const tree = parseTree(text, [], { allowTrailingComma: true });
  return tree?.type === "object" ? { file, text, tree, data: getNodeValue(tree) as JsonFile["data"] } : undefined;
}

export function readManifest(snapshot: Snapshot, root: string): JsonFile | undefined {
  return readJson(snapshot, posix.join(root, "package.json"));
}

export function valueAt({ tree }: JsonFile, path: JSONPath): unknown {
  const node = findNodeAtLocation(tree, path);
  return node && getNodeValue(node);
}

/** The key and the value of a property, or the file's start if there is none. */
export function spanAt({ file, tree }: JsonFile, path: JSONPath): Span {
  const node = findNodeAtLocation(tree, path)?.parent;
  return { file, start: node?.offset ?? 0, end: node ? node.offset + node.length : 0 };
}

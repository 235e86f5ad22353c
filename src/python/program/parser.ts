import { type Grammar, loadGrammar, type Parse } from "../../analysis/syntax/parser.ts";

export { MAX_DEPTH, type Parse, type ParsedFile } from "../../analysis/syntax/parser.ts";

const PYTHON: Grammar = { wasm: "#python-grammar" };

export function loadParser(): Promise<Parse> {
  return loadGrammar(PYTHON);
}

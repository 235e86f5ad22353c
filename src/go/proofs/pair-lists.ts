import type { Analysis } from "../model/analysis.ts";
import {
  argumentsOf,
  callAround,
  callOf,
  functionAround,
  keysOf,
  type Node,
  parametersOf,
  selectorOn,
  sidesOf,
  statementsOf,
  valueGivenTo,
} from "../program/syntax.ts";

/** A function whose map is only a list of pairs: it is made afresh, and callers do nothing but range over it. */
export interface PairList {
  /** The result's type and those of the literals. */
  readonly maps: readonly Node[];
  readonly keys: readonly Node[];
  /** Where a caller hands a key on. */
  readonly reads: readonly Node[];
}

/** No key of such a map is ever looked up, so a pointer can take its place. */
export function provePairList(analysis: Analysis, owner: Node): PairList | undefined {
  const [result, ...others] = parametersOf(owner, "result");
  const name = owner.field("name")?.text;
  if (!name || result?.type?.type !== "map_type" || result.name || others.length > 0) return undefined;

  const literals = owner
    .descendants("return_statement")
    .filter((statement) => functionAround(statement) === owner)
    .flatMap((statement) => statement.children[0]?.children ?? []);
  if (!literals.every((each) => each.type === "composite_literal" && each.field("type")?.type === "map_type"))
    return undefined;
  const keys = literals.map((each) =>
    (each.field("body")?.children ?? []).flatMap((element) => element.field("key")?.children ?? []),
  );
  // Of two equal keys only the last was kept, and two pointers are never equal.
  if (!keys.every((own) => own.length < 2 || areDistinct(own.map((key) => uriOf(analysis, key))))) return undefined;

  const reads: Node[] = [];
  for (const mention of mentionsOf(analysis, owner, name)) {
    const own = analysis.types.of(mention) === owner ? keyReads(analysis, mention) : undefined;
    if (!own) return undefined;
    reads.push(...own);
  }
  return { maps: [result.type, ...literals.flatMap((each) => each.fields("type"))], keys: keys.flat(), reads };
}

const areDistinct = (uris: readonly (string | undefined)[]): boolean =>
  !uris.includes(undefined) && new Set(uris).size === uris.length;

function uriOf({ program, types }: Analysis, key: Node): string | undefined {
  const callee = types.of(key.field("function"));
  const [only, ...more] = typeof callee === "object" ? statementsOf(callee.field("body")) : [];
  const made = (only?.type === "return_statement" && more.length === 0 && only.children[0]?.children[0]) || key;
  if (/^mcp-go\/mcp\.NewResource(Template)?$/.test(types.nameOf(made.field("function"))))
    return program.constantOf(argumentsOf(made)[0]);
  const uri = keysOf(made).get("URI");
  return program.constantOf(uri && valueGivenTo(uri));
}

/** All that may name the function, in every file of the modules. An interface's method may stand for it. */
function mentionsOf({ program, types }: Analysis, owner: Node, name: string): Node[] {
  const files = [...program.packages.values()].flatMap((each) => each.files);
  return files
    .filter((file) => program.snapshot.read(file)?.includes(name))
    .flatMap((file) => program.source(file).nodes)
    .filter((node) => {
      if (node.type === "identifier") return node.text === name && node.parent !== owner && types.of(node) === owner;
      const member = node.type === "method_elem" ? node.field("name") : node.field("field");
      if (member?.text !== name) return false;
      const type = types.of(node);
      return typeof type !== "object" || type === owner || type.type === "method_elem";
    });
}

/** Undefined unless this is `for key, value := range callee()`, with a key that is only read. */
function keyReads({ program }: Analysis, callee: Node): Node[] | undefined {
  const clause = callOf(callee)?.parent;
  const body = clause?.parent?.field("body");
  if (clause?.type !== "range_clause" || !body) return undefined;
  const [key] = sidesOf(clause).targets;
  if (!key || key.text === "_") return [];
  if (!/^\s*:=/.test(clause.source.slice(clause.field("left")?.end, callee.start))) return undefined;
  const uses = body.descendants("identifier").filter((each) => program.declarationsOf(each)[0] === key);
  // A selector looks through a pointer by itself.
  const whole = uses.filter((use) => !selectorOn(use));
  return whole.every(callAround) ? whole : undefined;
}

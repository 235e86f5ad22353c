import { type Grammar, loadGrammar, type Parse, type ParsedFile } from "../../analysis/syntax/parser.ts";
import { stampOf } from "../../core/helper-stamp.ts";
import { isFunction, type Node, operatorOf, sidesOf } from "./syntax.ts";

const GO: Grammar = {
  wasm: "#go-grammar",
  // The grammar wants a last line end, and a type after `new`, which has taken a value too since Go 1.26.
  respell: (text) => `${text.replaceAll(/\bnew\((?![[*<]|(map|struct|chan|func|interface)\b)/g, "neW(")}\n`,
};

export const loadParser = (): Promise<Parse> => loadGrammar(GO);

export interface Import {
  readonly spec: Node;
  readonly path: string;
  readonly alias: string | undefined;
}

interface Scope {
  readonly node: Node;
  readonly names: Map<string, Node>;
  readonly outer: Scope | undefined;
}

const SCOPES = /^(block|(if|for|select|\w+_switch)_statement|\w+_case)$/;
const SPECS = new Set(["var_spec", "const_spec", "type_spec", "type_alias"]);

/** One file, and all that can be known of it without looking at another. */
export class Source {
  readonly file: string;
  readonly root: Node;
  readonly comments: ParsedFile["comments"];
  readonly fault: ParsedFile["fault"];
  readonly nodes: readonly Node[];
  readonly imports: readonly Import[];
  readonly isGenerated: boolean;
  /** Written by `apply`. */
  readonly isHelper: boolean;
  /** The names that it adds to its package. A declaration is the identifier that is declared. */
  readonly globals: Node[] = [];
  /** For each use of a local name, and for its declaration, that declaration. */
  readonly locals = new Map<Node, Node>();
  readonly #scopes: Scope[] = [];

  constructor({ root, comments, fault }: ParsedFile) {
    this.file = root.file;
    this.root = root;
    this.comments = comments;
    this.fault = fault;
    this.nodes = root.descendants();
    const header = root.source.slice(0, root.children[0]?.start);
    this.isGenerated = /^\/\/ Code generated .* DO NOT EDIT\.$/m.test(header);
    this.isHelper = stampOf(header) !== undefined;
    this.imports = this.nodes
      .filter(({ type }) => type === "import_spec")
      .map((spec) => ({ spec, path: spec.field("path")?.text.slice(1, -1) ?? "", alias: spec.field("name")?.text }));
    this.#visit(root, undefined);
  }

  get packageName(): string {
    return this.root.children.find(({ type }) => type === "package_clause")?.children[0]?.text ?? "";
  }

  /** Whether a local of this name would capture new code at this place. */
  isShadowed(name: string, at: Node): boolean {
    return this.#scopes.some(({ node, names }) => {
      const declaration = names.get(name);
      if (!declaration || !node.contains(at) || declaration.start > at.start) return false;
      return !declaration.ancestor("short_var_declaration", "var_spec")?.contains(at);
    });
  }

  #visit(node: Node, outer: Scope | undefined): void {
    const { type, parent } = node;
    if (type === "identifier" || type === "type_identifier") return this.#use(node, outer);
    if (type === "qualified_type") return;
    const opens = isFunction(node) || (SCOPES.test(type) && !(parent && isFunction(parent)));
    const scope = opens ? { node, names: new Map(), outer } : outer;
    if (opens && scope) this.#scopes.push(scope);

    if (type === "function_declaration") this.globals.push(...node.fields("name"));
    // A type may refer to itself.
    if (type === "type_spec" && scope) node.fields("name").forEach((name) => this.#declare(name, scope));
    const declared = declaredBy(node);
    // `server := server.New()` still means the package on its right.
    const last = declared.at(-1);
    const skipped = last?.parent === node ? declared : [last?.parent];
    const isLate = (child: Node): boolean => type === "type_switch_statement" && child.type.endsWith("_case");
    for (const child of node.children) if (!skipped.includes(child) && !isLate(child)) this.#visit(child, scope);
    for (const name of declared) this.#declare(name, scope);
    for (const child of node.children) if (isLate(child)) this.#visit(child, scope);
  }

  #declare(name: Node, scope: Scope | undefined): void {
    if (!scope) this.globals.push(name);
    else if (!scope.names.has(name.text) || name.text === "_") scope.names.set(name.text, name);
    this.#use(name, scope);
  }

  #use(name: Node, scope: Scope | undefined): void {
    while (scope && !scope.names.has(name.text)) scope = scope.outer;
    const declaration = scope?.names.get(name.text);
    if (declaration) this.locals.set(name, declaration);
  }
}

function declaredBy(node: Node): Node[] {
  if (SPECS.has(node.type)) return node.fields("name");
  if (node.type.endsWith("parameter_declaration"))
    return node.parent?.parent && isFunction(node.parent.parent) ? node.fields("name") : [];
  const declares =
    node.type === "short_var_declaration" ||
    node.type === "type_switch_statement" ||
    (["range_clause", "receive_statement"].includes(node.type) && operatorOf(node).startsWith(":="));
  return declares ? sidesOf(node).targets : [];
}

import type { Node } from "./node.ts";
import type { ParsedFile } from "./parser.ts";
import { analyseScopes, type Binding, type Scopes } from "./scopes.ts";

/** One name that an import statement binds. */
export interface Import {
  readonly statement: Node;
  /** `a.b`, `a.b as c` or `*`, as written. */
  readonly item: Node;
  /** The module after `from`, with its leading dots; undefined for a plain `import`. */
  readonly from: string | undefined;
  /** The imported name, dotted in a plain `import`, or "*". */
  readonly name: string;
  /** The identifier that is bound; undefined for "*". */
  readonly local: Node | undefined;
  readonly isAliased: boolean;
}

const modules = new WeakMap<ParsedFile, Module>();

/** One file, and all that can be known of it without looking at another. */
export class Module {
  readonly file: string;
  readonly text: string;
  readonly root: Node;
  readonly comments: ParsedFile["comments"];
  readonly fault: ParsedFile["fault"];
  readonly scopes: Scopes;
  readonly imports: readonly Import[];
  readonly #byType = new Map<string, Node[]>();

  /** A tree that is used again keeps its module. */
  static of(parsed: ParsedFile): Module {
    const module = modules.get(parsed) ?? new Module(parsed);
    modules.set(parsed, module);
    return module;
  }

  constructor({ root, comments, fault }: ParsedFile) {
    this.file = root.file;
    this.text = root.source;
    this.root = root;
    this.comments = comments;
    this.fault = fault;
    this.scopes = analyseScopes(root);
    for (const node of root.descendants()) {
      const list = this.#byType.get(node.type);
      if (list) list.push(node);
      else this.#byType.set(node.type, [node]);
    }
    const statements = this.nodes("import_statement", "import_from_statement");
    this.imports = statements.toSorted((a, b) => a.start - b.start).flatMap(importsOf);
  }

  /** Every node of these types, type by type in source order. */
  nodes(...types: string[]): Node[] {
    return ([] as Node[]).concat(...types.map((type) => this.#byType.get(type) ?? []));
  }

  global(name: string): Binding | undefined {
    return this.scopes.names.get(this.root)?.get(name);
  }
}

function dotted(node: Node | undefined): string | undefined {
  return node?.text.replaceAll(/[\s\\]/g, "");
}

function importsOf(statement: Node): Import[] {
  const from = dotted(statement.field("module_name"));
  return statement.children.flatMap((item): Import[] => {
    if (item.type === "wildcard_import")
      return [{ statement, item, from, name: "*", local: undefined, isAliased: false }];
    if (item.role !== "name") return [];
    const alias = item.field("alias");
    const name = dotted(item.field("name") ?? item) ?? "";
    return [{ statement, item, from, name, local: alias ?? item.children[0], isAliased: alias !== undefined }];
  });
}

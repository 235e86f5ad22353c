import { posix } from "node:path";
import type { Parse } from "../../analysis/syntax/parser.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { GO_SDKS } from "../../spec/go-sdks.ts";
import { Source } from "./source.ts";
import { isString, type Node, operatorOf, parametersOf, valueGivenTo } from "./syntax.ts";

/** The files of one folder. */
export interface Package {
  readonly path: string;
  readonly files: readonly string[];
}

interface Declarations {
  /** Several where build tags choose between files. */
  readonly names: Map<string, Node[]>;
  /** By "Type.method". */
  readonly methods: Map<string, Node[]>;
}

/** Keeps the trees of unchanged files from one snapshot to the next. */
export type Sources = (file: string, text: string) => Source;

export function cachedSources(parse: Parse): Sources {
  const known = new Map<string, Source>();
  return (file, text) => {
    const earlier = known.get(file);
    const source = earlier?.root.source === text ? earlier : new Source(parse(file, text));
    known.set(file, source);
    return source;
  };
}

/** An import path as names spell it. */
export function shortPath(path: string): string {
  const sdk = GO_SDKS.find(({ module }) => path.startsWith(`${module}/`));
  return sdk ? sdk.id + path.slice(sdk.module.length) : path;
}

/** The names that a library's package may go by. Its own clause is not at hand. */
function likelyNames(path: string): string[] {
  const last = posix.basename(path.replace(/[./]v\d+$/, ""));
  return [last, last.replace(/^go-|[-.]go$/, "").replaceAll("-", "")];
}

/** The packages of some modules, and what their names refer to. A file is parsed when it is first needed. */
export class Program {
  readonly snapshot: Snapshot;
  /** By import path. */
  readonly packages: ReadonlyMap<string, Package>;
  readonly #sources: Sources;
  readonly #parsed = new Map<string, Source>();
  readonly #packageOf = new Map<string, Package>();
  readonly #declarations = new Map<string, Declarations>();
  readonly #imports = new Map<string, Map<string, string>>();

  constructor(snapshot: Snapshot, packages: readonly Package[], sources: Sources) {
    this.snapshot = snapshot;
    this.packages = new Map(packages.map((each) => [each.path, each]));
    this.#sources = sources;
    for (const each of packages) for (const file of each.files) this.#packageOf.set(file, each);
  }

  source(file: string): Source {
    const source = this.#parsed.get(file) ?? this.#sources(file, this.snapshot.read(file) ?? "");
    this.#parsed.set(file, source);
    return source;
  }

  packageOf(file: string): Package {
    return this.#packageOf.get(file) ?? { path: file, files: [file] };
  }

  /** The import paths of a file, by the names that it knows them by. */
  importsOf(file: string): ReadonlyMap<string, string> {
    const named = (): [string, string][] =>
      this.source(file).imports.flatMap(({ path, alias }) => {
        const own = this.packages.get(path)?.files.find((each) => !each.endsWith("_test.go"));
        const clause = own && /^package (\w+)/m.exec(this.snapshot.read(own) ?? "")?.[1];
        return (alias || clause ? [alias ?? clause ?? ""] : likelyNames(path)).map((name): [string, string] => [
          name,
          path,
        ]);
      });
    const imports = this.#imports.get(file) ?? new Map(named());
    this.#imports.set(file, imports);
    return imports;
  }

  /** The import path, if this is the `mcp` of `mcp.Tool`. */
  importAt(qualifier: Node | undefined): string | undefined {
    if (qualifier?.type !== "identifier" && qualifier?.type !== "package_identifier") return undefined;
    const { file, text } = qualifier;
    return this.source(file).locals.has(qualifier) ? undefined : this.importsOf(file).get(text);
  }

  /** Where a plain or qualified name is declared in these modules. */
  declarationsOf(name: Node): readonly Node[] {
    if (name.type === "identifier" || name.type === "type_identifier") {
      const local = this.source(name.file).locals.get(name);
      return local ? [local] : (this.#declarationsAt(name.file).names.get(name.text) ?? []);
    }
    const [qualifier, member] = name.children;
    const isQualified = name.type === "selector_expression" || name.type === "qualified_type";
    const files = (isQualified && this.packages.get(this.importAt(qualifier) ?? "")?.files) || [];
    const file = files.find((each) => !each.endsWith("_test.go"));
    return (file && member && this.#declarationsAt(file).names.get(member.text)) || [];
  }

  declares(file: string, name: string): boolean {
    return this.packageOf(file).files.some((each) => this.#declarationsAt(each).names.has(name));
  }

  /** The declarations of a named type's method. */
  methodsOf(spec: Node, name: string): readonly Node[] {
    return this.#declarationsAt(spec.file).methods.get(`${spec.field("name")?.text}.${name}`) ?? [];
  }

  /** The text of a string that is constant, with its escapes as they are written. */
  constantOf(node: Node | undefined, depth = 0): string | undefined {
    if (!node || depth > 20) return undefined;
    if (isString(node)) return node.text.slice(1, -1);
    if (node.type === "binary_expression" && operatorOf(node) === "+") {
      const parts = node.children.map((part) => this.constantOf(part, depth + 1));
      return parts.includes(undefined) ? undefined : parts.join("");
    }
    const [declaration] = this.declarationsOf(node);
    return declaration?.parent?.type === "const_spec"
      ? this.constantOf(valueGivenTo(declaration), depth + 1)
      : undefined;
  }

  #declarationsAt(file: string): Declarations {
    const { path, files } = this.packageOf(file);
    const hasTests = file.endsWith("_test.go");
    const key = `${path} ${hasTests}`;
    const known = this.#declarations.get(key);
    if (known) return known;
    const found: Declarations = { names: new Map(), methods: new Map() };
    const add = (to: Map<string, Node[]>, name: string, node: Node): unknown =>
      to.set(name, [...(to.get(name) ?? []), node]);
    for (const each of files.filter((other) => hasTests || !other.endsWith("_test.go"))) {
      const { globals, root } = this.source(each);
      for (const name of globals) add(found.names, name.text, name);
      for (const method of root.children.filter(({ type }) => type === "method_declaration")) {
        const [type] = parametersOf(method, "receiver")[0]?.type?.descendants("type_identifier") ?? [];
        add(found.methods, `${type?.text}.${method.field("name")?.text}`, method);
      }
    }
    this.#declarations.set(key, found);
    return found;
  }
}

import type { Span } from "../../core/edits.ts";

/** Shared by all leaves, which are half of a tree. */
const NO_CHILDREN: Node[] = [];

/** A named node of a tree-sitter grammar, copied out of its memory. Comments and punctuation are left out. */
export class Node implements Span {
  readonly type: string;
  /** The field of the parent that holds this node. */
  readonly role: string | undefined;
  readonly parent: Node | undefined;
  /** Set once, by the parser. */
  children: Node[] = NO_CHILDREN;
  readonly file: string;
  readonly start: number;
  end: number;
  /** The text of the whole file. */
  readonly source: string;

  constructor(type: string, role: string | undefined, parent: Node | undefined, span: Span, source: string) {
    this.type = type;
    this.role = role;
    this.parent = parent;
    this.file = span.file;
    this.start = span.start;
    this.end = span.end;
    this.source = source;
  }

  get text(): string {
    return this.source.slice(this.start, this.end);
  }

  /** Plain data, safe to spread into a finding. */
  get span(): Span {
    return { file: this.file, start: this.start, end: this.end };
  }

  field(role: string): Node | undefined {
    const { children } = this;
    // The analyses ask this more than anything else, and `find` would make a closure each time.
    for (let index = 0; index < children.length; index += 1) if (children[index]?.role === role) return children[index];
    return undefined;
  }

  fields(role: string): Node[] {
    return this.children.filter((child) => child.role === role);
  }

  /** The nearest enclosing node of one of these types. */
  ancestor(...types: string[]): Node | undefined {
    let node = this.parent;
    while (node && !types.includes(node.type)) node = node.parent;
    return node;
  }

  /** This node and all below it, in source order; only those of the given types, if any are given. */
  descendants(...types: string[]): Node[] {
    const found: Node[] = [];
    const pending: Node[] = [this];
    for (let node = pending.pop(); node; node = pending.pop()) {
      if (types.length === 0 || types.includes(node.type)) found.push(node);
      for (let index = node.children.length - 1; index >= 0; index -= 1) pending.push(node.children[index] as Node);
    }
    return found;
  }

  contains(other: Span): boolean {
    return this.file === other.file && this.start <= other.start && other.end <= this.end;
  }
}

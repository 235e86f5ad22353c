import { applyEdits, type Edit, type Span } from "../../src/core/edits.ts";
import { Refused } from "../../src/core/refusal.ts";
import {
  child,
  childrenAs,
  contains,
  headOf,
  isStatement,
  type Node,
  type Source,
  statementsOf,
} from "../../src/no-sdk/code/tree.ts";
import type { Dialect } from "./dialect.ts";
import {
  endWithComment,
  innerLineStarts,
  lineStartOf,
  marginOf,
  startsLine,
  startWithComments,
  type Style,
  styleOf,
} from "./layout.ts";

interface Change extends Edit {
  /** Orders insertions at one offset: what closes an inner node, then lines, then what opens an outer node. */
  readonly rank: number;
}

const styles = new WeakMap<Source, Style>();

/** Collects text edits by node, for either language. Whatever is edited inside removed text is dropped. */
export class Editor {
  readonly dialect: Dialect;
  readonly #changes: Change[] = [];
  readonly #removed = new Set<Node>();

  constructor(dialect: Dialect) {
    this.dialect = dialect;
  }

  styleAt({ source }: Node): Style {
    const style = styles.get(source) ?? styleOf(source, this.dialect.isIndented);
    styles.set(source, style);
    return style;
  }

  /** Only for text of our own, or method names, which hold no quote or backslash once escaped. */
  string(text: string, at: Node): string {
    const { quote } = this.styleAt(at);
    const escaped = JSON.stringify(text);
    return quote === '"' || text.includes("'") ? escaped : `'${escaped.slice(1, -1)}'`;
  }

  /** Gives new code the indentation and semicolons of a place. Its first line gets no margin. */
  format(code: string, at: Node, margin = marginOf(at)): string {
    const { indent, semicolon } = this.styleAt(at);
    const lines = code
      .split("\n")
      .map((line) => line.replace(/^\t+/, (tabs) => indent.repeat(tabs.length)).replace(/;$/, semicolon));
    return lines.map((line, index) => (index === 0 || line === "" ? line : margin + line)).join("\n");
  }

  replace({ file, start, end }: Span, text: string): void {
    this.#changes.push({ file, start, end, text, rank: 0 });
  }

  insert({ file }: Span, offset: number, text: string, rank = 0): void {
    this.#changes.push({ file, start: offset, end: offset, text, rank });
  }

  wrap(node: Span, before: string, after = ""): void {
    const closeness = 1 / (node.end - node.start + 2);
    if (before) this.insert(node, node.start, before, closeness);
    if (after)
      this.#changes.unshift({ file: node.file, start: node.end, end: node.end, text: after, rank: -closeness });
  }

  /** Adds new lines above a statement and its comments. */
  insertBefore(statement: Node, code: string): void {
    const isBare = statement.role !== "statement" && statement.role !== "member";
    if (isBare || !startsLine(statement)) return this.#insertInline(statement, code, isBare);
    this.insert(
      statement,
      startWithComments(statement, this.dialect.isIndented),
      `${marginOf(statement)}${this.format(code, statement)}\n`,
    );
  }

  /** Adds text that already has its indentation below a node. `gap` is what separates them. */
  insertAfter(node: Node, text: string, gap = "\n"): void {
    const end = endWithComment(node);
    if (end === undefined || !startsLine(node)) return this.insert(node, node.end, ` ${text}`);
    this.insert(node, end, gap + marginOf(node) + text);
  }

  /** Adds an item to a list, after one that is there. */
  insertItem(item: Node, text: string): void {
    const hasComma = /^\s*,/.test(item.source.text.slice(item.end, item.end + 200));
    if (!startsLine(item) || endWithComment(item) === undefined) return this.insert(item, item.end, `, ${text}`, -1e-9);
    if (!hasComma) this.insert(item, item.end, ",", -1e-9);
    this.insertAfter(item, hasComma ? `${text},` : text);
  }

  appendArgument(call: Node, text: string): void {
    const last = childrenAs(call, "argument").at(-1);
    if (last) this.insertItem(last, text);
    else this.insert(call, call.end - 1, text);
  }

  appendParameter(fn: Node, text: string): void {
    const last = childrenAs(fn, "parameter").at(-1) ?? fn.children.find(({ kind }) => kind === "self");
    const head = childrenAs(fn, "decorator").at(-1)?.end ?? fn.start;
    if (!last) return this.insert(fn, fn.source.text.indexOf("(", head) + 1, text);
    if (/^\s*=>/.test(fn.source.text.slice(last.end, last.end + 20))) return this.wrap(last, "(", `, ${text})`);
    this.insertItem(last, text);
  }

  /** Deletes a statement, case, member or item of a list. */
  remove(node: Node): void {
    this.#removed.add(node);
  }

  isRemoved(node: Node): boolean {
    return [...this.#removed].some((removed) => contains(removed, node));
  }

  /** Puts the statements of one arm in the place of its `if`, or of any other statement. */
  replaceByArm(statement: Node, arm: Node | undefined): void {
    const kept = statementsOf(arm).filter((one) => !this.#removed.has(one));
    const [first] = kept;
    const last = kept.at(-1);
    if (!arm || !first || !last) return this.remove(statement);
    if (statement.role === "else") return this.#replaceElse(statement, arm);
    const isChain = this.dialect.isIndented && arm.kind === "if";
    const keepsBlock = statement.role !== "statement";
    const [start, end] = keepsBlock
      ? [arm.start, arm.end]
      : [
          startsLine(first) && !isChain
            ? startWithComments(first, this.dialect.isIndented) + marginOf(first).length
            : first.start,
          last.end,
        ];
    this.replace({ ...statement, end: isChain ? start + "el".length : start }, "");
    if (end < statement.end)
      this.replace(
        { ...statement, start: keepsBlock ? end : Math.min(endWithComment(last) ?? end, statement.end) },
        "",
      );
    const extra = keepsBlock ? 0 : marginOf(first).length - marginOf(statement).length;
    for (const at of innerLineStarts({ ...arm, start, end })) {
      if (extra > 0 && !statement.source.text.slice(at, at + extra).trim())
        this.replace({ file: arm.file, start: at, end: at + extra }, "");
    }
  }

  /** Puts a statement under a new `if`. */
  guard(statement: Node, test: string): void {
    if (!this.dialect.isIndented) {
      const isBare = statement.role !== "statement";
      return this.wrap(statement, `${isBare ? "{ " : ""}if (${test}) `, isBare ? " }" : "");
    }
    this.requireOwnLine(statement);
    this.wrap(statement, this.format(`if ${test}:\n\t`, statement));
    this.indentRest(statement);
  }

  /** Moves all lines of a node but the first one level in. */
  indentRest(node: Node): void {
    for (const at of innerLineStarts(node)) this.insert(node, at, this.styleAt(node).indent);
  }

  requireOwnLine(statement: Node): void {
    if (!startsLine(statement))
      throw new Refused(
        "untraced-dispatch",
        headOf(statement),
        "This statement needs a line of its own to be rewritten.",
      );
  }

  edits(): Edit[] {
    const outermost = [...this.#removed].filter(
      (node) => ![...this.#removed].some((other) => other !== node && contains(other, node)),
    );
    const changes = [...this.#changes, ...outermost.map((node) => this.#removal(node))];
    const ordered = changes.toSorted(
      (a, b) =>
        a.file.localeCompare(b.file) ||
        a.start - b.start ||
        Number(a.end > a.start) - Number(b.end > b.start) ||
        b.end - a.end ||
        a.rank - b.rank,
    );
    const edits: Edit[] = [];
    for (const { file, start, end, text } of ordered) {
      const last = edits.at(-1);
      if (last?.file !== file || start >= last.end) edits.push({ file, start, end, text });
      else if (end > last.end && text === "") edits[edits.length - 1] = { ...last, end };
      else if (end > last.end) edits.push({ file, start, end, text });
    }
    return edits;
  }

  /** A node's text, with the edits inside it made. */
  render(node: Node, { start, end }: Pick<Span, "start" | "end"> = node): string {
    const inside = this.edits().filter(
      (edit) =>
        edit.file === node.file &&
        edit.end >= start &&
        edit.start <= end &&
        (edit.text === "" || (edit.start >= start && edit.end <= end)),
    );
    return applyEdits(
      node.source.text.slice(start, end),
      inside.map((edit) => ({ ...edit, start: Math.max(edit.start - start, 0), end: edit.end - start })),
    );
  }

  #insertInline(statement: Node, code: string, isBare: boolean): void {
    if (this.dialect.isIndented) return this.requireOwnLine(statement);
    const margin = marginOf(statement) + this.styleAt(statement).indent;
    this.wrap(
      statement,
      `${isBare ? "{" : ""}\n${margin}${this.format(code, statement, margin)}\n${margin}`,
      isBare ? `\n${marginOf(statement)}}` : "",
    );
  }

  #replaceElse(statement: Node, arm: Node): void {
    const { text } = statement.source;
    if (!this.dialect.isIndented || arm.kind === "if") this.replace({ ...statement, end: arm.start }, "");
    else
      this.replace(
        {
          ...statement,
          end:
            arm.role === "else"
              ? text.lastIndexOf("else", startsLine(arm) ? startWithComments(arm, true) : arm.start)
              : (child(statement, "test")?.end ?? arm.start),
        },
        arm.role === "else" ? "" : "else",
      );
    if (arm.end < statement.end) this.replace({ ...statement, start: arm.end }, "");
  }

  #removal(node: Node): Change {
    const { file, source, parent, role } = node;
    const change = (start: number, end: number, text = ""): Change => ({ file, start, end, text, rank: 0 });
    const siblings = childrenAs(parent, role);
    const kept = siblings.filter((one) => !this.#removed.has(one));
    const isListed = role === "statement" || role === "member" || role === "case" || role === "decorator";
    if (role === "else") return change(child(parent, "consequence")?.end ?? node.start, node.end);
    if (isStatement(node) && !isListed) return change(node.start, node.end, "{}");
    if (isListed && this.dialect.isIndented && kept.length === 0 && node === siblings[0] && parent?.kind !== "module")
      return change(node.start, node.end, "pass");

    const lineEnd = endWithComment(node);
    if (startsLine(node) && lineEnd !== undefined) {
      const [start, end] = [
        startWithComments(node, this.dialect.isIndented),
        Math.min(lineEnd + 1, source.text.length),
      ];
      // Of the blank lines on either side, the wider gap stays; at the edge of a block, neither.
      const blanksAbove = (one: Node): number =>
        /\n*$/
          .exec(
            source.text.slice(
              Math.max(0, startWithComments(one, this.dialect.isIndented) - 9),
              startWithComments(one, this.dialect.isIndented),
            ),
          )?.[0]
          .slice(1).length ?? 0;
      const [previous, next] = [
        kept.findLast((one) => one.start < node.start),
        kept.find((one) => one.start > node.start),
      ];
      const below = /^\n*/.exec(source.text.slice(end, end + 9))?.[0].length ?? 0;
      if (!next) return change(start - blanksAbove(node), end);
      const runStart = siblings[previous ? siblings.indexOf(previous) + 1 : 0] ?? node;
      const keepsGapAbove = !previous || blanksAbove(runStart) >= blanksAbove(next);
      return keepsGapAbove ? change(start, end + below) : change(start - blanksAbove(node), end);
    }
    if (isListed)
      return change(
        Math.max(node.start - (/ *$/.exec(source.text.slice(lineStartOf(node), node.start))?.[0].length ?? 0), 0),
        node.end,
      );
    const self = role === "parameter" ? parent?.children.find(({ kind }) => kind === "self") : undefined;
    const [previous, next] = [siblings[siblings.indexOf(node) - 1] ?? self, siblings[siblings.indexOf(node) + 1]];
    if (next && kept.some((one) => one.start > node.start)) return change(node.start, next.start);
    if (previous) return change(previous.end, node.end);
    const isBareArrow = role === "parameter" && /^\s*=>/.test(source.text.slice(node.end, node.end + 20));
    return change(
      node.start,
      next?.start ?? node.end + (/^\s*,/.exec(source.text.slice(node.end, node.end + 20))?.[0].length ?? 0),
      isBareArrow ? "()" : "",
    );
  }
}

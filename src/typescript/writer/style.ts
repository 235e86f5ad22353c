import type { Edit } from "../../core/edits.ts";
import { perNode } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { indentAt, nextLineStart, spansLines, startsLine } from "./layout.ts";

export interface Style {
  readonly quote: '"' | "'";
  readonly semicolons: boolean;
  /** `{ a }`, and not `{a}`. */
  readonly padsBraces: boolean;
  /** One level of indentation. */
  readonly indent: string;
}

const SAMPLE_SIZE = 300;

/** What most of a file's first lines do. */
export const styleOf = perNode((source: ts.SourceFile): Style => {
  const { text } = source;
  const quotes: Style["quote"][] = [];
  const semicolons: boolean[] = [];
  const indents: string[] = [];
  const paddings: boolean[] = [];
  const visit = (node: ts.Node): boolean => {
    if (ts.isStringLiteral(node) && !ts.isJsxAttribute(node.parent))
      quotes.push(text[node.end - 1] === "'" ? "'" : '"');
    if (takesSemicolon(node)) semicolons.push(text[node.end - 1] === ";");
    if (isBracedOnOneLine(node)) paddings.push(text[node.end - 2] === " ");
    const [first] = ts.isBlock(node) ? node.statements : ts.isObjectLiteralExpression(node) ? node.properties : [];
    if (first && startsLine(text, first.getStart(source))) {
      const step = indentAt(text, first.getStart(source)).slice(indentAt(text, node.end - 1).length);
      if (step) indents.push(step);
    }
    return indents.length > SAMPLE_SIZE || (ts.forEachChild(node, visit) ?? false);
  };
  visit(source);
  return {
    quote: mostCommon(quotes) ?? '"',
    semicolons: mostCommon(semicolons) ?? true,
    padsBraces: mostCommon(paddings) ?? true,
    indent: mostCommon(indents) ?? "  ",
  };
});

function mostCommon<Value>(values: readonly Value[]): Value | undefined {
  const counts = new Map<Value, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].toSorted((a, b) => b[1] - a[1])[0]?.[0];
}

function isBracedOnOneLine(node: ts.Node): boolean {
  const isBraced =
    ts.isObjectLiteralExpression(node) ||
    ts.isObjectBindingPattern(node) ||
    ts.isNamedImports(node) ||
    ts.isTypeLiteralNode(node);
  return isBraced && node.getWidth() > "{ }".length && !spansLines(node);
}

function takesSemicolon(node: ts.Node): boolean {
  return (
    ts.isExpressionStatement(node) ||
    ts.isVariableStatement(node) ||
    ts.isReturnStatement(node) ||
    ts.isThrowStatement(node) ||
    ts.isBreakOrContinueStatement(node) ||
    ts.isImportDeclaration(node) ||
    ts.isExportDeclaration(node) ||
    ts.isExportAssignment(node) ||
    ts.isTypeAliasDeclaration(node) ||
    ts.isPropertyDeclaration(node) ||
    ts.isPropertySignature(node) ||
    ts.isMethodSignature(node)
  );
}

export function quoted(text: string, { quote }: Pick<Style, "quote">): string {
  const double = JSON.stringify(text);
  return quote === '"' || text.includes("'") ? double : `'${double.slice(1, -1).replaceAll('\\"', '"')}'`;
}

/** Converts two-space indentation at the start of one line of new code. */
export function indentedAs(line: string, { indent }: Style): string {
  return line.replace(/^( {2})+/, (spaces) => indent.repeat(spaces.length / 2));
}

/** Gives new code the file's quotes, semicolons and braces. `isNew` tells whether a rewrite wrote any of a range. */
export function restyle(source: ts.SourceFile, style: Style, isNew: (start: number, end: number) => boolean): Edit[] {
  const { text, fileName: file } = source;
  const edits: Edit[] = [];
  const visit = (node: ts.Node): void => {
    const { end } = node;
    if (!isNew(node.pos, end)) return;
    if (ts.isStringLiteral(node) && style.quote === "'" && text[end - 1] === '"' && isNew(end - 1, end)) {
      edits.push({ file, start: node.getStart(source), end, text: quoted(node.text, style) });
    }
    if (takesSemicolon(node) && !style.semicolons && text[end - 1] === ";" && isNew(end - 1, end)) {
      // Without the semicolon, a next line such as `[a] = b` would continue this one.
      const continues = /^\s*[([`+\-/*<]/.test(withoutComments(text, end));
      if (nextLineStart(text, end) !== undefined && !continues) edits.push({ file, start: end - 1, end, text: "" });
    }
    for (const start of !style.padsBraces && isBracedOnOneLine(node) ? [node.getStart(source) + 1, end - 2] : [])
      if (text[start] === " " && isNew(start, start + 1)) edits.push({ file, start, end: start + 1, text: "" });
    ts.forEachChild(node, visit);
  };
  if (style.quote === "'" || !style.semicolons || !style.padsBraces) visit(source);
  return edits;
}

function withoutComments(text: string, offset: number): string {
  return text.slice(ts.getLeadingCommentRanges(text, offset)?.at(-1)?.end ?? offset);
}

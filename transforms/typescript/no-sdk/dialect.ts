import type { Edit } from "../../../src/core/edits.ts";
import type { MigrationOptions } from "../../../src/core/plan.ts";
import { Refused } from "../../../src/core/refusal.ts";
import type { Snapshot } from "../../../src/core/snapshot.ts";
import { ancestorsOf, child, childrenAs, type Node, nodesIn, textOf } from "../../../src/no-sdk/code/tree.ts";
import type { Host } from "../../../src/no-sdk/language.ts";
import { readManifest } from "../../../src/typescript/manifest/package-json.ts";
import { newHelpers, publishHelper } from "../manifest/shipping.ts";
import { isTypeScriptPath, parseSource } from "../../../src/typescript/program/parse.ts";
import type { ts } from "../../../src/typescript/program/ts.ts";
import { helperPaths, relativeSpecifier, withHelperFile } from "../../../src/typescript/writer/helper-file.ts";
import { addImports } from "../../../src/typescript/writer/imports.ts";
import { moduleLoadedBy, moduleSystemOf, packageRootOf } from "../../../src/typescript/writer/module-system.ts";
import { styleOf } from "../../../src/typescript/writer/style.ts";
import { withCaching } from "../../no-sdk/caching.ts";
import type { Dialect, HelperUse } from "../../no-sdk/dialect.ts";

/** What the new code and the helpers use of the language and its hosts. */
const AMBIENT = new Set(
  "Array JSON Object String Response TextDecoder Uint8Array atob process require exports Awaited NonNullable Record ReturnType".split(
    " ",
  ),
);

export const TYPESCRIPT: Dialect = {
  isIndented: false,
  nothing: "undefined",
  not: "!",
  and: "&&",
  or: "||",
  equals: "===",
  elseIf: "else if",
  spread: "...",
  comment: "//",
  isAmbient: (name) => AMBIENT.has(name),
  name: (camel) => camel,
  declare: (name, value) => `const ${name} = ${value};`,
  conditional: (test, whenTrue, whenFalse) => `${test} ? ${whenTrue} : ${whenFalse}`,
  condition: (test) => `(${test})`,
  ifStatement: (test, lines) =>
    lines.length === 1 && `${test}${lines[0]}`.length < 70
      ? `if (${test}) ${lines[0]}`
      : `if (${test}) {\n${lines.map((line) => `\t${line}\n`).join("")}}`,
  object: (entries) => (entries.length === 0 ? "{}" : `{ ${entries.join(", ")} }`),
  entry: (key, value) => (key === value ? key : `${key}: ${value}`),
  optionalParameter: (name, { file }) => (isTypeScriptPath(file) ? `${name}?: unknown` : name),
  castToString: ({ file }) => (isTypeScriptPath(file) ? " as string" : ""),
  typedLike,
  reject: (host, rejection, _helper, returnsValues) =>
    answer(host, `${rejection}.status`, `${rejection}.headers`, `${rejection}.body`, returnsValues),
  notAllowed: (host, quote) => answer(host, "405", `{ Allow: ${quote}POST${quote} }`, undefined, false),
  printJson: (value) => ({ line: `process.stdout.write(\`\${JSON.stringify(${value})}\\n\`);` }),
  finish,
};

function answer(
  { kind, response }: Host,
  status: string,
  headers: string,
  body: string | undefined,
  returnsValues: boolean,
): string[] {
  const leaving = (sent: string): string[] => (returnsValues ? [`return ${sent};`] : [`${sent};`, "return;"]);
  switch (kind) {
    case "fetch":
      return [`return new Response(${body ?? "null"}, { status: ${status}, headers: ${headers} });`];
    case "lambda":
      return [`return { statusCode: ${status}, headers: ${headers}, body: ${body ?? "``"} };`];
    case "fastify":
      return [`return ${response}.code(${status}).headers(${headers}).send(${body ?? ""});`];
    case "koa":
      return [
        `${response}.status = ${status};`,
        `${response}.set(${headers});`,
        ...(body ? [`${response}.body = ${body};`] : []),
        "return;",
      ];
    default:
      return body
        ? [`${response}.writeHead(${status}, ${headers}).end(${body});`, "return;"]
        : leaving(`${response}.writeHead(${status}, ${headers}).end()`);
  }
}

/** Without the cast, the variable would have the union of both types, and only the fields that they share. */
function typedLike(record: string, store: Node, lookup: Node, canName: (name: Node) => boolean): string {
  if (!isTypeScriptPath(lookup.file) || record.startsWith("new ")) return record;
  const declared = child(
    ancestorsOf(store).find(({ kind }) => kind === "assign" || kind === "field"),
    "type",
  );
  const type =
    childrenAs(store, "type").at(-1) ?? (declared?.children.length === 3 ? declared.children.at(-1) : undefined);
  const isInScope =
    type && !textOf(type).includes("\n") && nodesIn(type).every((name) => !name.variable || canName(name));
  if (isInScope) return `(${record} as ${textOf(type)})`;
  const callee = child(
    nodesIn(lookup).find(({ kind }) => kind === "call"),
    "callee",
  );
  return callee && /^[\w$.]+$/.test(textOf(callee))
    ? `(${record} as NonNullable<Awaited<ReturnType<typeof ${textOf(callee)}>>>)`
    : record;
}

function parse(file: string, text: string): ts.SourceFile {
  const parsed = parseSource(file, text);
  if ("tree" in parsed) return parsed.tree;
  const { offset, cause } = parsed.failure;
  throw new Refused("failed-check", { file, start: offset, end: offset }, `After the rewrite ${cause}.`);
}

function finish(
  edited: Snapshot,
  changed: readonly string[],
  uses: readonly HelperUse[],
  options: MigrationOptions,
): Snapshot {
  const trees = changed.map((file) => parse(file, edited.read(file) ?? ""));
  const users = trees.filter(({ fileName }) => uses.some(({ file }) => file === fileName));
  let snapshot = edited;
  for (const [source, helper] of helperPaths(users, edited, parse)) {
    const own = [
      ...new Map(uses.filter(({ file }) => file === source.fileName).map((use) => [use.name, use])).values(),
    ];
    const module = relativeSpecifier(source, helper, snapshot);
    const wanted = own
      .map(({ name, local }) => ({ module, name, local, isType: false }))
      .toSorted((a, b) => a.name.localeCompare(b.name));
    const imports = addImports({ source, system: moduleSystemOf(source, snapshot), style: styleOf(source) }, wanted);
    const isFirst = !source.statements.some((statement) => moduleLoadedBy(statement) !== undefined);
    const setApart = (edit: Edit): Edit =>
      isFirst && edit.text.endsWith("\n") && !edit.text.endsWith("\n\n") && source.text[edit.end] !== "\n"
        ? { ...edit, text: `${edit.text}\n` }
        : edit;
    snapshot = snapshot.edited(imports.map(setApart));
    snapshot = withCaching(
      withHelperFile(
        snapshot,
        helper,
        source,
        own.map(({ name }) => name),
        parse,
      ),
      helper,
      options,
    );
  }
  for (const helper of newHelpers(edited, snapshot)) {
    const manifest = readManifest(snapshot, packageRootOf(helper, snapshot));
    if (manifest) snapshot = snapshot.edited(publishHelper(manifest, helper, snapshot));
  }
  return snapshot;
}

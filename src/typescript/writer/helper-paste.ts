import { applyEdits } from "../../core/edits.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { parseSource } from "../program/parse.ts";
import { moduleResolver } from "../program/resolve-module.ts";
import { scopesOf } from "../program/scopes.ts";
import { descendants } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { CodeWriter } from "./code-writer.ts";
import { isHelperFile, textOf } from "./helper-file.ts";
import { partsWithNeeds } from "./helper-parts.ts";
import { moduleLoadedBy, moduleSystemOf } from "./module-system.ts";

type Changes = ReturnType<Snapshot["changes"]>;

/** Functions without state, whose effect a later scan sees from their code. It knows the others only by their file. */
const PASTED = /^(Serving|connectEitherEra|connectStandingBy|keepingCallbacks|introductionOf)$/;

/** For a runner that cannot create a file: the changes with a new helper's functions in the files that call them. */
export function changesWithHelperPasted(result: Snapshot): Changes {
  const changes = result.changes();
  const helpers = changes.filter(({ file, before }) => before === undefined && isHelperFile(file));
  if (helpers.length === 0) return changes;
  const resolve = moduleResolver(result);
  const writer = new CodeWriter(result);
  for (const { file } of changes.filter((change) => /\.[cm]?[jt]sx?$/.test(change.file) && !helpers.includes(change))) {
    const parsed = parseSource(file, result.read(file) ?? "");
    const statements = "tree" in parsed ? parsed.tree.statements : [];
    const loads = statements.filter((one) => isHelperFile(resolve(moduleLoadedBy(one) ?? "", file) ?? ""));
    if (!loads.every((statement) => paste(writer, result, statement))) return changes;
  }
  return writer
    .finish()
    .changes()
    .filter(({ file }) => !helpers.some((helper) => helper.file === file));
}

/** Puts what a statement imports from the helper file at the end of its own, if it may stand there. */
function paste(writer: CodeWriter, snapshot: Snapshot, statement: ts.Statement): boolean {
  const source = statement.getSourceFile();
  const system = moduleSystemOf(source, snapshot);
  const isName = (node: ts.Node): node is ts.ImportSpecifier | ts.BindingElement =>
    ts.isImportSpecifier(node) || ts.isBindingElement(node);
  const locals = new Map(
    descendants(statement, isName).map(({ name, propertyName }) => [(propertyName ?? name).getText(), name.getText()]),
  );
  const { parts, imports } = partsWithNeeds([...locals.keys()], {
    present: new Set(),
    withTypes: system === "typescript",
  });
  if (!parts.every(({ name }) => PASTED.test(name))) return false;

  for (const { name } of parts) if (!locals.has(name)) locals.set(name, writer.freshName(source, name));
  for (const { module, name, local, isType } of imports)
    locals.set(
      local,
      isType ? writer.importType(source, module, name) : writer.importName(source, module, name, local),
    );
  const text = parts.map((part) => textOf(part, system, false)).join("\n\n");
  writer.removeStatement(statement);
  const gap = source.text.endsWith("\n") ? "\n" : "\n\n";
  writer.insertAt(source, source.text.length, `${gap}${renamed(text, locals)}\n`);
  return true;
}

function renamed(text: string, names: ReadonlyMap<string, string>): string {
  const parsed = parseSource("parts.ts", text);
  if ("failure" in parsed) throw new Error(`A helper part cannot be read: ${parsed.failure.cause}`);
  const { bindings, unresolved } = scopesOf(parsed.tree);
  const declared = bindings.filter(({ scope }) => scope === parsed.tree);
  const uses = [...unresolved, ...declared.flatMap(({ declaration, references }) => [declaration.name, ...references])];
  return applyEdits(
    text,
    uses.flatMap((use) => {
      const name = use && names.get(use.getText());
      return name ? { file: "parts.ts", start: use.getStart(), end: use.end, text: name } : [];
    }),
  );
}

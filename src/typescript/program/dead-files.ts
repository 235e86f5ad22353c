import type { Snapshot } from "../../core/snapshot.ts";
import type { Program } from "./program.ts";
import { moduleResolver } from "./resolve-module.ts";
import { descendants } from "./syntax.ts";
import { ts } from "./ts.ts";

/** Whether some code may get at a file's exports without naming them. A path that is computed could lead to any file. */
export function mayBeLoadedWhole(snapshot: Snapshot, program: Program, file: string): boolean {
  const resolveModule = moduleResolver(snapshot);
  const loadsComputedPath = program.calls.some(
    ({ expression, arguments: [path] }) =>
      /^import\b|require$/i.test(expression.getText()) &&
      !(path && ts.isStringLiteralLike(path) && !/\*/.test(path.text)),
  );
  return (
    loadsComputedPath ||
    program.trees.some((tree) =>
      descendants(tree, ts.isStringLiteralLike).some(
        ({ text, parent }) => !importsByName(parent) && resolveModule(text, tree.fileName) === file,
      ),
    )
  );
}

function importsByName(node: ts.Node): boolean {
  const clause = ts.isImportDeclaration(node) ? node.importClause : undefined;
  return !!clause && !clause.name && !!clause.namedBindings && ts.isNamedImports(clause.namedBindings);
}

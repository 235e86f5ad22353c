import { loadedSpecifier } from "../program/flow/modules.ts";
import type { Program } from "../program/program.ts";
import { descendants, methodCall, perNode } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";

const MOCKING =
  /^(mock|doMock|unmock|doUnmock|unstable_mockModule|importActual|importMock|requireActual|requireMock|module)$/;

/** The specifier of every import, re-export, `require`, import type and module mock. */
export const loadsIn = perNode((source: ts.SourceFile) =>
  descendants(source, ts.isStringLiteralLike).filter(namesModule),
);

export function loadsOf(program: Program, test: (module: string) => boolean): ts.StringLiteralLike[] {
  return program.trees.flatMap(loadsIn).filter(({ text }) => test(text));
}

function namesModule(specifier: ts.StringLiteralLike): boolean {
  const { parent } = specifier;
  if (ts.isImportDeclaration(parent) || ts.isExportDeclaration(parent)) return true;
  if (ts.isExternalModuleReference(parent)) return true;
  // In a script, `declare module` stands in for a module's types, and loads nothing.
  if (ts.isModuleDeclaration(parent)) return ts.isExternalModule(parent.getSourceFile());
  if (ts.isLiteralTypeNode(parent)) return ts.isImportTypeNode(parent.parent) && parent.parent.argument === parent;
  return loadedSpecifier(parent) === specifier || mockOf(specifier) !== undefined;
}

/** The call of a test runner, such as `vi.mock("x", factory)`, whose first argument a specifier is. */
export function mockOf(specifier: ts.StringLiteralLike): ts.CallExpression | undefined {
  // Vitest also takes `vi.mock(import("x"))`.
  const argument = loadedSpecifier(specifier.parent) ? specifier.parent : specifier;
  const call = argument.parent;
  if (!ts.isCallExpression(call) || call.arguments[0] !== argument) return undefined;
  const { receiver, name = "" } = methodCall(call) ?? {};
  return receiver && MOCKING.test(name) && /^(vi|vitest|jest|(t\.)?mock)$/.test(receiver.getText()) ? call : undefined;
}

/** "a" for "a/b", and "@a/b" for "@a/b/c". */
export function packageOf(module: string): string {
  return module.split("/", module.startsWith("@") ? 2 : 1).join("/");
}

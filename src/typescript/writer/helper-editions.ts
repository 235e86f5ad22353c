import { digestOfCode, HELPER_EDITION, type HelperFault, stampOf } from "../../core/helper-stamp.ts";
import { hasModifier, isAssignment, memberName } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { FIRST_DIGESTS, FIRST_HEADER } from "./first-edition.ts";
import { declaredName, findHelperPart } from "./helper-parts.ts";
import { lineStart } from "./layout.ts";
import { moduleLoadedBy } from "./module-system.ts";

export const HELPER_FAULTS: readonly HelperFault[] = [
  {
    parts: ["copyOf"],
    mendedIn: 2,
    problem: "Copies of a template silently lack a patch of the server, and whatever a newer SDK has renamed.",
  },
  {
    parts: ["useForModern", "useStateHandles"],
    mendedIn: 2,
    problem: "This needs the SDK's experimental `Server.use`, which any minor release may change.",
  },
];

/** What the SDK may change in a minor release, by the part that needs it. Each such part checks for it. */
export const UNSTABLE_NEEDS: ReadonlyMap<string, string> = new Map([
  ["useFor", "the experimental `Server.use`"],
  ["useForModern", "the experimental `Server.use`"],
  ["copyOf", "the experimental `Server.use`"],
  ["introductionOf", "the private `Server._serverInfo`"],
]);

/** Undefined for a file that is not ours. */
export function editionOf(text: string): number | undefined {
  return stampOf(text)?.edition ?? (text.includes(FIRST_HEADER) ? 1 : undefined);
}

/** What stands before this offset, such as a licence, is the project's. */
export function startOfHelper(text: string): number {
  return stampOf(text) ? lineStart(text, text.search(/mcp-migrate helper \d/)) : text.indexOf(FIRST_HEADER);
}

export function exportsOf({ statements }: ts.SourceFile): string[] {
  return statements.flatMap((statement) => {
    if (hasModifier(statement, ts.SyntaxKind.ExportKeyword)) return declaredName(statement) ?? [];
    const list = ts.isExportDeclaration(statement) ? statement.exportClause : undefined;
    if (list && ts.isNamedExports(list)) return list.elements.map(({ name }) => name.text);
    return commonJsExportOf(statement) ?? [];
  });
}

function commonJsExportOf(statement: ts.Statement): string | undefined {
  const assignment = ts.isExpressionStatement(statement) && isAssignment(statement.expression) && statement.expression;
  const name = assignment ? memberName(assignment.left) : undefined;
  return assignment && assignment.getText() === `exports.${name} = ${name}` ? name : undefined;
}

/** Whether writing a helper file anew would lose nothing: nobody has edited it, and it is not from a later release. */
export function isRenewable(helper: ts.SourceFile): boolean {
  const { text, statements, endOfFileToken } = helper;
  const stamp = stampOf(text);
  if (stamp) return !stamp.isEdited && stamp.edition <= HELPER_EDITION && exportsOf(helper).every(findHelperPart);
  const start = text.indexOf(FIRST_HEADER) + FIRST_HEADER.length;
  const isOurs = (statement: ts.Statement): boolean => {
    const whole = text.slice(Math.max(statement.pos, start), statement.end);
    const module = moduleLoadedBy(statement);
    if (module !== undefined || commonJsExportOf(statement)) {
      if (whole.trim() !== statement.getText()) return false;
      if (module === undefined) return true;
    }
    return FIRST_DIGESTS.includes(digestOfCode(module ?? whole.replaceAll(/^export /gm, "")).slice(0, 8));
  };
  return statements.every(isOurs) && endOfFileToken.getFullText().trim() === "";
}

import { SERVER_PACKAGE } from "../../../src/spec/npm-sdks.ts";
import { type Entry } from "../../../src/typescript/model/entries.ts";
import { mayHoldOption, optionOf } from "../../../src/typescript/model/options.ts";
import { bindingOf, writesOf } from "../../../src/typescript/program/scopes.ts";
import {
  contains,
  descendants,
  enclosingStatement,
  fileOf,
  isAssignment,
  memberName,
  outermost,
  unwrap,
} from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import { laterWrite } from "../../../src/typescript/proofs/later-writes.ts";
import { type Code, code } from "../../../src/typescript/writer/code.ts";
import { isInList, startsLine } from "../../../src/typescript/writer/layout.ts";
import { sdkConstructorCall } from "../handlers/install-adapters.ts";
import type { StepContext } from "../step.ts";
import { meansTheSameAt } from "./factory.ts";

/** Makes the edits that a value needs to be named at a place, and gives that name. */
type Naming = (place: ts.Node) => Code;

/**
 * The stand-in that answers discovery needs the server's name and instructions, which the SDK does not give back. So
 * they are named where the server is constructed. Undefined if some place could not see those names.
 */
export function introducing(
  context: StepContext,
  { servers: [site, ...others] }: Entry,
  places: readonly ts.Node[],
): ((place: ts.Node) => Code[]) | undefined {
  const { program } = context;
  const [info, options] = site && others.length === 0 ? argumentsOfSdk(context, site) : [];
  if (!info || [info, options].some((argument) => argument && ts.isSpreadElement(argument))) return undefined;
  const values = new Map([["serverInfo", info]]);
  const instructions = optionOf(program, options, "instructions");
  if (instructions && ts.isExpression(instructions)) values.set("instructions", instructions);
  if (options && !isKnownOption(context, options, instructions)) return undefined;

  const namings = [...values].map(([key, value]) => [key, namingOf(context, key, value, places)] as const);
  if (namings.some(([, naming]) => !naming)) return undefined;
  return (place) =>
    namings.map(([key, naming]) => {
      const name = naming?.(place) ?? "";
      return name === key ? key : code`${key}: ${name}`;
    });
}

/** A subclass with no constructor of its own passes its arguments on. */
function argumentsOfSdk(context: StepContext, site: ts.Node): readonly ts.Expression[] {
  const passesOn = ts.isNewExpression(site) && context.program.calleesOf(site).length === 0;
  return (passesOn ? site : sdkConstructorCall(context, site))?.arguments ?? [];
}

/** Whether the instructions are certainly that expression, or certainly absent. */
function isKnownOption({ program }: StepContext, options: ts.Expression, value: ts.Node | undefined): boolean {
  if (!value) return !mayHoldOption(program, options, /^instructions$/) && !laterWrite(program, [options]);
  const literal = unwrap(options);
  return (
    ts.isExpression(value) &&
    ts.isObjectLiteralExpression(literal) &&
    value.parent.parent === literal &&
    !literal.properties.some((member) => ts.isSpreadAssignment(member) && member.pos > value.pos)
  );
}

function namingOf(
  context: StepContext,
  key: string,
  value: ts.Expression,
  places: readonly ts.Node[],
): Naming | undefined {
  const { program, writer } = context;
  const isFixed = isMadeOfConstants(value) && !laterWrite(program, [value]);
  const isHere = places.every((place) => fileOf(place) === fileOf(value));
  if (isFixed && isHere && /^[\w$.]+$/.test(value.getText()) && places.every((place) => meansTheSameAt(value, place)))
    return () => value.getText();
  const declaration = bindingOf(value)?.declaration;
  const isExported = declaration && ts.getCombinedModifierFlags(declaration) & ts.ModifierFlags.Export;
  if (isFixed && isExported && places.every((place) => importsFrom(context, place, value)))
    return (place) => writer.importFromFile(place, fileOf(value), value.getText());

  const declaring = declaration?.parent.parent;
  const isAtTop = declaring && ts.isVariableStatement(declaring) && ts.isSourceFile(declaring.parent);
  if (isFixed && isAtTop && !isExported && places.every((place) => importsFrom(context, place, value)))
    return exporting(context, declaring, value.getText());

  const own = enclosingStatement(value);
  const top = ts.findAncestor(value, (node): node is ts.Statement => ts.isSourceFile(node.parent));
  const isNear = own && startsWith(own, value) && places.every((place) => contains(own.parent, place));
  const canRise = top && isFixed && meansTheSameAt(value, top) && isDeclaredBefore(value, top);
  const statement = isNear ? own : canRise ? top : undefined;
  if (!statement || !places.every((place) => fileOf(place) === fileOf(value) || importsFrom(context, place, value)))
    return undefined;

  let name: string | undefined;
  return (place) => {
    if (name === undefined) {
      name = writer.freshName(value, key, `mcp${key.replace(/^./, (first) => first.toUpperCase())}`);
      const constant = code`${isHere ? "" : "export "}const ${name}${typeOf(context, value)} = ${value};`;
      // A remark such as "Create the server" is about both statements.
      if (isNear && hasOnlyRemarks(statement)) writer.insertAt(statement, statement.getStart(), [constant, "\n"]);
      else writer.insertBefore(statement, [constant, isNear ? "" : "\n"]);
      const isNamedSo = ts.isPropertyAssignment(value.parent) && value.parent.name.getText() === name;
      writer.replace(isNamedSo ? value.parent : value, name);
    }
    return fileOf(place) === fileOf(value) ? name : writer.importFromFile(place, fileOf(value), name);
  };
}

/** Away from the constructor, an icon's `theme: "dark"` would be taken for any string. */
function typeOf({ writer }: StepContext, value: ts.Expression): Code {
  const hasIcons = ts.isObjectLiteralExpression(value) && value.properties.some((one) => memberName(one) === "icons");
  return hasIcons ? writer.typed(value, () => `: ${writer.importType(value, SERVER_PACKAGE, "Implementation")}`) : "";
}

function exporting({ writer }: StepContext, statement: ts.Statement, name: string): Naming {
  let isDone = false;
  return (place) => {
    if (!isDone) writer.wrap(statement, "export ");
    isDone = true;
    return writer.importFromFile(place, fileOf(statement), name);
  };
}

/** No documentation, and no directive to a tool, which must stay next to their statement. */
function hasOnlyRemarks(statement: ts.Statement): boolean {
  const { text } = statement.getSourceFile();
  const above = text.slice(statement.pos, statement.getStart());
  return startsLine(text, statement.getStart()) && !/\/\*|@|-(ignore|disable)|\bignore\b/.test(above);
}

/** Literals, and what is read from variables that are never assigned again. */
function isMadeOfConstants(value: ts.Node): boolean {
  const acts = (node: ts.Node): node is ts.Node =>
    ts.isCallLikeExpression(node) || ts.isAwaitExpression(node) || node.kind === ts.SyntaxKind.ThisKeyword;
  const isVariable = (name: ts.Identifier): boolean => {
    const binding = bindingOf(name);
    return binding ? writesOf(binding).length > 0 : name.text === "process";
  };
  return descendants(value, acts).length === 0 && !descendants(value, ts.isIdentifier).some(isVariable);
}

function isDeclaredBefore(value: ts.Node, statement: ts.Node): boolean {
  return descendants(value, ts.isIdentifier).every((name) => (bindingOf(name)?.declaration.end ?? 0) <= statement.pos);
}

/** `const server = new McpServer(value)` or `x.server = ...`, in which nothing else runs first. */
function startsWith(statement: ts.Statement, value: ts.Node): boolean {
  const construction = ts.findAncestor(value.parent, ts.isNewExpression);
  const holder = construction && outermost(construction).parent;
  if (!holder || !isInList(statement)) return false;
  if (isAssignment(holder)) return holder.parent === statement;
  return ts.isVariableStatement(statement) && statement.declarationList.declarations[0] === holder;
}

/** Whether a place's file loads the value's already, so that one more name from there changes no order. */
function importsFrom({ program }: StepContext, place: ts.Node, value: ts.Node): boolean {
  const source = value.getSourceFile();
  const specifiers = place
    .getSourceFile()
    .statements.filter(ts.isImportDeclaration)
    .flatMap((statement) => descendants(statement, ts.isImportSpecifier))
    .filter((specifier) => !ts.isTypeOnlyImportDeclaration(specifier));
  return (
    ts.isExternalModule(source) &&
    specifiers.some(({ name }) => program.definitionOf(name)?.declaration.getSourceFile() === source)
  );
}

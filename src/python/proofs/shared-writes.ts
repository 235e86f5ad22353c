import { WRITING_METHODS } from "../../spec/effects/data.ts";
import type { Node } from "../program/node.ts";
import type { Program } from "../program/program.ts";
import { isTarget } from "../program/scopes.ts";
import { callOf, functionOf, nameOf, ownNodes } from "../program/syntax.ts";

/** A change to a variable, a field or a container that outlasts the code which makes it. */
export interface SharedWrite {
  readonly at: Node;
  /** Where the variable or field is defined. Two writes to the same one have these in common. */
  readonly definitions: readonly Node[];
  /** The test around it that looks at the same thing, as in `if pool is None: pool = connect()`. */
  readonly onFirstUse: Node | undefined;
}

/** The writes of some functions, without those to their own variables and to an object under construction. */
export function sharedWrites(program: Program, functions: ReadonlySet<Node>): SharedWrite[] {
  return [...functions].flatMap((fn) =>
    ownNodes(fn, "identifier", "attribute", "subscript").flatMap((node): SharedWrite | [] => {
      const holder = changedBy(program, node);
      if (!holder || (holder.type === "attribute" && nameOf(fn) === "__init__")) return [];
      const definitions = definitionsBehind(program, holder).filter(
        (name) => name.type !== "identifier" || !functions.has(program.bindingOf(name)?.scope ?? name),
      );
      if (definitions.length === 0) return [];
      return { at: callOf(node) ?? node, definitions, onFirstUse: testOf(program, node, definitions) };
    }),
  );
}

function changedBy(program: Program, node: Node): Node | undefined {
  const [container] = node.children;
  if (isTarget(node) || node.parent?.type === "delete_statement") return node.type === "subscript" ? container : node;
  const writes = node.type === "attribute" && callOf(node) && WRITING_METHODS.has(nameOf(node) ?? "");
  const isData = (): boolean =>
    program.literalsOf(container).some(({ type }) => type !== "none") ||
    program.is(container, /^(builtins|collections)\./);
  return writes && isData() ? container : undefined;
}

/** Of `table[key]`, and of a local name for it, those of the table. */
function definitionsBehind(program: Program, holder: Node): Node[] {
  const source = isTarget(holder) ? holder : program.resolve(holder);
  const table = source.type === "subscript" ? source.field("value") : undefined;
  if (table && !table.contains(holder)) return program.definitionsOf(table);
  return [...program.definitionsOf(holder), ...(source === holder ? [] : program.definitionsOf(source))];
}

function testOf(program: Program, node: Node, definitions: readonly Node[]): Node | undefined {
  const readsSame = (test: Node): boolean =>
    test
      .descendants("identifier", "attribute")
      .some((name) => program.definitionsOf(name).some((found) => definitions.includes(found)));
  const isLack = (test: Node): boolean => /^not\b|\bis None\b|\bnot in\b/.test(test.text);
  return ownNodes(functionOf(node) ?? node, "if_statement")
    .filter((branch) => branch.field("consequence")?.contains(node))
    .flatMap((branch) => branch.fields("condition"))
    .find((test) => isLack(test) && readsSame(test));
}

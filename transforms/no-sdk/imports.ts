import { isTopLevel, type Node } from "../../src/no-sdk/code/tree.ts";
import type { Rewrite } from "./rewrite.ts";

/** Makes a top-level name of another file usable at a place, if that file already imports from the other. */
export function importBeside(rewrite: Rewrite, name: Node, at: Node): boolean {
  const { editor, dialect, server, declared } = rewrite;
  const { variable, source } = name;
  const declaration = variable?.definitions[0]?.parent;
  if (rewrite.isVisible(name, at)) return true;
  if (!variable || !declaration || !isTopLevel(variable, source) || declaration.kind === "specifier") return false;
  const isExported =
    dialect.isIndented || declaration.operator === "export" || declaration.parent?.operator === "export";
  const sibling = at.source.nodes.findLast((node) => {
    const isNamed =
      node.kind === "specifier" && node.name !== "*" && node.name !== "default" && node.parent?.operator === undefined;
    return (
      isNamed &&
      server.flow.modules.loadedBy(node)?.file === name.file &&
      !/^import type\b/.test(node.source.text.slice(node.parent?.start))
    );
  });
  if (!isExported || !sibling || at.source.variables.some((other) => other.name === variable.name)) return false;
  const isType =
    name.role === "type" ||
    name.parent?.role === "type" ||
    (name.role === "part" && !dialect.isIndented && declaration.kind === "class");
  const key = `${at.file} ${variable.name}`;
  if (!declared.has(key)) editor.insertItem(sibling, `${isType && !dialect.isIndented ? "type " : ""}${variable.name}`);
  declared.add(key);
  return true;
}

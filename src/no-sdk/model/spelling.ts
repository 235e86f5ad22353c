import { calledName, child, type Node, positionalArguments, receiverOf, textOf } from "../code/tree.ts";
import type { Dispatch } from "./dispatch.ts";

/** What a test of a part of the method's name comes to: `method.endswith("/list")`, `/^tools/.test(method)`. */
export function truthOfSpelling(
  test: Node,
  method: string,
  { flow, isOnlyMethod: isMethod }: Dispatch,
): boolean | undefined {
  const { modules } = flow;
  const textsOf = (node: Node | undefined): string[] | undefined => {
    const texts = node && (modules.itemsOf(node) ?? [node]).map((item) => modules.constantOf(item));
    return texts?.every((text) => typeof text === "string") ? texts : undefined;
  };
  if (test.kind === "compare" && test.operator?.endsWith("in") && isMethod(child(test, "right"))) {
    const [part] = textsOf(child(test, "left")) ?? [];
    return part === undefined ? undefined : method.includes(part) === (test.operator === "in");
  }
  if (test.kind !== "call") return undefined;
  const [name, receiver, [first, second]] = [
    calledName(test).toLowerCase(),
    receiverOf(test),
    positionalArguments(test),
  ];
  if (isMethod(receiver) && !second) {
    if (name === "startswith") return textsOf(first)?.some((text) => method.startsWith(text));
    if (name === "endswith") return textsOf(first)?.some((text) => method.endsWith(text));
    if (name === "includes") return textsOf(first)?.some((text) => method.includes(text));
  }
  const literal = name === "test" && receiver && isMethod(first) ? textOf(modules.definitionOf(receiver)) : "";
  // Only the plainest patterns, which mean the same in both languages and cannot take long.
  const pattern =
    /^\/(.*)\/$/.exec(literal)?.[1] ?? (isMethod(second) ? patternOf(name, textsOf(first)?.[0]) : undefined);
  const isPlain = pattern !== undefined && /^(?:[\w^$|/]|\\\/|\((?:[\w|/]|\\\/)*\))*$/.test(pattern);
  return isPlain ? new RegExp(pattern).test(method) : undefined;
}

/** The pattern of Python's `re.match(text, method)` and its like. */
function patternOf(name: string, text: string | undefined): string | undefined {
  if (text === undefined || name === "search") return text;
  return name === "match" ? `^(${text})` : name === "fullmatch" ? `^(${text})$` : undefined;
}

import type { Snapshot } from "../../core/snapshot.ts";
import type { Module } from "../program/module.ts";
import type { Node } from "../program/node.ts";
import { assignedTo, nameOf, stringOf } from "../program/syntax.ts";
import { listAdder, type Manifest, readEntry } from "./requirement.ts";

/** A module that merely has the name `setup.py`, such as one that sets up a login, makes no project of its folder. */
export function isMereModule(snapshot: Pick<Snapshot, "read">, file: string): boolean {
  const text = /(^|\/)setup\.py$/.test(file) ? snapshot.read(file) : undefined;
  return text !== undefined && !/setuptools|distutils|skbuild|install_requires|^setup\(/m.test(text);
}

/** What the keywords of `setup(...)` say, directly or through variables. The file is never run. */
export function readSetupPy(module: Module): Manifest {
  const { file, text } = module;

  function stringsIn(node: Node | undefined, seen = new Set<Node>()): Node[] {
    if (!node || seen.has(node)) return [];
    seen.add(node);
    if (node.type === "string") return node.role === "key" ? [] : [node];
    if (node.type === "call") return [];
    const assigned = module.scopes.bindings.get(node)?.definitions.map(assignedTo) ?? [];
    return [...node.children, ...assigned].flatMap((part) => stringsIn(part, seen));
  }
  const given = (keyword: string): Node[] =>
    module
      .nodes("keyword_argument")
      .flatMap((node) => (nameOf(node) === keyword ? stringsIn(node.field("value")) : []));

  const requirements = ["install_requires", "extras_require", "tests_require"].flatMap((keyword) =>
    given(keyword).flatMap((string) => {
      const span = {
        file,
        start: string.children[0]?.end ?? string.start,
        end: string.children.at(-1)?.start ?? string.end,
      };
      const add = string.parent?.type === "list" ? listAdder(text, string) : undefined;
      const extra = keyword === "extras_require" ? stringOf(string.ancestor("pair")?.field("key")) : undefined;
      const entries = readEntry(text, span, { isOptional: keyword !== "install_requires", add });
      return entries.map((entry) => ({ ...entry, extra }));
    }),
  );
  const [python] = given("python_requires");
  return {
    file,
    name: stringOf(given("name")[0]),
    requirements,
    python: python && { ...python.span, specifier: stringOf(python) ?? "" },
  };
}

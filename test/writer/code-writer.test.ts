import { describe, expect, test } from "vitest";
import { OverlappingEdits } from "../../src/core/edits.ts";
import { Snapshot } from "../../src/core/snapshot.ts";
import { parseSource } from "../../src/typescript/program/parse.ts";
import { scopesOf } from "../../src/typescript/program/scopes.ts";
import { descendants } from "../../src/typescript/program/syntax.ts";
import { ts } from "../../src/typescript/program/ts.ts";
import { code, literal } from "../../src/typescript/writer/code.ts";
import { CodeWriter } from "../../src/typescript/writer/code-writer.ts";
import { helperParts } from "../../src/typescript/writer/helper-parts.ts";
import { withComments } from "../../src/typescript/writer/layout.ts";

/** `find` gives the outermost node whose text starts with a prefix; `exact` the innermost with just that text. */
function rewrite(snapshot, path, edit) {
  const { tree } = parseSource(path, snapshot.read(path));
  const nodes = descendants(tree, (node) => node !== tree);
  const find = (prefix) => nodes.find((node) => node.getText().startsWith(prefix));
  const exact = (text) => nodes.findLast((node) => node.getText() === text);
  const writer = new CodeWriter(snapshot);
  edit(writer, { tree, find, exact });
  return writer.finish();
}

const edited = (text, edit, path = "a.ts") => rewrite(Snapshot.of({ [path]: text }), path, edit).read(path);

describe("edits", () => {
  test("an outer edit gets the inner ones, whichever comes first", () => {
    const result = edited("run(a, b);\n", (writer, { exact }) => {
      writer.replace(exact("a"), "first");
      writer.replace(exact("run(a, b)"), code`go(${exact("b")}, ${exact("a")})`);
      writer.wrap(exact("b"), "[", "]");
      writer.replace(exact("b"), "second");
    });
    expect(result).toBe("go([second], first);\n");
  });

  test("imports that take the place of all the old ones keep the blank line below them", () => {
    const result = edited('import { a } from "a";\n\na();\n', (writer, { exact, tree }) => {
      writer.replace(exact("a"), writer.importName(tree, "b", "b"));
    });
    expect(result).toBe('import { b } from "b";\n\nb();\n');
  });

  test("moved code is indented, but not inside a template or a continued string", () => {
    const text = "// why\nuse(`a\nb`, 'c\\\nd', {\n\tkey: old,\n});\nafter();\n";
    const result = edited(text, (writer, { find, exact }) => {
      writer.replace(exact("old"), "{\n  fresh: 1,\n}");
      writer.removeStatement(find("use("));
      writer.insertAfter(find("after"), code`\nfunction build() {\n  ${withComments(find("use("))}\n}\nbuild();`);
    });
    expect(result).toBe(
      "after();\n\nfunction build() {\n\t// why\n\tuse(`a\nb`, 'c\\\nd', {\n\t\tkey: {\n\t\t\tfresh: 1,\n\t\t},\n\t});\n}\nbuild();\n",
    );
  });

  test("a run of statements that is written again loses its first and last if they are removed", () => {
    const result = edited("if (a) {\n  one();\n  two();\n  three();\n}\n", (writer, { find }) => {
      writer.replace(find("if"), withComments(find("one"), find("three")));
      writer.removeStatement(find("one"));
      writer.removeStatement(find("three"));
    });
    expect(result).toBe("two();\n");
  });

  test("a node that is replaced and written elsewhere moves", () => {
    const result = edited("use(new A());\n", (writer, { find, exact }) => {
      writer.replace(exact("new A()"), "make()");
      writer.insertBefore(find("use"), code`const make = () => ${exact("new A()")};`);
    });
    expect(result).toBe("const make = () => new A();\nuse(make());\n");
  });

  test("new code takes the file's style, and the user's text keeps its own", () => {
    const result = edited(`if (a) {\n    log('x', 'y', "mine")\n}\n`, (writer, { find, exact }) => {
      writer.insertBefore(find("log("), code`if (b) {\n  say("new", ${literal("it's")}, ${exact('"mine"')});\n}`);
    });
    expect(result).toBe(
      `if (a) {\n    if (b) {\n        say('new', "it's", "mine")\n    }\n    log('x', 'y', "mine")\n}\n`,
    );
  });

  test("a bare branch gains braces, and loses its else", () => {
    const result = edited("if (a) one();\nelse two();\n", (writer, { find }) => {
      writer.insertBefore(find("one"), "zero();");
      writer.removeStatement(find("two"));
    });
    expect(result).toBe("if (a) {\n  zero();\n  one();\n}\n");
  });

  test("a removed statement takes its comments and one blank line, and leaves a licence", () => {
    const text = "// Copyright A\none();\n\n// about two\ntwo(); // too\n\nthree();\n";
    const without = (prefix) => edited(text, (writer, { find }) => writer.removeStatement(find(prefix)));
    expect(without("two")).toBe("// Copyright A\none();\n\nthree();\n");
    expect(without("one")).toMatch(/^\/\/ Copyright A\n\n\/\/ about two/);
  });

  test.each([
    ["f({ a, b, c });", ["a"], "f({ b, c });"],
    ["f({ a, b, c });", ["b", "c"], "f({ a });"],
    ["f({ a, b });", ["a", "b"], "f({});"],
    ["f({\n  a, // one\n  b, // two\n});", ["b"], "f({\n  a, // one\n});"],
    ["f({\n  a,\n  b\n});", ["b"], "f({\n  a\n});"],
  ])("removes items from %j", (text, names, expected) => {
    const result = edited(text, (writer, { exact }) => {
      for (const item of names.map((name) => exact(name).parent)) writer.removeItem(item.parent.properties, item);
    });
    expect(result).toBe(expected);
  });

  test.each([
    ["f({});", "f({ z: 1 });"],
    ["f({ a });", "f({ a, z: 1 });"],
    ["f({\n  a, // one\n});", "f({\n  a, // one\n  z: 1,\n});"],
    ["f({\n  a // one\n});", "f({\n  a, // one\n  z: 1\n});"],
  ])("appends to %j", (text, expected) => {
    expect(edited(text, (writer, { find }) => writer.appendItems(find("{"), find("{").properties, "z: 1"))).toBe(
      expected,
    );
  });

  test("edits that cross are an error, and code that does not parse is refused", () => {
    const crossing = (writer, { tree }) => {
      writer.replace({ source: tree, start: 0, end: 3 }, "x");
      writer.replace({ source: tree, start: 2, end: 5 }, "y");
    };
    expect(() => edited("abcdef;", crossing)).toThrow(OverlappingEdits);
    expect(() => edited("a;", (writer, { exact }) => writer.replace(exact("a"), "("))).toThrow(/syntax error/);
  });

  test("a place inside reused text is traced to where it stood", () => {
    const text = "one();\nuse(target);\n";
    const result = rewrite(Snapshot.of({ "a.ts": text }), "a.ts", (writer, { find }) => {
      writer.replace(find("use"), code`export function f() {\n  ${find("use")}\n}`);
    });
    const start = result.read("a.ts").indexOf("target");
    expect(result.origin({ file: "a.ts", start, end: start }).start).toBe(text.indexOf("target"));
  });
});

describe("imports", () => {
  const calling =
    (module, name) =>
    (writer, { exact, tree }) =>
      writer.replace(exact("HERE"), writer.importName(tree, module, name));

  test.each([
    ["a.ts", 'import { a } from "m";\na(HERE);\n', 'import { a, b } from "m";\na(b);\n'],
    ["a.ts", 'import { b as c } from "m";\nc(HERE);\n', 'import { b as c } from "m";\nc(c);\n'],
    [
      "a.ts",
      'import type { A } from "m";\nf<A>(HERE);\n',
      'import type { A } from "m";\nimport { b } from "m";\nf<A>(b);\n',
    ],
    [
      "a.mjs",
      "#!/bin/node\nconst b = 1\nb(HERE, 'x')\n",
      "#!/bin/node\nimport { b as mcpB } from 'm'\nconst b = 1\nb(mcpB, 'x')\n",
    ],
    ["a.js", '"use strict";\nexports.a = HERE;\n', '"use strict";\nconst { b } = require("m");\nexports.a = b;\n'],
    ["a.js", 'const { a } = require("m");\na(HERE);\n', 'const { a, b } = require("m");\na(b);\n'],
    [
      "a.js",
      'HERE;\nconst { a } = require("m");\na();\n',
      'const { b } = require("m");\nb;\nconst { a } = require("m");\na();\n',
    ],
  ])("%s: %j", (path, text, expected) => {
    expect(edited(text, calling("m", "b"), path)).toBe(expected);
  });

  test("what an edit left unused goes, and what was unused or has an effect stays", () => {
    const text = [
      'import d, { a, idle } from "m";',
      'import { gone } from "n";',
      "const map = new Map<string, typeof gone>();",
      "const started = start();",
      "function helper() {\n  return map;\n}",
      "use(a, d, helper, started);",
      "keep(d);\n",
    ].join("\n");
    expect(edited(text, (writer, { find }) => writer.removeStatement(find("use(")))).toBe(
      'import d, { idle } from "m";\nconst started = start();\nkeep(d);\n',
    );
  });
});

describe("the helper file", () => {
  const using =
    (name) =>
    (writer, { exact, tree }) =>
      writer.replace(exact("HERE"), writer.helper(tree, name));

  test("is written once, beside its first user, and later users import it", () => {
    const files = {
      "package.json": "{}",
      "tsconfig.json": "{}",
      "src/a.ts": "HERE;\n",
      "src/x/b.ts": 'import "../a";\nHERE;\n',
    };
    const first = rewrite(Snapshot.of(files), "src/a.ts", using("fromZod3"));
    const second = rewrite(first, "src/x/b.ts", using("fromZod3"));
    expect(first.read("src/a.ts")).toBe('import { fromZod3 } from "./mcp-compat.js";\nfromZod3;\n');
    expect(second.read("src/x/b.ts")).toContain('import { fromZod3 } from "../mcp-compat";');
    expect(second.read("src/mcp-compat.ts")).toBe(first.read("src/mcp-compat.ts"));
    expect(second.paths).toHaveLength(5);
  });

  test("no two parts declare one name", () => {
    const names = helperParts().map(({ name }) => name);
    expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
  });

  const exported = helperParts().filter(
    ({ isType, statements }) => !isType && statements[0].getText().startsWith("export"),
  );

  test.each(["a.ts", "a.mjs", "a.cjs"])("every part can be added to the helper of %s, step by step", (path) => {
    let snapshot = Snapshot.of({ [path]: `f('a')\n${"HERE\n".repeat(exported.length)}` });
    for (const turn of [0, 1, 2]) {
      snapshot = rewrite(snapshot, path, (writer, { tree }) => {
        const places = tree.statements.filter((statement) => statement.getText() === "HERE");
        const parts = exported.filter((_, index) => index % 3 === turn);
        parts.forEach(({ name }, index) => writer.replace(places[index].expression, writer.helper(tree, name)));
      });
    }
    const helper = path.replace("a", "mcp-compat");
    const { tree } = parseSource(helper, snapshot.read(helper));
    const missing = scopesOf(tree).unresolved.filter(
      (name) => !(name.text in globalThis) && !ts.findAncestor(name, ts.isTypeNode),
    );
    expect(missing.map(({ text }) => text).filter((name) => !["require", "exports"].includes(name))).toEqual([]);
    const typed = descendants(tree, (node) => ts.isTypeNode(node) && !ts.isHeritageClause(node.parent));
    expect(typed.length > 0).toBe(path === "a.ts");
    expect(tree.text).not.toMatch(/from "|require\("/);
  });
});

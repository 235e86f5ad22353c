import type { MigrationOptions } from "../../../src/core/plan.ts";
import { Refused } from "../../../src/core/refusal.ts";
import type { Snapshot } from "../../../src/core/snapshot.ts";
import type { Host } from "../../../src/no-sdk/language.ts";
import { isBuiltin } from "../../../src/python/program/builtins.ts";
import { Layout } from "../../../src/python/program/layout.ts";
import { Module } from "../../../src/python/program/module.ts";
import type { Parse } from "../../../src/python/program/parser.ts";
import { strictSyntaxError } from "../../../src/python/program/strict.ts";
import { helperEdits, newHelperFile } from "../../../src/python/writer/helper-edits.ts";
import { helperHomes } from "../../../src/python/writer/helper-home.ts";
import { importEdits } from "../../../src/python/writer/imports.ts";
import { styleOf } from "../../../src/python/writer/text.ts";
import { withCaching } from "../../no-sdk/caching.ts";
import type { Dialect, HelperUse } from "../../no-sdk/dialect.ts";

const NO_FEATURES: ReadonlySet<string> = new Set();

/** `root` is the package's folder, and `files` its modules. */
export function pythonDialect(parse: Parse, root: string, files: readonly string[]): Dialect {
  return {
    isIndented: true,
    nothing: "None",
    not: "not ",
    and: "and",
    or: "or",
    equals: "==",
    elseIf: "elif",
    spread: "**",
    comment: "#",
    isAmbient: isBuiltin,
    name: (camel) => camel.replaceAll(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`),
    declare: (name, value) => `${name} = ${value}`,
    conditional: (test, whenTrue, whenFalse) => `${whenTrue} if ${test} else ${whenFalse}`,
    condition: (test) => test,
    ifStatement: (test, lines) => `if ${test}:${lines.map((line) => `\n\t${line}`).join("")}`,
    object: (entries) => `{${entries.join(", ")}}`,
    entry: (key, value, quote) => `${quote}${key}${quote}: ${value}`,
    optionalParameter: (name) => `${name}=None`,
    castToString: () => "",
    typedLike: (record) => record,
    reject,
    notAllowed: (host, _quote, helper) => reject(host, `${helper("methodNotAllowed")}()`, helper),
    printJson: (value) => ({ line: `print(json.dumps(${value}), flush=True)`, needs: "json" }),
    finish: (snapshot, changed, uses, options) => finish({ parse, root, files }, snapshot, changed, uses, options),
  };
}

function reject({ kind }: Host, rejection: string, helper: (name: string) => string): string[] {
  if (kind === "http.server") return [`return ${helper("sendRejection")}(self, ${rejection})`];
  // Flask takes a tuple of body, status and headers.
  return [kind === "flask" ? `return ${rejection}` : `return ${helper(`${kind}Response`)}(${rejection})`];
}

interface Package {
  readonly parse: Parse;
  readonly root: string;
  readonly files: readonly string[];
}

function finish(
  { parse, root, files }: Package,
  edited: Snapshot,
  changed: readonly string[],
  uses: readonly HelperUse[],
  options: MigrationOptions,
): Snapshot {
  let snapshot = edited;
  const moduleAt = (file: string): Module => Module.of(parse(file, snapshot.read(file) ?? ""));
  for (const file of changed) {
    const { fault } = parse(file, edited.read(file) ?? "");
    const original = edited.changes().find((change) => change.file === file)?.before;
    const strict = strictSyntaxError(edited.read(file) ?? "");
    const cause =
      fault?.cause ??
      (strict !== undefined && strictSyntaxError(original ?? "") === undefined
        ? `it is not valid Python (${strict})`
        : undefined);
    if (cause) throw new Refused("failed-check", fault ?? { file, start: 0, end: 0 }, `After the rewrite ${cause}.`);
  }
  if (uses.length === 0) return snapshot;

  const paths = [...new Set([...files, ...edited.changes().map(({ file }) => file)])].filter((file) =>
    file.endsWith(".py"),
  );
  const modules = paths.map(moduleAt);
  const users = modules.filter((module) => uses.some(({ file }) => file === module.file));
  const layout = new Layout(paths);
  for (const [module, { file, from }] of helperHomes({ snapshot, modules, layout }, root, users)) {
    const own = [...new Map(uses.filter((use) => use.file === module.file).map((use) => [use.name, use])).values()];
    const style = styleOf(module);
    const names = own.map(({ name, local }) => ({
      part: "hand_written",
      name,
      local: from === undefined ? local : name,
    }));
    if (from !== undefined) {
      const added = own.map(({ name, local }) => ({ from, name, local }));
      snapshot = snapshot.edited(importEdits(module, { replaced: new Map(), added }, style.indent));
    }
    const edits = snapshot.has(file) ? helperEdits(parse, moduleAt(file), names, NO_FEATURES) : [];
    const created = snapshot.has(file) ? [] : [{ file, text: newHelperFile(parse, names, NO_FEATURES, style) }];
    snapshot = withCaching(snapshot.edited(edits, created), file, options);
  }
  return snapshot;
}

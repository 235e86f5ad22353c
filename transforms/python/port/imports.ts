import { FRAMEWORKS } from "../../../src/python/frameworks/frameworks.ts";
import { kindOfClass } from "../../../src/python/model/model.ts";
import { chainsOf, type SdkImport, sdkImportsOf } from "../../../src/python/model/spelling.ts";
import { callTaking } from "../../../src/python/model/uses.ts";
import { isFallbackImport } from "../../../src/python/model/versions.ts";
import type { Node } from "../../../src/python/program/node.ts";
import { stringOf } from "../../../src/python/program/syntax.ts";
import type { HelperName } from "../../../src/python/writer/helper-code.ts";
import { isHelperCode } from "../../../src/python/writer/helper-section.ts";
import { MOVED_NAMES, withMovedModule } from "../../../src/spec/pypi-moves.ts";
import type { StepContext } from "../step.ts";
import { isModule, newNameOf, REWRITTEN_NAMES, splitName } from "./names.ts";

/** It comes after the steps that say what the helper code has to do. */
export function portImports(context: StepContext): void {
  const { program, sdks, unported } = context;
  const done = new Set<Node>();
  for (const found of sdkImportsOf(program)) {
    const { entry, path } = found;
    if (!sdks[path.startsWith("fastmcp") ? "fastmcp" : "mcp"].needsPort || isFallbackImport(found)) continue;
    if (/^mcp\.(server|shared)\.experimental\b/.test(path)) continue; // Reported as legacy-tasks.
    if (entry.name === "*") unported(entry.statement, "Import the names that are used, so that each can be ported.");
    else if (entry.from !== undefined && (newNameOf(path) || REWRITTEN_NAMES.has(path))) portName(context, found);
    else if (isModule(path)) portModule(context, found, done);
    else if (isUnused(context, found)) context.writer.replaceImport(entry, undefined);
    else if (!takeFallback(context, found)) unported(entry.item, `\`${path}\` is not known to survive the upgrade.`);
  }
}

/** `try: import gone / except ImportError: import kept as gone` becomes the second import. Returns whether it could. */
function takeFallback({ program, writer }: StepContext, { entry }: SdkImport): boolean {
  const attempt = entry.statement.parent?.parent;
  const [body, clause, other] = attempt?.type === "try_statement" ? attempt.children : [];
  const [caught, handler] = clause?.type === "except_clause" ? clause.children : [];
  if (
    !attempt ||
    other ||
    caught?.text !== "ImportError" ||
    body?.children.length !== 1 ||
    handler?.children.length !== 1
  )
    return false;
  const [first, fallback, third] = sdkImportsOf(program).filter((found) => attempt.contains(found.entry.statement));
  if (first?.entry !== entry || !fallback || third || !handler.contains(fallback.entry.statement)) return false;
  const { from, name, local } = fallback.entry;
  if (!from || !local || local.text !== entry.local?.text || newNameOf(fallback.path) !== fallback.path) return false;
  if (kindOfClass(program, local)) return false;
  writer.replace(attempt, `from ${from} import ${name}${local.text === name ? "" : ` as ${local.text}`}`);
  return true;
}

function isUnused({ program }: StepContext, { module, entry: { from, local } }: SdkImport): boolean {
  if (from === undefined || !local || module.file.endsWith("__init__.py")) return false;
  const isPassedOn = program.importsFrom(module.file).some(({ name }) => name === local.text || name === "*");
  const isNamed = program.stringsWith(local.text).length > 0;
  return program.referencesOf(local).length === 0 && !isPassedOn && !isNamed;
}

/** The helper code's class, where a server is made. Annotations and checks keep the SDK's, which it derives from. */
function helperFor(context: StepContext, path: string, holder: Node, uses: readonly Node[]): HelperName | undefined {
  const { program } = context;
  const kind = kindOfClass(program, holder);
  const isTypeOnly = (use: Node): boolean => {
    const check = callTaking(use.parent?.type === "tuple" ? use.parent : use)?.field("function");
    return (
      use.ancestor("type") !== undefined ||
      program.is(check, /^builtins\.is(instance|subclass)$|^typing\.cast$|^unittest\.mock\./)
    );
  };
  const helper = FRAMEWORKS.find((framework) => framework.kind === kind)?.helper;
  const isNeeded = helper && !uses.every(isTypeOnly) && context.writer.needs(helper);
  return isNeeded ? helper : REWRITTEN_NAMES.get(path);
}

function portName(context: StepContext, { entry, path }: SdkImport): void {
  const { program, writer } = context;
  if (!entry.local) return;
  const uses = program.referencesOf(entry.local);
  if (["mcp.MCPServer", "fastmcp.FastMCP"].every((kind) => program.is(entry.local, kind))) {
    const detail = "This name is the server of mcp or of fastmcp, which move in different ways. Import only one.";
    return context.unported(entry.item, detail);
  }
  const helper = helperFor(context, path, entry.local, uses);
  const { from, name } = splitName(newNameOf(path) ?? path);
  if (!helper && from === entry.from && name === entry.name) return;

  const local =
    name !== entry.name && !entry.isAliased && rename(context, entry.local, name, uses) ? name : entry.local.text;
  if (helper) writer.replaceImportWithHelper(entry, { ...helper, local });
  else writer.replaceImport(entry, { from, name, local });
}

/** Renames an imported name with its uses, unless something else depends on the old one. */
function rename({ program, writer }: StepContext, local: Node, to: string, uses: readonly Node[]): boolean {
  const old = local.text;
  const strings = program.stringsWith(old);
  const annotations = strings.filter((string) => string.file === local.file && string.ancestor("type"));
  const patched = strings.filter((string) => {
    const [, module] = new RegExp(String.raw`^([\w.]+)\.${old}(\.\w+)*$`).exec(stringOf(string) ?? "") ?? [];
    return module !== undefined && program.layout.resolve(module, string.file)?.file === local.file;
  });
  const isExported = program.importsFrom(local.file).some(({ name }) => name === old || name === "*");
  const isNamed = strings.some((string) => stringOf(string) === old && !string.ancestor("type"));
  const isAssigned = program.bindingOf(local)?.definitions.length !== 1;
  if (isExported || isNamed || isAssigned || !writer.isFree(local, to) || uses.some(({ file }) => file !== local.file))
    return false;

  for (const use of uses) writer.replace(use, to);
  for (const string of [...annotations, ...patched])
    writer.replace(string, string.text.replace(new RegExp(String.raw`\b${old}\b`), to));
  return true;
}

/** `import mcp.types as types`, and then `types.Content`. */
function portModule(context: StepContext, found: SdkImport, done: Set<Node>): void {
  const { program, writer, unported } = context;
  const { entry } = found;
  const moved = withMovedModule(found.path);
  if (moved !== found.path && entry.local) {
    const target = entry.from === undefined ? { from: undefined, name: moved } : splitName(moved);
    writer.replaceImport(entry, {
      ...target,
      local: entry.from === undefined && !entry.isAliased ? moved : entry.local.text,
    });
  }
  // `import mcp.types` beside `mcp = FastMCP()` makes one name stand for both.
  const isShared =
    entry.local &&
    program
      .bindingOf(entry.local)
      ?.definitions.some((name) => !name.ancestor("import_statement", "import_from_statement"));
  for (const chain of chainsOf(program, found)) {
    const step = chain.find(({ path }) => !isModule(path));
    if (!step || done.has(step.node) || (isShared && step === chain[1])) continue;
    done.add(step.node);
    const next = newNameOf(step.path);
    const helper = helperFor(context, step.path, step.node, [step.node]);
    if (helper) writer.replace(step.node, writer.helper(step.node, helper));
    else if (!next) unported(step.node, `\`${step.path}\` is not known to survive the upgrade.`);
    else if (next !== step.path) {
      const { from, name } = splitName(next);
      const isOnImport = step === chain[1] && (entry.from !== undefined || entry.isAliased);
      const isBeside = from === (isOnImport ? moved : splitName(step.path).from);
      writer.replace(
        isBeside ? (step.node.field("attribute") ?? step.node) : step.node,
        isBeside ? name : writer.import(step.node, from, name),
      );
    }
  }
}

/** Dotted names in strings, as `patch`, `import_module` and `getLogger` take them. */
export function portStrings({ program, writer }: StepContext): void {
  for (const string of program.nodes("string")) {
    const path = stringOf(string);
    if (path === undefined || !/^(fast)?mcp(\.\w+)+$/.test(path) || isHelperCode(string)) continue;
    const [old, moved] = [...MOVED_NAMES].find(([name]) => `${path}.`.startsWith(`${name}.`)) ?? [];
    const next = old && moved ? moved + path.slice(old.length) : withMovedModule(path);
    if (next !== path) writer.replace(string, string.text.replace(path, next));
  }
}

import type { Handler } from "../../../src/python/model/model.ts";
import type { Node } from "../../../src/python/program/node.ts";
import type { Program } from "../../../src/python/program/program.ts";
import { isTarget } from "../../../src/python/program/scopes.ts";
import { classOf, decoratorsOf, functionOf, isAsync, nameOf, ownNodes } from "../../../src/python/program/syntax.ts";
import { lintSettingsOf } from "../../../src/python/writer/conventions.ts";
import { anyOf } from "../../../src/spec/effects/effect.ts";
import type { StepContext } from "../step.ts";
import { originsOf } from "./origins.ts";
import { isUsedElsewhere } from "./registrations.ts";

/** Calls that neither care about their thread nor change what another handler could see. */
const ANY_THREAD = anyOf(
  /builtins\.(?!open|input|exec|eval|globals|setattr|delattr|next)\w+.*/,
  /(json|re|math|statistics|datetime|decimal|textwrap|string|typing|base64|hashlib|uuid|logging|traceback)\..*/,
  /time\.(time|monotonic|strftime).*|os\.(getenv|environ\.get|environ\[\]|path\.).*|urllib\.parse\..*/,
  /(requests|httpx)\.(get|head)(\(\).*)?|mcp\.types\..*/,
);
const READS = /^(get|items|keys|values|copy|index|count|format|join|split|[lr]?strip|lower|upper|replace|\w+swith)$/;

/** Whether a value is made by the call itself, so that no other call has it. */
function isOwnValue(program: Program, node: Node, reached: ReadonlySet<Node>): boolean {
  const base = node.field("object") ?? (node.type === "subscript" ? node.field("value") : node.field("function"));
  if (program.is(node, ANY_THREAD) && node.type === "call") return true;
  if (base) return isOwnValue(program, base, reached);
  if (node.type !== "identifier") return reached.has(functionOf(node) ?? node);
  const isLocal =
    reached.has(program.bindingOf(node)?.scope ?? node) ||
    /comprehension|generator/.test(program.bindingOf(node)?.scope.type ?? "");
  const isShared = program.valuesOf(node).some((value) => {
    if (value.kind === "external") return !ANY_THREAD.test(value.path);
    return value.kind !== "literal" || !(reached.has(functionOf(value.node) ?? node) || value.node.type === "string");
  });
  return isLocal && !isShared && originsOf(program, node).every((origin) => reached.has(functionOf(origin) ?? origin));
}

/** Whether a `def` handler is proved to do the same in a worker thread, beside others. */
function runsAnywhere(program: Program, fn: Node): boolean {
  const reached = program.reachableFrom([fn]);
  const isHarmless = (node: Node): boolean => {
    const callee = node.field("function");
    if (!callee) return !isTarget(node) || isOwnValue(program, node, reached);
    const paths = program.pathsOf(callee);
    if (paths.length > 0) return paths.every((path) => ANY_THREAD.test(path));
    if (program.functionsOf(callee).length > 0) return true;
    const object = callee.field("object");
    const readsLiteral = READS.test(nameOf(callee) ?? "") && program.literalsOf(object).length > 0;
    return object !== undefined && (readsLiteral || isOwnValue(program, object, reached));
  };
  return [...reached].every(
    (each) =>
      !classOf(each) &&
      decoratorsOf(each).length <= (each === fn ? 1 : 0) &&
      ownNodes(each, "global_statement", "nonlocal_statement", "with_statement", "delete_statement").length === 0 &&
      ownNodes(each, "call", "attribute", "subscript").every(isHarmless),
  );
}

function canBeAsync(context: StepContext, { fn, registration }: Handler): boolean {
  const isLinted = lintSettingsOf(context.program, fn.file).some((text) => /["'](ASYNC\d*|ALL)["']/.test(text));
  return (
    fn.type === "function_definition" &&
    decoratorsOf(fn).every((decorator) => decorator === registration) &&
    ownNodes(fn, "yield").length === 0 &&
    !isLinted &&
    !isUsedElsewhere(context, fn, registration, "anywhere")
  );
}

/**
 * mcp 1 ran `def` handlers on the event loop, one at a time, and mcp 2 runs them in worker threads.
 * One that could notice becomes `async def`. Returns false if that is not enough, and changes nothing then.
 */
export function keepOnEventLoop(context: StepContext, handlers: readonly Handler[]): boolean {
  const { program, writer, note } = context;
  // A decorator may hide an `async def` behind a `def`.
  const isPlainAsync = ({ fn }: Handler): boolean => isAsync(fn) && decoratorsOf(fn).length <= 1;
  const affected = handlers.filter((handler) => !isPlainAsync(handler) && !runsAnywhere(program, handler.fn));
  if (!affected.every((handler) => !isAsync(handler.fn) && canBeAsync(context, handler))) return false;
  for (const fn of new Set(affected.map((handler) => handler.fn))) writer.wrap(fn, "async ");
  if (affected.length > 0)
    note("Handlers that became `async def` run as before, one at a time. mcp 2 would run a `def` in a worker thread.");
  return true;
}

import { type Entry, optionsOf } from "./entries.ts";
import { optionOf } from "./options.ts";
import { fileOf, spanOf } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Analysis } from "./analysis.ts";
import { RequestPath } from "./request-path.ts";

/** Whether only 2025 clients reach a transport, because a modern entry point beside it takes the others. */
export function servesLegacyBeside({ program, model }: Analysis, entry: Entry): boolean {
  const modern = model.entries.filter(({ isModern, transport }) => isModern && transport === "http");
  if (entry.isModern || modern.length === 0 || entry.transport === "stdio" || entry.transport === "custom")
    return false;
  if (entry.diversion) return true;
  const sharesServer = modern.some(
    ({ servers }) =>
      servers.length === 0 || entry.servers.length === 0 || servers.some((site) => entry.servers.includes(site)),
  );
  if (entry.transport === "sse") return sharesServer;
  const path = new RequestPath(program, { isInitialize: true, isModern: true });
  if (entry.handles.length > 0 && entry.handles.every((handle) => path.isDead(handle))) return true;
  // The era may be tested in a middleware, from which no call leads here.
  const tests = program.sdkCalls.filter((call) => program.sdkExportOf(call.expression)?.path === "isLegacyRequest");
  const others = model.entries.filter((other) => other !== entry && !other.isModern && other.transport === "http");
  return (
    sharesServer &&
    tests.some(
      (test) => !others.some(({ perRequest }) => ts.findAncestor(test, (node) => perRequest.has(node as never))),
    )
  );
}

export function rejectsLegacy({ program }: Analysis, { node }: Entry): boolean {
  const legacy = ts.isCallExpression(node) ? optionOf(program, optionsOf(program, node), "legacy") : undefined;
  return legacy !== undefined && program.constantOf(legacy) === "reject";
}

/** Whether `apply` still has to do something about an entry point. */
export function needsSwitch(analysis: Analysis, entry: Entry): boolean {
  const isDropping = analysis.options.legacy === "drop";
  if (entry.isModern) return entry.serverLifetime === "process" || (isDropping && !rejectsLegacy(analysis, entry));
  if (!isDropping) return !servesLegacyBeside(analysis, entry);
  const keepsLegacy = optionOf(analysis.program, entry.diversion?.arguments[1], "legacyServer") !== undefined;
  return !entry.diversion || entry.hasSessions || keepsLegacy;
}

/** An entry point of the files on disk, as it stands after some steps. Undefined once it is gone. */
export function sameEntry({ model, snapshot }: Analysis, original: Entry): Entry | undefined {
  const { file, start, end } = spanOf(original.node);
  return model.entries.find(({ node, transport, isModern }) => {
    if (fileOf(node) !== file || transport !== original.transport || isModern !== original.isModern) return false;
    const origin = snapshot.origin(spanOf(node));
    return origin.start <= end && start <= origin.end;
  });
}

import { CACHEABLE_METHODS } from "../../../src/spec/revision.ts";
import { isSdkClass } from "../../../src/typescript/model/survey.ts";
import { fileOf, memberName, unwrap } from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import { optionMember, optionOf } from "../../../src/typescript/model/options.ts";
import type { StepContext } from "../step.ts";
import { code, indented, literal } from "../../../src/typescript/writer/code.ts";
import { spansLines } from "../../../src/typescript/writer/layout.ts";
import { sdkConstructorCall } from "../handlers/install-adapters.ts";

const LISTS = [...CACHEABLE_METHODS].filter((method) => method.endsWith("/list"));

/** `--cache-ttl` and `--cache-scope`: how long, and for whom, a client may keep the server's lists. */
export function addCacheHints(context: StepContext): void {
  const { model, isTest, options } = context;
  if (options.cacheTtlMs === undefined && options.cacheScope === "private") return;
  const sites = model.servers.map(({ site }) => site).filter((site) => !isTest(fileOf(site)));
  for (const call of new Set(sites.map((site) => sdkConstructorCall(context, site) ?? site))) {
    const isReachable = !ts.isNewExpression(call) || isSdkClass(context.program, call.expression);
    if (isReachable && call.arguments?.length && !call.arguments.some(ts.isSpreadElement))
      setHints(context, call, call.arguments);
    else
      context.note(`The server's options in ${fileOf(call)} are passed on unseen. Add \`cacheHints\` to them by hand.`);
  }
}

function setHints(context: StepContext, call: ts.Node, given: ts.NodeArray<ts.Expression>): void {
  const { program, writer } = context;
  const { cacheTtlMs = 0, cacheScope } = context.options;
  const entryOf = (method: string): string =>
    `${literal(method)}: { ttlMs: ${cacheTtlMs}, cacheScope: ${literal(cacheScope)} }`;
  const hints = `cacheHints: {\n${LISTS.map((method) => `  ${entryOf(method)},\n`).join("")}}`;
  const options = given[1] && unwrap(given[1]);
  if (!options) return writer.appendItems(call, given, code`{\n  ${indented(hints)},\n}`);

  const existing = optionOf(program, options, "cacheHints");
  if (!existing) {
    if (!ts.isObjectLiteralExpression(options))
      return writer.replace(options, code`{\n  ...${options},\n  ${indented(hints)},\n}`);
    if (spansLines(options)) return writer.appendItems(options, options.properties, hints);
    const members = options.properties.map((member) => code`  ${member},\n`);
    return writer.replace(options, code`{\n${members}  ${indented(hints)},\n}`);
  }
  const table = program.resolve(existing);
  if (!ts.isObjectLiteralExpression(table))
    return context.note(`The \`cacheHints\` in ${fileOf(call)} are computed, and were left as they are.`);
  const holds = (hint: ts.Node | undefined, name: string, value: string | number): boolean => {
    const set = optionOf(program, hint, name);
    return set !== undefined && program.constantOf(set) === value;
  };
  for (const member of table.properties) {
    const method = memberName(member) ?? "";
    const hint = optionOf(program, table, method);
    const isWanted = holds(hint, "ttlMs", cacheTtlMs) && holds(hint, "cacheScope", cacheScope);
    if (LISTS.includes(method) && !isWanted) writer.replace(member, entryOf(method));
  }
  const missing = LISTS.filter((method) => !optionMember(program, table, method));
  if (missing.length > 0) writer.appendItems(table, table.properties, ...missing.map(entryOf));
}

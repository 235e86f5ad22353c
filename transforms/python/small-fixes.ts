import { unguardedClientReads } from "../../src/python/detect/client-reads.ts";
import { lostNoticesOf } from "../../src/python/detect/notices.ts";
import { incompleteAllowLists, retiredCodes } from "../../src/python/detect/wire.ts";
import { SESSION, STANDALONE } from "../../src/python/model/sdk-facts.ts";
import { argumentsOf } from "../../src/python/program/syntax.ts";
import { SINCE } from "../../src/spec/pypi-sdks.ts";
import { CACHEABLE_METHODS, ERROR_CODES } from "../../src/spec/revision.ts";
import type { StepContext } from "./step.ts";

/** `ctx.session.client_params` becomes `client_params(ctx.session)`, which is never None. */
export function guardClientReads(context: StepContext): void {
  const { model, writer } = context;
  const unguarded = unguardedClientReads(context);
  for (const read of model.members(SESSION, "client_params", "_client_params")) {
    const [session, label] = read.children;
    if (!session || !label) continue;
    if (unguarded.includes(read)) {
      writer.wrap(session, `${writer.helper(read, { part: "current_request", name: "client_params" })}(`);
      writer.replace({ ...read.span, start: session.end }, ")");
    } else if (label.text.startsWith("_")) writer.replace(label, "client_params");
  }
}

export function publishNotices(context: StepContext): void {
  const { model, sdks, writer, floors, note } = context;
  for (const { call, method, publish } of lostNoticesOf(context)) {
    if (!publish) continue;
    writer.insertAfter(call, publish);
    writer.enable("listen", method);
    if (sdks.fastmcp.imported) floors.fastmcp ??= SINCE.fastmcpNotifies;
    if (model.mayServeHttp)
      note("Change notices reach the clients that listen on the same instance. Several instances need a shared bus.");
  }
}

export function replaceRetiredCodes(context: StepContext): void {
  const { program, writer } = context;
  for (const { code, meansMissing } of retiredCodes(context)) {
    if (!meansMissing) continue;
    const isLiteral = program.resolve(code) === code;
    writer.replace(
      code,
      isLiteral ? String(ERROR_CODES.invalidParams) : writer.import(code, "mcp.types", "INVALID_PARAMS"),
    );
  }
}

export function addRoutingHeaders(context: StepContext): void {
  const { model, writer } = context;
  if (!model.mayServeHttp && model.entries.length > 0) return;
  for (const [list, missing] of new Map(incompleteAllowLists(context).map((found) => [found.list, found.missing]))) {
    const closer = list.descendants("string_end").at(-1);
    if (list.type.endsWith("string") && closer) writer.wrap(closer, missing.map((name) => `, ${name}`).join(""));
    else writer.addItems(list, ...missing.map((name) => writer.string(list, name)));
  }
}

/** `--cache-ttl`, on the lists alone. */
export function addCacheHints({ model, options, writer }: StepContext): void {
  const { cacheTtlMs, cacheScope } = options;
  if (cacheTtlMs === undefined) return;
  for (const { kind, call } of model.servers) {
    const scope = writer.string(call, cacheScope);
    const { keywords } = argumentsOf(call);
    if (keywords.has("cache_hints") || keywords.has("cache_ttl") || model.isWrappedIn("with_cached_lists")) continue;
    if (kind === STANDALONE) {
      writer.wrap(
        call,
        `${writer.helper(call, { part: "caching", name: "with_cached_lists" })}(`,
        `, ${cacheTtlMs}, ${scope})`,
      );
      continue;
    }
    const lists = [...CACHEABLE_METHODS]
      .filter((method) => method.endsWith("/list"))
      .map((method) => writer.string(call, method));
    const hint = `${writer.import(call, "mcp.server", "CacheHint")}(ttl_ms=${cacheTtlMs}, scope=${scope})`;
    writer.addItems(call, `cache_hints=dict.fromkeys((${lists.join(", ")}), ${hint})`);
  }
}

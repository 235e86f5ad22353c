import { isRefusal } from "../../analysis/proof.ts";
import type { Finding } from "../../core/finding.ts";
import { refuse } from "../../core/refusal.ts";
import { RESUMPTION_HEADER, RETIRED_CODES, ROUTING_HEADERS } from "../../spec/revision.ts";
import { reservedCodeFault } from "../../spec/reserved-codes.ts";
import { type Analysis, finding } from "../model/analysis.ts";
import { MCP_ERROR } from "../model/sdk-facts.ts";
import { containerKeyedBy, finalUsesOf, isBehindEraCheck } from "../model/uses.ts";
import type { Node } from "../program/node.ts";
import { argumentOf, argumentsOf, assignedTo, nameOf, stringOf } from "../program/syntax.ts";
import { entriesChoosingSse, proveEndpoint, sseOnlyEntries } from "../proofs/sse.ts";
import { headerReads } from "./sessions.ts";

/** A CORS allow-list: a display of names, or one string of them. */
export interface AllowList {
  readonly at: Node;
  readonly list: Node;
  readonly missing: readonly string[];
}

const ALLOW_HEADERS = "access-control-allow-headers";
const CORS_LIBRARIES = /^(starlette|fastapi)\..*\.CORSMiddleware$|^(flask_cors|aiohttp_cors|quart_cors)\./;

export function incompleteAllowLists({ program, model }: Analysis): AllowList[] {
  const keywords = model.nodes("keyword_argument").filter((node) => {
    const call = nameOf(node) === "allow_headers" ? node.parent?.parent : undefined;
    return (
      call && [call.field("function"), ...argumentsOf(call).positional].some((part) => program.is(part, CORS_LIBRARIES))
    );
  });
  const headers = model.nodes("string").filter((string) => stringOf(string)?.toLowerCase() === ALLOW_HEADERS);
  const valueBeside = (name: Node): Node | undefined => {
    const { parent } = name;
    return (
      parent && (name.role === "subscript" ? assignedTo(parent) : parent.children[parent.children.indexOf(name) + 1])
    );
  };
  const given = [
    ...keywords.map((at) => ({ at, value: at.field("value") })),
    ...headers.map((name) => ({ at: name.ancestor("pair", "call", "assignment") ?? name, value: valueBeside(name) })),
  ];
  return given.flatMap(({ at, value }) => {
    const list = value && program.resolve(value);
    if (!list) return [];
    const items = /^(list|tuple|set)$/.test(list.type)
      ? list.children.map((item) => program.constantOf(item))
      : stringOf(list)?.split(",");
    if (!items?.length || items.some((item) => typeof item !== "string")) return [];
    const allowed = new Set(items.map((item) => String(item).trim().toLowerCase()));
    const missing = allowed.has("*") ? [] : ROUTING_HEADERS.filter((name) => !allowed.has(name.toLowerCase()));
    return missing.length > 0 ? [{ at, list, missing }] : [];
  });
}

export function detectCors(analysis: Analysis): Finding[] {
  if (!analysis.model.mayServeHttp && analysis.model.entries.length > 0) return [];
  return incompleteAllowLists(analysis).map(({ at, missing }) => {
    return finding(
      "cors-headers",
      "error",
      at,
      `Browsers will not send 2026-07-28 requests until this allows ${missing.join(", ")}.`,
    );
  });
}

/** The codes in errors that the server raises, and that the revision retired. */
export function retiredCodes({ program, model }: Analysis): { code: Node; meansMissing: boolean }[] {
  return model.callsOf(MCP_ERROR, "mcp.types.ErrorData").flatMap((call) => {
    const code = argumentOf(call, "code", 0);
    if (!code || program.constantOf(code) !== RETIRED_CODES.resourceNotFound || isBehindEraCheck(program, call))
      return [];
    const inRead = model.handlersOf(call).some(({ role }) => role.includes("resource"));
    return [{ code, meansMissing: inRead || /resource|not.found/i.test(call.text) }];
  });
}

export function detectErrorCodes(analysis: Analysis): Finding[] {
  const { program, model } = analysis;
  const missing = retiredCodes(analysis).map(({ code, meansMissing }) =>
    meansMissing
      ? finding("error-code", "error", code, "A missing resource is -32602 in 2026-07-28.")
      : finding("error-code", "warning", code, "-32002 is retired. Give this error a code outside -32768 to -32000."),
  );
  const urls = model.callsOf(/^mcp\..*UrlElicitationRequiredError$/);
  const reserved = model.callsOf(/^mcp\.(.*\.)?(ErrorData|M[Cc][Pp]Error)$/).flatMap((call) => {
    const code = argumentOf(call, "code", 0);
    const fault = code && reservedCodeFault(program.constantOf(code), call.text);
    return fault ? [finding("error-code", fault.severity, code, fault.message)] : [];
  });
  return [
    ...missing,
    ...reserved,
    ...urls
      .filter((call) => !isBehindEraCheck(program, call))
      .map((call) => {
        const refusal = refuse("unsafe-question", call, "Return an `InputRequiredResult` with the URL elicitation.");
        return finding("error-code", "error", call, "This sends -32042, which 2026-07-28 retired.", refusal);
      }),
  ];
}

export function detectDraftWire({ program, model }: Analysis): Finding[] {
  const keys = model
    .nodes("string")
    .filter((string) => /^(client|clientInfo|protocolVersion|clientCapabilities)$/.test(stringOf(string) ?? ""));
  return keys.flatMap((key) => {
    const reads = finalUsesOf(program, key).some((use) =>
      program.is(containerKeyedBy(use), "mcp.RequestContext().meta"),
    );
    const refusal = refuse(
      "unported-api",
      key,
      "Read `ctx.session.client_params`, or the key under `io.modelcontextprotocol/`.",
    );
    return reads
      ? [finding("draft-wire", "error", key, "No 2026-07-28 client sends this key in `_meta`.", refusal)]
      : [];
  });
}

export function detectTransports(analysis: Analysis): Finding[] {
  const { program, model, options } = analysis;
  const entries = model.entries.flatMap(({ call, transport, isLegacyOnly }) => {
    const both = refuse("always-both-eras", call, "The SDK has no setting that turns the handshake off.");
    const bare = refuse("legacy-transport", call, "This transport knows sessions only.");
    return [
      ...(transport === "sse"
        ? [finding("sse-transport", "warning", call, "HTTP+SSE is deprecated, and holds a stream for each client.")]
        : []),
      ...(isLegacyOnly
        ? [finding("legacy-entry", "error", call, "This transport serves 2025 clients only, on mcp 2 too.", bare)]
        : []),
      ...(options.legacy === "drop"
        ? [finding("legacy-entry", "error", call, "This serves 2025 clients, which `--legacy drop` forbids.", both)]
        : []),
    ];
  });
  const proofs = sseOnlyEntries(analysis).map((entry) => ({ ...entry, proof: proveEndpoint(analysis, entry) }));
  const obstacle = proofs.map(({ proof }) => proof).find(isRefusal);
  const closed = "Over HTTP this server offers only HTTP+SSE, which 2026-07-28 clients do not use.";
  const stores = [...model.servers, ...model.entries].flatMap(({ call }) => {
    const store = argumentsOf(call).keywords.get("event_store");
    return store && program.constantOf(store.field("value")) !== null ? [store] : [];
  });
  const resumption = [
    ...new Set(stores),
    ...headerReads(analysis, RESUMPTION_HEADER, /^mcp\..*\.LAST_EVENT_ID_HEADER$/),
  ];
  const registration = model
    .callsOf(/^mcp\..*\.ClientRegistrationOptions$/)
    .filter((call) => program.constantOf(argumentOf(call, "enabled")) === true);
  return [
    ...entries,
    ...proofs.map(({ call }) => finding("legacy-entry", "error", call, closed, obstacle)),
    ...entriesChoosingSse(analysis).map(({ call }) =>
      finding("sse-transport", "warning", call, `${closed} Let "streamable-http" be chosen here too.`),
    ),
    ...resumption.map((node) =>
      finding(
        "stream-resumption",
        "warning",
        node,
        "2026-07-28 clients do not resume streams. They send the request again.",
      ),
    ),
    ...registration.map((call) =>
      finding("deprecated-feature", "warning", call, "Dynamic client registration is deprecated."),
    ),
  ];
}

import { ERROR_CODES, META_KEYS, REVISION, VERSION_HEADER } from "../../spec/revision.ts";
import {
  errorOf,
  type Exchange,
  modernRequest,
  NO_SUCH_NAME,
  outcomeOf,
  type Probe,
  resultOf,
  withHeaders,
} from "../wire/exchange.ts";
import { isTurnedAway } from "../observation/guards.ts";
import { isRecord, type JsonObject } from "../wire/json.ts";
import { declaredLists } from "../wire/lists.ts";
import { fail, skip, type Verdict, warn, type Wire, worst } from "./check.ts";

const FUTURE_VERSION = "2099-01-01";
const { headerMismatch, invalidParams, methodNotFound, unsupportedVersion } = ERROR_CODES;

function expectError(what: string, exchange: Exchange, code: number, status = 400, judge = fail): Verdict | undefined {
  if (isTurnedAway(exchange)) return undefined; // A guard may come before the check.
  const actualStatus = exchange.response?.status;
  if (errorOf(exchange)?.code === code && (actualStatus ?? status) === status) return undefined;
  const wanted = `${exchange.request.line ? `HTTP ${status} with ` : ""}error ${code}`;
  return judge(`${what} ${outcomeOf(exchange)}. It should get ${wanted}.`, exchange);
}

function withoutHeader(probe: Probe, name: string): Probe {
  const { [name]: _removed, ...headers } = probe.headers;
  return { ...probe, headers };
}

function withParams(probe: Probe, params: JsonObject): Probe {
  return { ...probe, body: { ...probe.body, params } };
}

/** Sent first on its connection, which is the only place where the official SDK checks the version on stdio. */
export function unknownVersionRequest(): Probe {
  return modernRequest("server/discover", {}, { version: FUTURE_VERSION });
}

export async function checkUnknownVersion({ channel, server, method }: Wire, opening: Exchange): Promise<Verdict> {
  const what = `A request for version ${FUTURE_VERSION}`;
  const data = errorOf(opening)?.data;
  const namesRevision = isRecord(data) && Array.isArray(data.supported) && data.supported.includes(REVISION);
  const later = await channel.send(modernRequest(method, {}, { version: FUTURE_VERSION }));
  const isLikeSdk = server.transport === "stdio" && resultOf(later);
  return worst(
    [
      expectError(what, opening, unsupportedVersion),
      namesRevision ? undefined : fail(`Error ${unsupportedVersion} lacks ${REVISION} in data.supported.`, opening),
      isLikeSdk
        ? warn("An unknown version is refused only at the start of a connection. The official SDK does the same.")
        : expectError(what, later, unsupportedVersion),
    ],
    `An unknown version gets ${unsupportedVersion}, with the versions that are supported.`,
  );
}

export async function checkMissingMeta({ channel, server, method }: Wire): Promise<Verdict> {
  const partial = await channel.send(
    withParams(modernRequest(method), { _meta: { [META_KEYS.protocolVersion]: REVISION } }),
  );
  const absent = await channel.send(withParams(modernRequest(method), {}));
  // On stdio nothing else marks a request as modern, so a server for both eras may take it for a 2025 one.
  const mayBeLegacy = server.transport === "stdio" && absent.response;
  const judge = errorOf(absent)?.code === headerMismatch ? warn : fail;
  return worst(
    [
      expectError("A request without clientCapabilities", partial, invalidParams),
      mayBeLegacy ? undefined : expectError("A request without _meta", absent, invalidParams, 400, judge),
    ],
    `A request with an incomplete _meta gets ${invalidParams}.`,
  );
}

export async function checkUnknownMethod({ channel }: Wire): Promise<Verdict> {
  const unknown = await channel.send(modernRequest("mcp-migrate/no-such-method"));
  const ping = await channel.send(modernRequest("ping"));
  // Neither keeps a client from using the server.
  return worst(
    [
      expectError("An unknown method", unknown, methodNotFound, 404, warn),
      expectError("ping, which the revision removed,", ping, methodNotFound, 404, warn),
    ],
    `An unknown or removed method gets ${methodNotFound}.`,
  );
}

async function checkHeader({ channel }: Wire, header: string, request: () => Probe, wrong: string): Promise<Verdict> {
  const name = header.toLowerCase();
  const mismatched = await channel.send(withHeaders(request(), { [name]: wrong }));
  const missing = await channel.send(withoutHeader(request(), name));
  // The Python SDK tells the eras apart by this header alone, so it takes the request for a 2025 one.
  const isLikeSdk = name === VERSION_HEADER && missing.response !== undefined;
  if (isTurnedAway(mismatched) && isTurnedAway(missing)) return skip(`A guard answers before ${header} is checked.`);
  return worst(
    [
      expectError(`A request whose ${header} differs from its body`, mismatched, headerMismatch),
      expectError(`A request without ${header}`, missing, headerMismatch, 400, isLikeSdk ? warn : fail),
    ],
    `A wrong or missing ${header} gets ${headerMismatch}.`,
  );
}

export function checkVersionHeader(wire: Wire): Promise<Verdict> {
  return checkHeader(wire, "MCP-Protocol-Version", () => modernRequest(wire.method), FUTURE_VERSION);
}

export function checkMethodHeader(wire: Wire): Promise<Verdict> {
  return checkHeader(wire, "Mcp-Method", () => modernRequest(wire.method), "completion/complete");
}

/** The request names nothing that exists, so a server that skips the check still runs nothing. */
export async function checkNameHeader(wire: Wire): Promise<Verdict> {
  const declared = declaredLists(wire.discovered).map(({ name }) => name);
  const requests = {
    prompts: () => modernRequest("prompts/get", { name: NO_SUCH_NAME }),
    resources: () => modernRequest("resources/read", { uri: `urn:${NO_SUCH_NAME}` }),
    tools: () => modernRequest("tools/call", { name: NO_SUCH_NAME, arguments: {} }),
  };
  const kind = (["prompts", "resources", "tools"] as const).find((name) => declared.includes(name));
  if (!kind) return skip("The server offers nothing that has a name.");
  return checkHeader(wire, "Mcp-Name", requests[kind], `${NO_SUCH_NAME}-either`);
}

/** A gateway decides by the header, so a server must not act on another value in the body. */
export async function checkParamHeader(wire: Wire): Promise<Verdict | undefined> {
  for (const call of [...wire.calls, ...wire.madeUpCalls]) {
    const header = Object.keys(call().headers).find((name) => name.startsWith("mcp-param-"));
    if (header) return checkHeader(wire, header, call, NO_SUCH_NAME);
  }
  return undefined;
}

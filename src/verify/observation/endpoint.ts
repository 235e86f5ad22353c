import { type Era, type Exchange, modernRequest, initializeRequest, type Probe, resultOf } from "../wire/exchange.ts";
import { isRecord, type JsonObject, mapStrings } from "../wire/json.ts";
import { redacted } from "../wire/redaction.ts";
import type { Channel } from "../wire/server.ts";
import { PORT_PLACEHOLDER, patience, type Target } from "../wire/target.ts";
import { undisguised, withVisit } from "../wire/visit.ts";
import { type Change, describe } from "./compare.ts";
import { differences } from "./differences.ts";

/** What callers rely on in an HTTP endpoint, besides its messages. */
export interface Endpoint {
  /** The OAuth metadata by its path, and the challenge that leads to it. */
  readonly oauth: JsonObject;
  /** For a 2025 client: whether answers are plain JSON and no stream. */
  readonly answersInJson?: boolean;
  /** For a 2025 client: what its GET for the server's own messages is answered. */
  readonly streamStatus?: number;
}

const RESOURCE = "/.well-known/oauth-protected-resource";
const AUTHORIZATION = "/.well-known/oauth-authorization-server";

function challengeIn({ response }: Exchange): JsonObject | undefined {
  const header = response?.headers?.["www-authenticate"];
  const pairs = [...(header ?? "").matchAll(/\b(resource_metadata|scope)="([^"]*)"/g)];
  return header ? Object.fromEntries(pairs.map(([, name, value]) => [name, value])) : undefined;
}

async function oauthOf(channel: Channel, era: Era, url: URL, target: Target): Promise<JsonObject> {
  const anonymous = { credentials: {}, instance: 0, timeoutMs: patience(target) };
  const opening = era === "legacy" ? initializeRequest() : modernRequest("server/discover");
  const oauth: Record<string, unknown> = {
    "WWW-Authenticate": challengeIn(await channel.send({ ...opening, ...anonymous })),
  };
  for (const path of new Set([RESOURCE, RESOURCE + url.pathname.replace(/\/$/, ""), AUTHORIZATION])) {
    const { response } = await channel.send({ ...anonymous, httpMethod: "GET", headers: {}, path });
    const { body } = response ?? {};
    if (response?.status === 200 && isRecord(body) && (body.resource ?? body.issuer)) oauth[path] = body;
  }
  return mapStrings(redacted(oauth, target), (text) =>
    url.port ? text.replaceAll(`:${url.port}`, `:${PORT_PLACEHOLDER}`) : text,
  );
}

export async function endpointOf(
  channel: Channel,
  era: Era,
  url: URL,
  method: string,
  target: Target,
): Promise<Endpoint> {
  const oauth = await oauthOf(channel, era, url, target);
  if (era === "modern") return { oauth };
  const asStream = ({ headers, ...probe }: Probe): Probe => ({
    ...probe,
    body: undefined,
    httpMethod: "GET",
    headers: { ...headers, accept: "text/event-stream" },
    timeoutMs: patience(target),
  });
  return withVisit(channel, era, undisguised, async (visit) => {
    const list = await visit.ask(method);
    if (!resultOf(list)) return { oauth };
    const answersInJson = list.response?.headers?.["content-type"]?.startsWith("application/json");
    return { oauth, answersInJson, streamStatus: (await visit.ask("GET", {}, asStream)).response?.status };
  });
}

/** The SDKs add defaults, and differ on the slash that ends a bare origin. */
function oauthChanges(old: JsonObject, now: JsonObject): Change[] {
  return differences(old, old, now).map((difference) => {
    const { before, after } = difference;
    const grows = Array.isArray(before) && Array.isArray(after) && before.every((each) => after.includes(each));
    const isSlash =
      typeof before === "string" && typeof after === "string" && before.replace(/\/$/, "") === after.replace(/\/$/, "");
    const kind = before === undefined || before === null || grows || isSlash ? "minor" : "changed";
    return { kind, message: describe("the OAuth metadata", difference.path, difference) };
  });
}

export function endpointChanges(before: Endpoint, now: Endpoint): Change[] {
  const isQuiet = (status?: number): boolean => status === 200 || status === 405;
  const { streamStatus } = now;
  const losses = [
    before.answersInJson &&
      now.answersInJson === false &&
      "2025 clients got plain JSON answers, and now get event streams",
    isQuiet(before.streamStatus) &&
      ![undefined, 200, 405, 429].includes(streamStatus) &&
      `a 2025 client's GET got HTTP ${before.streamStatus}, and now gets ${streamStatus}, which it reports as an error`,
  ];
  return [
    ...losses.flatMap((message): Change[] => (message ? [{ kind: "changed", message }] : [])),
    ...oauthChanges(before.oauth, now.oauth),
  ];
}

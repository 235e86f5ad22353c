import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { isIP } from "node:net";
import { Readable } from "node:stream";
import { createParser } from "eventsource-parser";
import { messageOf } from "../../core/failure.ts";
import { addressOf, type Dial } from "../process/child.ts";
import { type Exchange, type HeaderValues, isAcknowledgement, type Probe } from "./exchange.ts";
import { isRecord, parseJson } from "./json.ts";
import { FLOOD_CHARACTERS, FLOODED } from "./pipe.ts";

interface Outgoing {
  readonly method: string;
  readonly headers: HeaderValues;
  readonly body?: string;
  readonly signal?: AbortSignal;
  readonly dial?: Dial;
}

const POST_HEADERS = { "content-type": "application/json", accept: "application/json, text/event-stream" };
const TELLING_HEADERS = /^(content-type|mcp-.*|access-control-.*|allow|www-authenticate)$/;
const MAX_REDIRECTS = 5;

/** Every request of a verification goes through here. It is not `fetch`, which cannot set Host. */
async function open(url: URL, outgoing: Outgoing, redirects = 0): Promise<IncomingMessage> {
  const { body, dial, ...options } = outgoing;
  // Left to Node, the TLS name would follow a foreign Host header.
  const servername = isIP(addressOf(url).host) ? "" : url.hostname;
  const socket = await dial?.(url);
  const way = socket ? { createConnection: () => socket.on("error", () => {}) } : { agent: false };
  const request = (url.protocol === "https:" ? https : http).request(url, { ...options, servername, ...way });
  request.on("error", () => {}).end(body); // After the response has begun, its stream reports the error.
  const [response] = (await once(request, "response")) as [IncomingMessage];

  const { statusCode = 0, headers } = response;
  if (statusCode < 300 || statusCode > 399 || !headers.location) return response;
  response.destroy();
  const next = new URL(headers.location, url);
  if (next.origin !== url.origin)
    throw new Error(`it redirects to ${next.origin}, another origin, which is not followed`);
  if (statusCode !== 307 && statusCode !== 308) throw new Error(`it redirects to ${next.pathname} with ${statusCode}`);
  if (redirects === MAX_REDIRECTS) throw new Error(`it redirects more than ${MAX_REDIRECTS} times`);
  return open(next, outgoing, redirects + 1);
}

async function* textOf(response: IncomingMessage): AsyncGenerator<string> {
  let characters = 0;
  for await (const text of response.setEncoding("utf8") as AsyncIterable<string>) {
    characters += text.length;
    if (characters > FLOOD_CHARACTERS) throw new Error(FLOODED);
    yield text;
  }
}

function headersOf(response: IncomingMessage): [string, string][] {
  return Object.entries(response.headers).map(([name, value]) => [name, String(value)]);
}

/** The answer among the events of a stream, or else the whole body. */
async function answerIn(response: IncomingMessage): Promise<unknown> {
  const isStream = response.headers["content-type"]?.startsWith("text/event-stream");
  let answer: unknown;
  const events = createParser({
    onEvent({ data }) {
      const message = parseJson(data);
      if (isRecord(message) && (!("method" in message) || isAcknowledgement(message))) answer ??= message;
    },
  });
  let body = "";
  for await (const text of textOf(response)) {
    if (isStream) events.feed(text);
    else body += text;
    if (answer) return answer;
  }
  return parseJson(body) ?? body;
}

export async function sendOverHttp(
  url: URL,
  probe: Probe,
  credentials: HeaderValues,
  signal: AbortSignal,
  dial?: Dial,
): Promise<Exchange> {
  const { body, httpMethod: method = "POST" } = probe;
  const request = { line: `${method} ${url.origin}${url.pathname}`, headers: probe.headers, body };
  const headers = { ...(body && POST_HEADERS), ...(probe.credentials ?? credentials), ...probe.headers };
  let response: IncomingMessage | undefined;
  try {
    response = await open(url, { method, headers, body: body && JSON.stringify(body), signal, dial });
    const telling = Object.fromEntries(headersOf(response).filter(([name]) => TELLING_HEADERS.test(name)));
    const answer = (body ?? probe.path) && (await answerIn(response));
    return { request, response: { status: response.statusCode, headers: telling, body: answer } };
  } catch (error) {
    return { request, failure: messageOf(signal.aborted ? signal.reason : error) };
  } finally {
    response?.destroy();
  }
}

/** `fetch` for the official client, with the same limits on redirects and size. */
export async function confinedFetch(url: URL, init: RequestInit = {}, dial?: Dial): Promise<Response> {
  const response = await open(url, {
    method: init.method ?? "GET",
    headers: Object.fromEntries(new Headers(init.headers)),
    body: typeof init.body === "string" ? init.body : undefined,
    signal: init.signal ?? undefined,
    dial,
  });
  const { statusCode: status } = response;
  const isEmpty = status === 204 || status === 205 || status === 304;
  if (isEmpty) response.destroy();
  const body = isEmpty ? null : Readable.toWeb(Readable.from(textOf(response), { objectMode: false }));
  return new Response(body as ReadableStream | null, { status, headers: headersOf(response) });
}

import { SESSION_HEADER } from "../../spec/revision.ts";
import { itemChanges } from "../observation/compare.ts";
import { errorOf, modernRequest, outcomeOf, resultOf, type Sender, succeeds, withHeaders } from "../wire/exchange.ts";
import { declaredLists, type List, type Listed, readList } from "../wire/lists.ts";
import { redacted } from "../wire/redaction.ts";
import { fail, pass, type Verdict, warn, type Wire, worst } from "./check.ts";

const LISTS_AT_ONCE = 10;
const CALLS_AT_ONCE = 3;

const OTHER_CLIENT: Sender = {
  clientInfo: { name: "another-client", version: "2.0.0" },
  capabilities: { elicitation: { form: {} }, sampling: {}, roots: {} },
};

export async function checkNoHandshake({ channel, server, method }: Wire): Promise<Verdict> {
  // Only the first instance has been sent server/discover.
  const exchange = await channel.send({ ...modernRequest(method), instance: server.instances - 1 });
  if (!resultOf(exchange)) return fail(`${method} with nothing before it ${outcomeOf(exchange)}.`, exchange);
  return pass(`${method} is served with nothing before it.`);
}

export async function checkNoSession({ channel, discovery, method }: Wire): Promise<Verdict> {
  const plain = await channel.send(modernRequest(method));
  const minting = [discovery, plain].find(({ response }) => response?.headers?.[SESSION_HEADER]);
  if (minting) return fail("A modern request is given an Mcp-Session-Id, which no modern client sends back.", minting);
  const stale = await channel.send(withHeaders(modernRequest(method), { [SESSION_HEADER]: "left-from-before" }));
  if (resultOf(plain) && !resultOf(stale)) {
    return warn(`A stray Mcp-Session-Id should be ignored, but the request ${outcomeOf(stale)}.`, stale);
  }
  return pass("No session id is given out, and a stray one is ignored.");
}

export async function checkAnonymousClient({ channel, method, calls, madeUpCalls }: Wire): Promise<Verdict> {
  const list = (anonymously?: boolean) => modernRequest(method, {}, anonymously ? { clientInfo: null } : {});
  for (const request of [list, ...calls, ...madeUpCalls]) {
    const exchange = await channel.send({ ...request(true), instance: 0 });
    // A call may fail only because it is being repeated.
    if (succeeds(exchange) || !succeeds(await channel.send({ ...request(), instance: 0 }))) continue;
    if (succeeds(await channel.send({ ...request(true), instance: 0 }))) continue;
    const outcome = resultOf(exchange) ? "gets an error result" : outcomeOf(exchange);
    return fail(`clientInfo is optional, but a request without it ${outcome}.`, exchange);
  }
  return pass("A client that gives no clientInfo is served.");
}

export async function checkConcurrentRequests({ channel, method, calls }: Wire): Promise<Verdict> {
  // Lists are often answered too fast to overlap, so a named call joins them.
  const probes = [
    ...calls.slice(0, 1).flatMap((call) => Array.from({ length: CALLS_AT_ONCE }, () => call())),
    ...Array.from({ length: LISTS_AT_ONCE }, () => modernRequest(method)),
  ];
  const exchanges = await Promise.all(probes.map((probe) => channel.send({ ...probe, instance: 0 })));
  const failed = exchanges.filter((exchange) => {
    const { request, response } = exchange;
    const isToolsOwnError = request.body?.method === "tools/call" && errorOf(exchange) && (response?.status ?? 0) < 500;
    const isOwnAnswer = (response?.body as { id?: unknown } | undefined)?.id === request.body?.id;
    return !(isOwnAnswer && (resultOf(exchange) || isToolsOwnError));
  });
  const [first] = failed;
  if (!first) return pass(`${probes.length} requests at once are all answered.`);
  const outcome = resultOf(first) ? "gets the answer to another" : outcomeOf(first);
  const advice = "Is one server object shared between requests?";
  return fail(`${failed.length} of ${probes.length} requests at once fail. One ${outcome}. ${advice}`, first);
}

async function checkStableList({ channel, server, target }: Wire, list: List): Promise<(Verdict | undefined)[]> {
  const first = await readList(channel, list, {}, 0);
  if (!first.items || first.isEndless) return [];
  const second = await readList(channel, list, {}, 0);
  const keysOf = ({ items = [] }: Listed): string[] => items.map((item) => String(item[list.key]));

  function compare(other: Listed, who: string, contentMayDiffer: boolean): Verdict | undefined {
    if (!other.items) return fail(`${list.method} ${who} ${outcomeOf(other.pages[0])}.`, other.pages[0]);
    const [a, b, c] = redacted([first.items, second.items, other.items], target);
    const details = itemChanges(list, a ?? [], b ?? [], c ?? []).map(({ message }) => message);
    const hasSameItems = keysOf(first).sort().join() === keysOf(other).sort().join();
    const judge = hasSameItems && contentMayDiffer ? warn : fail;
    if (details.length > 0) return { ...judge(`${list.method} differs ${who}.`, other.pages[0]), details };
    if (keysOf(first).join() === keysOf(other).join()) return undefined;
    // Resources may come and go by the second; tools and prompts that do defeat every cache.
    const isFault = !hasSameItems && list.capability !== "resources";
    return (isFault ? fail : warn)(
      `${list.method} has ${hasSameItems ? "another order" : "other items"} ${who}.`,
      other.pages[0],
    );
  }

  const verdicts = [compare(await readList(channel, list, OTHER_CLIENT, 0), "for another client", false)];
  for (let instance = 1; instance < server.instances; instance += 1) {
    // A default may be the time at which the instance started.
    verdicts.push(compare(await readList(channel, list, {}, instance), `on instance ${instance + 1}`, true));
  }
  return verdicts;
}

export async function checkStableLists(wire: Wire): Promise<Verdict> {
  const verdicts = [];
  for (const list of declaredLists(wire.discovered)) verdicts.push(...(await checkStableList(wire, list)));
  return worst(verdicts, `Lists are the same for every client${wire.server.instances > 1 ? " and instance" : ""}.`);
}

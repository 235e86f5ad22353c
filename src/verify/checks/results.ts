import { type Exchange, outcomeOf, resultOf } from "../wire/exchange.ts";
import { isRecord } from "../wire/json.ts";
import { declaredLists, type List, readList } from "../wire/lists.ts";
import { fail, pass, type Verdict, warn, type Wire, worst } from "./check.ts";

function cacheFaults(exchange: Exchange): string[] {
  const { resultType, ttlMs, cacheScope } = resultOf(exchange) ?? {};
  return [
    ...(resultType === "complete" ? [] : ['resultType "complete"']),
    ...(typeof ttlMs === "number" && Number.isInteger(ttlMs) && ttlMs >= 0 ? [] : ["a ttlMs of 0 or more"]),
    ...(cacheScope === "private" || cacheScope === "public" ? [] : ['a cacheScope of "private" or "public"']),
  ];
}

export async function checkDiscover({ discovery, discovered }: Wire): Promise<Verdict> {
  const faults = [...cacheFaults(discovery), ...(isRecord(discovered.capabilities) ? [] : ["capabilities"])];
  if (faults.length > 0) return fail(`The result of server/discover lacks ${faults.join(", ")}.`, discovery);
  return pass("server/discover gives versions, capabilities and cache fields.");
}

async function checkList({ channel, legacy }: Wire, list: List): Promise<Verdict | undefined> {
  const { pages, items, isEndless } = await readList(channel, list);
  const last = pages.at(-1) ?? pages[0];
  if (isEndless) return fail(`The pages of ${list.method} never end: nextCursor is always set.`, last);
  if (!items && resultOf(last)) return fail(`The result of ${list.method} has no "${list.name}" array.`, last);
  if (!items) {
    const message = `${list.method}${pages.length > 1 ? `, page ${pages.length},` : ""} ${outcomeOf(last)}.`;
    const didWork = legacy ? legacy.observations[0][list.name] !== undefined : list.name !== "resourceTemplates";
    if (didWork || pages.length > 1) return fail(message, last);
    // Templates have no capability of their own, so a server without any need not answer.
    return list.name === "resourceTemplates" ? undefined : warn(`${message} It fails for 2025 clients too.`, last);
  }
  const faulty = pages.find((page) => cacheFaults(page).length > 0);
  return faulty && fail(`The result of ${list.method} lacks ${cacheFaults(faulty).join(", ")}.`, faulty);
}

export async function checkLists(wire: Wire): Promise<Verdict> {
  const verdicts = [];
  for (const list of declaredLists(wire.discovered)) verdicts.push(await checkList(wire, list));
  return worst(verdicts, "Every page of every declared list has resultType, ttlMs and cacheScope.");
}

import { type Exchange, modernRequest, outcomeOf, resultOf } from "../wire/exchange.ts";
import { FEW_READS, type Read, readsOf, subjectOf } from "../observation/reads.ts";
import { patience } from "../wire/target.ts";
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
  if (faulty) return fail(`The result of ${list.method} lacks ${cacheFaults(faulty).join(", ")}.`, faulty);
  const stray = pages.find((page) => resultOf(page)?.cacheScope !== resultOf(pages[0])?.cacheScope);
  return stray && fail(`The pages of ${list.method} differ in cacheScope, which must be the same on all.`, stray);
}

export async function checkLists(wire: Wire): Promise<Verdict> {
  const verdicts = [];
  for (const list of declaredLists(wire.discovered)) verdicts.push(await checkList(wire, list));
  return worst(verdicts, "Every page of every declared list has resultType, ttlMs and cacheScope.");
}

/** An error may be the resource's own, so only what is served is judged. */
async function checkRead({ channel, target }: Wire, read: Read): Promise<Verdict | undefined> {
  const exchange = await channel.send({ ...modernRequest(read.method, read.params), timeoutMs: patience(target) });
  const result = resultOf(exchange);
  if (!result || result.resultType === "input_required") return undefined;
  const faults = cacheFaults(exchange).filter(
    (fault) => read.method === "resources/read" || fault.startsWith("resultType"),
  );
  // What it holds may be private, so it stays out of the report.
  return faults.length > 0 ? fail(`The result for ${subjectOf(read)} lacks ${faults.join(", ")}.`) : undefined;
}

export async function checkReads(wire: Wire): Promise<Verdict | undefined> {
  const wasQuick = (read: Read): boolean =>
    wire.seen?.reads?.some(({ subject }) => subject === subjectOf(read)) === true;
  const verdicts = [];
  for (const read of readsOf(wire.seen ?? {}, FEW_READS).filter(wasQuick)) verdicts.push(await checkRead(wire, read));
  return verdicts.length > 0
    ? worst(verdicts, "The resources and prompts that are read have their result fields.")
    : undefined;
}

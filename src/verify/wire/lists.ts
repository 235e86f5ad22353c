import { type Exchange, modernRequest, resultOf, type Sender } from "./exchange.ts";
import { isRecord, type JsonObject } from "./json.ts";
import type { Channel } from "./server.ts";

/** `name` is the result's member, and `key` identifies an item in it. */
export const LISTS = [
  { name: "tools", noun: "tool", method: "tools/list", capability: "tools", key: "name" },
  { name: "prompts", noun: "prompt", method: "prompts/list", capability: "prompts", key: "name" },
  { name: "resources", noun: "resource", method: "resources/list", capability: "resources", key: "uri" },
  {
    name: "resourceTemplates",
    noun: "resource template",
    method: "resources/templates/list",
    capability: "resources",
    key: "uriTemplate",
  },
] as const;

export type List = (typeof LISTS)[number];
export type ListName = List["name"];

export interface Listed {
  readonly pages: readonly [Exchange, ...Exchange[]];
  /** Undefined if the last page is no list. */
  readonly items?: readonly JsonObject[];
  readonly isEndless?: boolean;
}

const MAX_PAGES = 500;

export function declaredLists(discovered: JsonObject): List[] {
  const { capabilities } = discovered;
  return LISTS.filter(({ capability }) => isRecord(capabilities) && capabilities[capability]);
}

/** Without an `instance`, the pages come from the instances in turn. */
export async function readList(channel: Channel, list: List, sender: Sender = {}, instance?: number): Promise<Listed> {
  const ask = (params: JsonObject): Promise<Exchange> =>
    channel.send({ ...modernRequest(list.method, params, sender), instance });
  let page = await ask({});
  const pages: [Exchange, ...Exchange[]] = [page];
  const cursors = new Set<string>();
  let items: JsonObject[] = [];
  for (;;) {
    const { [list.name]: found, nextCursor: cursor } = resultOf(page) ?? {};
    if (!Array.isArray(found)) return { pages };
    items = items.concat(found.filter(isRecord));
    if (typeof cursor !== "string") return { pages, items };
    if (cursors.has(cursor) || cursors.add(cursor).size === MAX_PAGES) return { pages, items, isEndless: true };
    pages.push((page = await ask({ cursor })));
  }
}

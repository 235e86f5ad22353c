import { isRecord, type JsonObject } from "../wire/json.ts";
import type { Connection, Lists } from "./client.ts";

/** A request for a listed resource or prompt. */
export type Read =
  | { readonly method: "resources/read"; readonly params: { readonly uri: string } }
  | {
      readonly method: "prompts/get";
      readonly params: { readonly name: string; readonly arguments: Record<string, string> };
    };

/** How many of each kind are read from a server that is not confined. */
export const FEW_READS = 3;

function promptArguments({ arguments: list }: JsonObject): Record<string, string> {
  const required = Array.isArray(list) ? list.filter(isRecord).filter((each) => each.required) : [];
  return Object.fromEntries(required.map(({ name }) => [name, "1"]));
}

/** Sorted, so that a list in another order gives the same ones. */
export function readsOf({ resources = [], prompts = [] }: Lists, most: number): Read[] {
  const first = (items: readonly JsonObject[], key: string): JsonObject[] =>
    [...items].sort((a, b) => (String(a[key]) < String(b[key]) ? -1 : 1)).slice(0, most);
  return [
    ...first(resources, "uri").map(({ uri }): Read => ({ method: "resources/read", params: { uri: String(uri) } })),
    ...first(prompts, "name").map((prompt): Read => ({
      method: "prompts/get",
      params: { name: String(prompt.name), arguments: promptArguments(prompt) },
    })),
  ];
}

export function subjectOf(read: Read): string {
  return read.method === "prompts/get"
    ? `prompt ${JSON.stringify(read.params.name)}`
    : `resource ${JSON.stringify(read.params.uri)}`;
}

/** Gives a resource's contents, or a prompt's messages. */
export function send({ client, limited }: Connection, read: Read, timeoutMs?: number): Promise<unknown> {
  return limited<unknown>(
    async (options) =>
      read.method === "prompts/get"
        ? (await client.getPrompt(read.params, options)).messages
        : (await client.readResource(read.params, options)).contents,
    timeoutMs,
  );
}

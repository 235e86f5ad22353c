import { expect, test } from "vitest";
import { typeErrors } from "../support/index.ts";
import { manifest, SERVER, TSCONFIG, upgraded, V1 } from "./projects.ts";

const upgradedFrom = (range, source) =>
  upgraded({
    "package.json": manifest({ [V1]: range, zod: "^4.2.0" }, { devDependencies: { "@types/node": "^20.0.0" } }),
    "tsconfig.json": TSCONFIG,
    "index.ts": `import { z } from "zod";\n${SERVER}${source}\nvoid [server, z];\n`,
  });

test("content with members of the project's own still type-checks", async () => {
  const after = upgradedFrom(
    "1.12.0",
    `import type { CallToolResult, ReadResourceResult, TextContent } from "${V1}/types.js";
export async function tide(): Promise<CallToolResult> {
  return { content: [{ type: "text", text: "{}", mimeType: "application/json" }, { type: "text", text: "plain" }] };
}
export const chart = (): CallToolResult => ({
  content: [{ type: "resource", resource: { uri: "chart://1", blob: "", name: "chart" } }],
});
export const page: ReadResourceResult = { contents: [{ uri: "page://1", text: "", title: "Page" }] };
export const line: TextContent = { type: "text", text: "", language: "en" };
export const field = { type: "text", label: "Name" };`,
  );
  expect(await typeErrors(after)).toBe("");
  expect(after["index.ts"]).toContain('{ type: "text", text: "plain" }]');
  expect(after["index.ts"]).toContain('{ type: "text", label: "Name" };');
});

test("a handler that declares an optional argument as `T | undefined` still type-checks", async () => {
  const after = upgradedFrom(
    "^1.25.0",
    `interface Query { port: string; day: number | undefined }
export interface Other { day: number | undefined }
const inputSchema = { port: z.string(), day: z.number().optional() };
server.registerTool("a", { inputSchema }, async ({ port }: Query) => ({ content: [{ type: "text", text: port }] }));
server.tool("b", inputSchema, async ({ port }: { port: string; day: undefined | number }) => ({
  content: [{ type: "text", text: port }],
}));`,
  );
  expect(await typeErrors(after)).toBe("");
  expect(after["index.ts"]).toContain("interface Other { day: number | undefined }");
});

test("a handler on a server that is typed as `any` keeps its untyped request", async () => {
  const after = upgradedFrom(
    "^1.25.0",
    `import { CallToolRequestSchema, ListToolsRequestSchema } from "${V1}/types.js";
const low: any = server.server;
low.setRequestHandler(CallToolRequestSchema, async (request) => ({ name: request.params.name }));
low.setRequestHandler(ListToolsRequestSchema, async (request): Promise<object> => ({ at: request.params.cursor }));`,
  );
  expect(await typeErrors({ ...after, "tsconfig.json": TSCONFIG.replace('"strict":true', '"strict":false') })).toBe("");
});

test("types that are derived from the SDK's still type-check", async () => {
  const after = upgradedFrom(
    "^1.25.0",
    `import type { McpServer as Mcp, ToolCallback } from "${V1}/server/mcp.js";
import type { RequestHandlerExtra } from "${V1}/shared/protocol.js";
import type { CallToolResult, ServerNotification, ServerRequest, Tool } from "${V1}/types.js";
export type Send = RequestHandlerExtra<ServerRequest, ServerNotification>["sendNotification"];
export const schemaOf = (properties: Record<string, object>): Tool["inputSchema"] => ({ type: "object", properties });
export const height = (given: CallToolResult["structuredContent"]) => given?.height;
export function depth(result: CallToolResult) {
  const { structuredContent } = result;
  return structuredContent?.depth;
}
const who = (extra: Parameters<ToolCallback<{}>>[1]) => extra.authInfo?.clientId ?? "";
export function add(target: Pick<Mcp, "tool">): ReturnType<typeof server.tool> {
  return target.tool("who", { a: z.string() }, ({ a }, extra) => ({ content: [{ type: "text", text: a + who(extra) }] }));
}`,
  );
  expect(await typeErrors(after)).toBe("");
  expect(after["index.ts"]).toContain('Pick<Mcp, "registerTool">): ReturnType<typeof server.registerTool>');
});

test("a generic tool with an output schema, whose handler reads its context, still type-checks", async () => {
  const after = upgradedFrom(
    "^1.25.0",
    `import type { ToolCallback } from "${V1}/server/mcp.js";
import type { RequestHandlerExtra } from "${V1}/shared/protocol.js";
import type { CallToolResult, ServerNotification, ServerRequest } from "${V1}/types.js";
type Fields = z.ZodObject<z.ZodRawShape>;
function handlerOf<Input extends Fields>(run: (input: z.infer<Input>, context: object) => string) {
  return async (input: z.infer<Input>, extra: RequestHandlerExtra<ServerRequest, ServerNotification>): Promise<CallToolResult> =>
    ({ content: [{ type: "text", text: run(input, { ...extra }) }] });
}
export function add<Input extends Fields, Output extends Fields>(inputSchema: Input, outputSchema: Output, title?: string) {
  const handler = handlerOf<Input>((input, context) => JSON.stringify([input, context]));
  server.registerTool("a", { inputSchema, outputSchema }, handler as ToolCallback<Input>);
  server.registerTool("b", { inputSchema, outputSchema, ...(title && { title }) }, handler as ToolCallback<Input>);
}`,
  );
  expect(after["index.ts"]).toContain("passingExtra");
  expect(await typeErrors(after)).toBe("");
});

import type { McpHttpHandler } from "@modelcontextprotocol/server";

/** Answers 2025 clients in plain JSON, as `enableJsonResponse` did. A handler frames its answers to them as events. */
export function answeringInJson(handler: McpHttpHandler, isWanted: boolean | undefined): McpHttpHandler {
  return {
    ...handler,
    fetch: async (request, options) => {
      const response = await handler.fetch(request, options);
      const isModern = (request.headers.get("mcp-protocol-version") ?? "") >= "2026-07-28";
      if (!isWanted || isModern || !response.headers.get("content-type")?.includes("event-stream")) return response;
      const events = (await response.text()).split("\n").filter((line) => line.startsWith("data: {"));
      const answers = events.map((line) => JSON.parse(line.slice(6)) as object).filter((one) => !("method" in one));
      const body = JSON.stringify(answers.length === 1 ? answers[0] : answers);
      return new Response(body, { headers: { "content-type": "application/json" } });
    },
  };
}

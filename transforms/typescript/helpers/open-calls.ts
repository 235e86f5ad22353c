import type { McpHttpHandler } from "@modelcontextprotocol/server";

const openCalls = new Set<AbortController>();

/** Ends the responses that are still open, so that the listener can close. */
export function endOpenCalls(): void {
  for (const call of openCalls) call.abort();
  openCalls.clear();
}

/** A handler whose responses `endOpenCalls` ends. Its own `close` leaves out 2025 clients, and cannot be undone. */
export function withEndableCalls(handler: McpHttpHandler): McpHttpHandler {
  return {
    ...handler,
    fetch: async (request, options) => {
      const call = new AbortController();
      openCalls.add(call);
      const ended = new Promise<Response>((resolve) => {
        call.signal.addEventListener("abort", () => resolve(new Response(null, { status: 503 })));
      });
      const response = await Promise.race([handler.fetch(request, options), ended]);
      const { readable, writable } = new TransformStream();
      const forget = (): void => void openCalls.delete(call);
      void Promise.resolve(response.body?.pipeTo(writable, { signal: call.signal })).then(forget, forget);
      return response.body ? new Response(readable, response) : response;
    },
  };
}

import { serveStdio, type ServeStdioOptions, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { lowLevel } from "./modern-requests.ts";
import { type AnyServer, callMethod, copyOf, wrapMethods } from "./templates.ts";

// No rewrite calls for these. A helper file that is written anew keeps them for the code that imports them.

/** `serveStdio` for a template. Its `close()` and `onclose` concern the connection, as they did. */
export function serveStdioCopies(template: AnyServer, options: ServeStdioOptions = {}): void {
  const server = lowLevel(template);
  const transport = options.transport ?? new StdioServerTransport();
  const before = { onmessage: transport.onmessage, onerror: transport.onerror, onclose: transport.onclose };
  const connection = serveStdio(() => copyOf(template), { onerror: console.error, ...options, transport });
  wrapMethods(server, "close", (own) => () => connection.close().then(() => own()));
  for (const hook of ["onmessage", "onerror", "onclose"] as const) {
    wrapMethods(transport, hook, (own) => (...args) => {
      if (before[hook]) callMethod(before, hook, args);
      own(...args);
      if (hook === "onclose") server.onclose?.();
    });
  }
}

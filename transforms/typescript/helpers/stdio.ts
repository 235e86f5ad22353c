import { Server } from "@modelcontextprotocol/server";
import type { Implementation, McpServer, ServerOptions, Transport } from "@modelcontextprotocol/server";
import { serveStdio, type ServeStdioOptions } from "@modelcontextprotocol/server/stdio";

type EraOptions = ServerOptions & ServeStdioOptions & { serverInfo: Implementation };

/** `server.connect(io)` for either era. A stand-in answers discovery, so that a probe does not fix the server's era. */
export async function connectEitherEra(server: McpServer | Server, io: Transport, options: EraOptions): Promise<void> {
  const capabilities = ("setRequestHandler" in server ? server : server.server).getCapabilities();
  const rest: Transport = { start: async () => {}, send: (message) => io.send(message), close: () => io.close() };
  const stub = { ...rest };
  serveStdio(() => new Server(options.serverInfo, { ...options, capabilities }), { transport: stub, legacy: "reject" });
  serveStdio(() => server, { onerror: console.error, ...options, transport: rest });
  io.onmessage = (sent) => ("method" in sent && sent.method === "server/discover" ? stub : rest).onmessage?.(sent);
  io.onerror = (error) => rest.onerror?.(error);
  io.onclose = () => rest.onclose?.();
  await io.start();
}

/** `connectEitherEra` connects the server at the first message. This lets it notify and close before that, too. */
export function connectStandingBy(server: McpServer | Server, io: Transport, options: EraOptions): Promise<void> {
  const low = "setRequestHandler" in server ? server : server.server;
  const [notify, close] = [low.notification.bind(low), low.close.bind(low)];
  low.notification = async (...args) => low.transport && notify(...args);
  low.close = () => (low.transport ? close() : io.close());
  const connecting = connectEitherEra(server, io, options);
  const { onclose } = io;
  io.onclose = () => {
    if (!low.transport && !low.getNegotiatedProtocolVersion()) low.onclose?.();
    onclose?.();
  };
  return connecting;
}

/** The callbacks that a transport has by now are still called once it is served, as `connect` saw to. */
export function keepingCallbacks(io: Transport): Transport {
  const start = io.start.bind(io);
  const own = ["onmessage", "onerror", "onclose"].map((name) => [name, Reflect.get(io, name)]);
  io.start = () => {
    for (const [name, first] of own) {
      const second = Reflect.get(io, name);
      Reflect.set(io, name, (...args: unknown[]) => [first, second].forEach((callback) => callback?.(...args)));
    }
    return start();
  };
  return io;
}

/** What a server says of itself. The SDK keeps that private, so pass it by hand before you raise the SDK's version. */
export function introductionOf(server: McpServer | Server): { serverInfo: Implementation; instructions: string } {
  const low = "setRequestHandler" in server ? server : server.server;
  const serverInfo = Reflect.get(low, "_serverInfo");
  if (!serverInfo) throw new Error("This version of the MCP SDK has no Server._serverInfo, which mcp-compat needs");
  return { serverInfo, instructions: Reflect.get(low, "_instructions") };
}

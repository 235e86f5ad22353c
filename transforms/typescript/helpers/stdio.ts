import { Server } from "@modelcontextprotocol/server";
import type { Implementation, McpServer, ServerOptions, Transport } from "@modelcontextprotocol/server";
import { serveStdio, type ServeStdioOptions } from "@modelcontextprotocol/server/stdio";

/** `server.connect(wire)` for either era. A stand-in answers discovery, so that a probe does not fix the era. */
export async function connectEitherEra(
  server: McpServer | Server,
  wire: Transport,
  options: ServerOptions & ServeStdioOptions & { serverInfo: Implementation },
): Promise<void> {
  const rest: Transport = { start: async () => {}, send: wire.send.bind(wire), close: () => wire.close() };
  const probe = { ...rest };
  const low = "setRequestHandler" in server ? server : server.server;
  const standIn = (): Server => new Server(options.serverInfo, { ...options, capabilities: low.getCapabilities() });
  serveStdio(standIn, { legacy: "reject", transport: probe });
  serveStdio(() => server, { onerror: console.error, ...options, transport: rest });
  wire.onmessage = (sent) => ("method" in sent && sent.method === "server/discover" ? probe : rest).onmessage?.(sent);
  wire.onerror = (error) => rest.onerror?.(error);
  wire.onclose = () => rest.onclose?.();
  await wire.start();
}

/** `connectEitherEra` connects the server at the first message. This lets it notify and close before that, too. */
export function connectStandingBy(...[server, wire, options]: Parameters<typeof connectEitherEra>): Promise<void> {
  const low = "setRequestHandler" in server ? server : server.server;
  const [notify, close] = [low.notification.bind(low), low.close.bind(low)];
  low.notification = async (...args) => low.transport && notify(...args);
  low.close = () => (low.transport ? close() : wire.close());
  const connecting = connectEitherEra(server, wire, options);
  const { onclose } = wire;
  wire.onclose = () => {
    if (!low.transport && !low.getNegotiatedProtocolVersion()) low.onclose?.();
    onclose?.();
  };
  return connecting;
}

/** The callbacks that a transport has by now are still called once it is served, as `connect` saw to. */
export function keepingCallbacks(wire: Transport): Transport {
  const start = wire.start.bind(wire);
  const own = ["onmessage", "onerror", "onclose"].map((name) => [name, Reflect.get(wire, name)]);
  wire.start = () => {
    for (const [name, first] of own) {
      const second = Reflect.get(wire, name);
      Reflect.set(wire, name, (...args: unknown[]) => [first, second].forEach((callback) => callback?.(...args)));
    }
    return start();
  };
  return wire;
}

/** What a server says of itself. The SDK keeps that private, so pass it by hand before you raise the SDK's version. */
export function introductionOf(server: McpServer | Server): { serverInfo: Implementation; instructions: string } {
  const low = "setRequestHandler" in server ? server : server.server;
  const serverInfo = Reflect.get(low, "_serverInfo");
  if (!serverInfo) throw new Error("This version of the MCP SDK has no Server._serverInfo, which mcp-compat needs");
  return { serverInfo, instructions: Reflect.get(low, "_instructions") };
}

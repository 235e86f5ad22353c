// Whole modules, since a formatter would give each name of a list its own line.
import * as sdk from "@modelcontextprotocol/server";
import * as stdio from "@modelcontextprotocol/server/stdio";

type Serving = sdk.ServerOptions & stdio.ServeStdioOptions & { serverInfo: sdk.Implementation };

/** `server.connect(io)` for either era. A stand-in answers discovery, so that a probe does not fix the server's era. */
export function connectEitherEra(server: sdk.McpServer | sdk.Server, io: sdk.Transport, opts: Serving): Promise<void> {
  const low = "setRequestHandler" in server ? server : server.server;
  const about = { ...opts, capabilities: low.getCapabilities() };
  const standIn = (): sdk.Server => new sdk.Server(opts.serverInfo, about);
  const rest: sdk.Transport = { start: async () => {}, send: (message) => io.send(message), close: () => io.close() };
  const stub = { ...rest };
  stdio.serveStdio(standIn, { transport: stub, legacy: "reject" });
  stdio.serveStdio(() => server, { onerror: console.error, ...opts, transport: rest });
  io.onmessage = (sent) => ("method" in sent && sent.method === "server/discover" ? stub : rest).onmessage?.(sent);
  io.onerror = (error) => rest.onerror?.(error);
  io.onclose = () => rest.onclose?.();
  return io.start();
}

/** `connectEitherEra` connects the server at the first message. This lets it act as connected before that, too. */
export function connectStandingBy(server: sdk.McpServer | sdk.Server, io: sdk.Transport, opts: Serving): Promise<void> {
  const low = "setRequestHandler" in server ? server : server.server;
  const [notify, close] = [low.notification.bind(low), low.close.bind(low)];
  low.notification = async (...args) => low.transport && notify(...args);
  low.close = () => (low.transport ? close() : io.close());
  const connecting = connectEitherEra(server, io, opts);
  Object.assign(server, { isConnected: () => true });
  const { onclose } = io;
  io.onclose = () => {
    Object.assign(server, { isConnected: () => false });
    if (!low.transport && !low.getNegotiatedProtocolVersion()) low.onclose?.();
    onclose?.();
  };
  return connecting;
}

/** The callbacks that a transport has by now are still called once it is served, as `connect` saw to. */
export function keepingCallbacks(io: sdk.Transport): sdk.Transport {
  const start = io.start.bind(io);
  const callbackOf = (name: string) => Reflect.get(io, name) as ((...args: unknown[]) => void) | undefined;
  const own = ["onmessage", "onerror", "onclose"].map((name) => [name, callbackOf(name)] as const);
  io.start = () => {
    for (const [name, first] of own) {
      const second = callbackOf(name);
      Reflect.set(io, name, (...args: unknown[]) => [first, second].forEach((callback) => callback?.(...args)));
    }
    return start();
  };
  return io;
}

/** What a server says of itself. The SDK keeps that private, so pass it by hand before you raise the SDK's version. */
export function introductionOf(server: sdk.McpServer | sdk.Server): Serving {
  const low = "setRequestHandler" in server ? server : server.server;
  const serverInfo = Reflect.get(low, "_serverInfo") as Serving["serverInfo"] | undefined;
  if (!serverInfo) throw new Error("This version of the MCP SDK has no Server._serverInfo, which mcp-compat needs");
  return { serverInfo, instructions: Reflect.get(low, "_instructions") as string };
}

import { httpServer } from "./http-server.ts";
import type { Channel, Server } from "./server.ts";
import { starterFor } from "./start.ts";
import { stdioServer } from "./stdio-server.ts";
import type { Target } from "./target.ts";

/** Nothing that this starts outlives `use`. */
export async function withServer<Result>(
  target: Target,
  instances: number,
  use: (server: Server) => Promise<Result>,
): Promise<Result> {
  target.signal.throwIfAborted();
  const starter = await starterFor(target);
  const { standIn } = starter;
  let server: Server | undefined;
  try {
    server = target.urls.length > 0 ? await httpServer(target, starter, instances) : stdioServer(target, starter);
    return await use({ ...server, standIn });
  } finally {
    await server?.stop();
    standIn?.close();
  }
}

export async function withChannel<Result>(server: Server, use: (channel: Channel) => Promise<Result>): Promise<Result> {
  const channel = await server.openChannel();
  try {
    return await use(channel);
  } finally {
    await channel.close();
  }
}

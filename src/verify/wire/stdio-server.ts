import type { JSONRPCMessage, Transport } from "@modelcontextprotocol/client";
import { messageOf } from "../../core/failure.ts";
import { type Child, startChild } from "../process/child.ts";
import type { Exchange, Probe } from "./exchange.ts";
import { FLOODED, pipeTransport } from "./pipe.ts";
import type { Channel, Server } from "./server.ts";
import { abortable, type Target, withDeadline } from "./target.ts";

/** Starts a process for each conversation, as a host does. They run one at a time, since a server may hold a lock. */
export function stdioServer(target: Target): Server {
  const { command, cwd, env } = target;
  let child: Child | undefined;
  let trouble: string | undefined;
  let noise: string | undefined;

  function start(): Transport {
    const started = (child = startChild({ command, cwd, env }));
    let isWanted = true;
    trouble = undefined;
    void started.exited.then(({ how }) => isWanted && (trouble ??= `the server ${how}`));
    const transport = pipeTransport(started, {
      onNoise: (line) => (noise ??= line),
      onFlood: () => (trouble = FLOODED),
    });
    transport.close = () => {
      isWanted = false;
      return started.stop();
    };
    return transport;
  }

  async function openChannel(): Promise<Channel> {
    const transport = start();
    const waiting = new Map<unknown, (answer: unknown) => void>();
    const closed = new Promise<undefined>((resolve) => (transport.onclose = () => resolve(undefined)));
    transport.onmessage = (message) => {
      if ("method" in message) return;
      // A server that cannot read a request answers without its id.
      const id = message.id ?? waiting.keys().next().value;
      waiting.get(id)?.(message);
      waiting.delete(id);
    };
    await transport.start();

    const send = ({ body }: Probe): Promise<Exchange> =>
      withDeadline(target, async (signal) => {
        const request = { body };
        const answered = new Promise((resolve) => waiting.set(body?.id, resolve));
        try {
          await transport.send(body as JSONRPCMessage);
          const answer = await abortable(Promise.race([answered, closed]), signal);
          return answer ? { request, response: { body: answer } } : { request, failure: trouble };
        } catch (error) {
          return { request, failure: messageOf(error) };
        } finally {
          waiting.delete(body?.id);
        }
      });
    return { send, close: () => transport.close() };
  }

  return {
    transport: "stdio",
    instances: 1,
    openChannel,
    transportsFor: () => [start],
    trouble: () => trouble,
    noise: () => noise,
    stderrTail: () => child?.stderrTail() ?? "",
    stop: async () => child?.stop(),
  };
}

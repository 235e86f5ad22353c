import type { JSONRPCMessage, Transport } from "@modelcontextprotocol/client";
import { messageOf } from "../../core/failure.ts";
import type { Child } from "../process/child.ts";
import { type Exchange, isAcknowledgement, type Probe } from "./exchange.ts";
import { FLOODED, pipeTransport } from "./pipe.ts";
import type { Channel, Server } from "./server.ts";
import type { Starter } from "./start.ts";
import { abortable, type Target, withDeadline } from "./target.ts";

/** Starts a process for each conversation, as a host does. They run one at a time, since a server may hold a lock. */
export function stdioServer(target: Target, starter: Starter): Server {
  let child: Child | undefined;
  let trouble: string | undefined;
  let noise: string | undefined;

  function start(): Transport {
    const started = (child = starter.start());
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
      if ("method" in message && !isAcknowledgement(message)) return;
      // A server that cannot read a request answers without its id.
      const id = ("id" in message ? message.id : undefined) ?? waiting.keys().next().value;
      waiting.get(id)?.(message);
      waiting.delete(id);
    };
    await transport.start();

    const send = ({ body, timeoutMs = target.timeoutMs }: Probe): Promise<Exchange> =>
      withDeadline({ ...target, timeoutMs }, async (signal) => {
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

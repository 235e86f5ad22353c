import type { JSONRPCMessage, Transport } from "@modelcontextprotocol/client";
import type { Child } from "../process/child.ts";
import { isRecord, parseJson } from "./json.ts";

export interface PipeEvents {
  /** A line on stdout that is no JSON-RPC message. */
  readonly onNoise?: (line: string) => void;
  readonly onFlood?: () => void;
}

/** More than any honest server says in one conversation. */
export const FLOOD_CHARACTERS = 64 * 1024 * 1024;
const FLOOD_LINES = 50_000;
export const FLOODED = "the server floods its output";

/**
 * MCP over a child's stdin and stdout. The SDK's own stdio transport would hide what is being tested: it drops
 * stray output, probes in a second process, and leaves grandchildren running.
 */
export function pipeTransport(child: Child, { onNoise, onFlood }: PipeEvents = {}): Transport {
  let pending = "";
  let characters = 0;
  let lines = 0;

  function receive(line: string): void {
    const message = line.trimStart().startsWith("{") ? parseJson(line) : undefined;
    if (isRecord(message) && message.jsonrpc === "2.0") transport.onmessage?.(message as JSONRPCMessage);
    else if (line.trim()) onNoise?.(line);
  }

  function read(text: string): void {
    const [rest = "", ...complete] = text.split("\n").reverse();
    characters += text.length;
    lines += complete.length;
    if (characters > FLOOD_CHARACTERS || lines > FLOOD_LINES) {
      child.stdout.destroy();
      onFlood?.();
      return void child.stop();
    }
    for (const line of complete.reverse()) {
      receive(pending + line);
      pending = "";
    }
    pending += rest;
  }

  const transport: Transport = {
    async start() {
      child.stdout.setEncoding("utf8").on("data", read);
      void child.exited.then(() => transport.onclose?.());
    },
    async send(message) {
      child.stdin.write(`${JSON.stringify(message)}\n`);
    },
    close: () => child.stop(),
  };
  return transport;
}

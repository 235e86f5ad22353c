import type { Transport } from "@modelcontextprotocol/client";
import type { StandIn } from "../stand-in/stand-in.ts";
import type { Era, Exchange, HeaderValues, Probe } from "./exchange.ts";

/** Carries bare requests. On stdio it is one process of its own. */
export interface Channel {
  send(probe: Probe): Promise<Exchange>;
  close(): Promise<void>;
}

/** The server under test, whichever way it is reached. */
export interface Server {
  readonly transport: "stdio" | "http";
  readonly instances: number;
  /** Of the first instance, over HTTP. */
  readonly url?: URL;
  /** What a confined server takes for other hosts. */
  readonly standIn?: StandIn;
  openChannel(): Promise<Channel>;
  /** The ways in which the official client may connect, to be tried in order. `credentials` replace the user's headers. */
  transportsFor(era: Era, credentials?: HeaderValues): (() => Transport)[];
  /** Says so if a process that should be running has died or flooded its output. */
  trouble(): string | undefined;
  /** The first line on stdout that was no message. */
  noise(): string | undefined;
  stderrTail(): string;
  stop(): Promise<void>;
}

import { randomInt } from "node:crypto";
import { availableParallelism } from "node:os";
import { isListening } from "../../src/verify/process/child.ts";

// Above the ports that fetch refuses, and below those that the system hands out.
const LOWEST = 10_100;
const HIGHEST = 32_000;

const WORKERS = availableParallelism();
const WORKER = Number(process.env.VITEST_POOL_ID) % WORKERS;
const SHARE = Math.floor((HIGHEST - LOWEST) / WORKERS);

let turn = randomInt(SHARE);

/** A port that no other worker takes. One from the system could go to another test before the server binds it. */
export async function ownPort(): Promise<number> {
  const port = LOWEST + WORKER * SHARE + (turn++ % SHARE);
  return (await isListening(new URL(`http://127.0.0.1:${port}`))) ? ownPort() : port;
}

import type { MigrationOptions } from "../../core/plan.ts";
import type { HeaderValues } from "./exchange.ts";
import type { JsonObject } from "./json.ts";

export interface NamedCall {
  readonly name: string;
  readonly arguments: JsonObject;
}

/** The server runs in the sandbox, where every tool may be called. */
export interface Exercise {
  /** Its variables. Of the target's own it gets only those that find programs. */
  readonly env: Readonly<Record<string, string>>;
  /** What it may read besides its project. */
  readonly readable?: readonly string[];
  /** False only confines the server, and makes up no calls. */
  readonly callsTools?: boolean;
}

/** How to reach a server, and what may be asked of it. */
export interface Target {
  /** Starts the server. Empty for one that is already running. */
  readonly command: readonly string[];
  /** Empty for stdio. With a command there is one, and `{port}` in it stands for a free port. */
  readonly urls: readonly string[];
  /** Where 2025 clients connect, if not at the URL's own path. */
  readonly legacyPath?: string;
  /** Names are in lower case. */
  readonly headers: HeaderValues;
  readonly calls: readonly NamedCall[];
  readonly legacy: MigrationOptions["legacy"];
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  readonly exercise?: Exercise;
  /** The limit on each wait. */
  readonly timeoutMs: number;
  readonly signal: AbortSignal;
  readonly onProgress?: (doing: string) => void;
}

export const PORT_PLACEHOLDER = "{port}";

export const callsTools = ({ exercise }: Target): boolean => exercise !== undefined && exercise.callsTools !== false;

/** The limit on a request that need not be answered. */
export const patience = ({ timeoutMs }: Target): number => Math.ceil(timeoutMs / 6);

/** A wait ran out. */
export class Silence extends Error {}

/** Runs one wait. Its signal fires when the time is up, and when the user interrupts. */
export async function withDeadline<Result>(
  target: Target,
  wait: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  target.signal.throwIfAborted();
  const deadline = new AbortController();
  const silence = `the server was silent for ${target.timeoutMs / 1000} s (--timeout)`;
  const timer = setTimeout(() => deadline.abort(new Silence(silence)), target.timeoutMs);
  try {
    const result = await wait(AbortSignal.any([target.signal, deadline.signal]));
    target.signal.throwIfAborted();
    return result;
  } finally {
    clearTimeout(timer);
  }
}

/** Stops waiting for work that takes no signal itself. */
export function abortable<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    signal.addEventListener("abort", () => reject(signal.reason), { once: true });
    work.then(resolve, reject);
  });
}

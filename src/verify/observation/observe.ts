import { messageOf } from "../../core/failure.ts";
import type { Era } from "../wire/exchange.ts";
import { mapStrings } from "../wire/json.ts";
import { redacted } from "../wire/redaction.ts";
import type { Server } from "../wire/server.ts";
import { type NamedCall, patience, Silence, type Target } from "../wire/target.ts";
import { connect, type Connection, type Heard, isRateLimit, listAll, type Lists, type Persona } from "./client.ts";
import { FEW_READS, readsOf, send, subjectOf } from "./reads.ts";

export interface Answer {
  /** An error result and a JSON-RPC error are both failures: the SDKs move errors between the two. */
  readonly failed: boolean;
  readonly content: unknown;
  readonly structuredContent?: unknown;
}

export interface AnsweredCall extends NamedCall, Answer {}

/** What the official client sees of a server. */
export interface Observation extends Lists {
  readonly instructions?: string;
  readonly calls: readonly AnsweredCall[];
  /** Whether some resources and prompts could be read. What they hold may be private, and is not kept. */
  readonly reads?: readonly { readonly subject: string; readonly failure?: string }[];
}

export interface Starts {
  /** Of one start, or of two. What differs between two is compared by its shape alone. */
  readonly observations: readonly [Observation, ...Observation[]];
}

export type Sighting =
  | {
      readonly observation: Observation;
      readonly heard: readonly Heard[];
      readonly failure?: undefined;
      readonly isLimited?: false;
    }
  | {
      readonly observation?: undefined;
      readonly heard?: undefined;
      readonly failure: string;
      readonly isLimited: boolean;
    };

const TIMESTAMP = /\b\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?/g;
const DAY_MS = 24 * 60 * 60 * 1000;

/** Two starts in a row show the same date, so observing twice cannot tell that it moves. */
export function withoutClock(text: string): string {
  return text.replaceAll(TIMESTAMP, (stamp) =>
    Math.abs(Date.parse(stamp) - Date.now()) < 2 * DAY_MS ? "[now]" : stamp,
  );
}

export const failedWith = (text: string): Answer => ({ failed: true, content: [{ type: "text", text }] });

/** Declining lets a tool's question make its round trip, and agrees to nothing on the user's behalf. */
const DECLINER: Persona = {
  capabilities: { elicitation: { form: {} } },
  prepare: (client) => client.setRequestHandler("elicitation/create", () => ({ action: "decline" })),
};

async function converse(connection: Connection, server: Server, target: Target): Promise<Observation> {
  const { client, limited } = connection;
  const lists = await listAll(connection);

  const calls: AnsweredCall[] = [];
  for (const call of target.calls) {
    try {
      const { isError, content, structuredContent } = await limited((options) => client.callTool({ ...call }, options));
      calls.push({ ...call, failed: isError === true, content, structuredContent });
    } catch (error) {
      calls.push({ ...call, ...failedWith(server.trouble() ?? messageOf(error)) });
    }
  }

  const reads = [];
  for (const read of readsOf(lists, FEW_READS)) {
    const error = await send(connection, read, patience(target)).then(
      () => undefined,
      (cause: unknown) => cause,
    );
    if (error instanceof Silence) break; // A slow resource is no fault.
    reads.push({ subject: subjectOf(read), failure: error === undefined ? undefined : messageOf(error) });
  }
  return { instructions: client.getInstructions(), ...lists, calls, reads };
}

/** Connects the official client, lists everything, makes the named calls and reads a little. */
export async function observe(server: Server, era: Era, target: Target): Promise<Sighting> {
  let connection: Connection | undefined;
  try {
    connection = await connect(server, era, target, DECLINER);
    const observation = mapStrings(redacted(await converse(connection, server, target), target), withoutClock);
    return { observation, heard: connection.heard };
  } catch (error) {
    return { failure: server.trouble() ?? messageOf(error), isLimited: isRateLimit(error) };
  } finally {
    await connection?.close();
    target.signal.throwIfAborted();
  }
}

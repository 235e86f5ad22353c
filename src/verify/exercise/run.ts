import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { SdkHttpError } from "@modelcontextprotocol/client";
import { messageOf } from "../../core/failure.ts";
import {
  connect,
  type Connection,
  type Heard,
  isRateLimit,
  listAll,
  type Lists,
  type Persona,
} from "../observation/client.ts";
import { type Answer, failedWith } from "../observation/observe.ts";
import { send } from "../observation/reads.ts";
import { SANDBOX_HOME } from "../sandbox/sandbox.ts";
import type { Connections, StandIn } from "../stand-in/stand-in.ts";
import type { Era } from "../wire/exchange.ts";
import { isRecord, mapStrings, parseJson } from "../wire/json.ts";
import { LISTS } from "../wire/lists.ts";
import { redacted, restored } from "../wire/redaction.ts";
import type { Server } from "../wire/server.ts";
import { Silence, type Target } from "../wire/target.ts";
import { withServer } from "../wire/with-server.ts";
import { madeUp } from "./arguments.ts";
import { projectTest, type Sent, sentFrom, steadier } from "./steady.ts";
import type { Caller, Step } from "./steps.ts";

export interface StepAnswer extends Answer {
  /** What the user was asked on the way. */
  readonly questions?: readonly string[];
  /** It names files of the project. */
  readonly isOfProject?: boolean;
}

/** Why a step has no answer. "refused" is a caller that cannot connect, and "limited" is HTTP 429. */
export type Mishap = "late" | "died" | "limited" | "refused";

/** What came of the steps on one fresh start. */
export interface Run {
  /** By step. They end early at a mishap. */
  readonly answers: readonly StepAnswer[];
  readonly mishap?: Mishap;
  readonly sent: readonly Sent[];
  readonly connections: Connections;
  readonly heard: readonly Heard[];
  readonly lastedMs: number;
}

/** A confined server with its first client connected. */
export interface Stage {
  /** With secrets hidden. */
  readonly lists: Lists;
  take(step: Step, timeoutMs: number): Promise<Mishap | undefined>;
  isResponsive(timeoutMs: number): Promise<boolean>;
  /** `lingerMs` keeps the server up for so long in all, for its timers' sake. */
  finish(mishap?: Mishap, lingerMs?: number): Promise<Run>;
}

/** No tool runs for a list, so whatever grows with these is made for each request. */
const IDLE_LISTS = 10;
/** For requests that nobody waits for. */
const SETTLE_MS = 250;

interface Asking {
  step?: Step;
  questions: string[];
}

/** Nothing real can come of it in the sandbox, so this client agrees. */
function personaOf(caller: Caller, asking: Asking): Persona {
  return {
    credentials: caller === "stranger" ? {} : undefined,
    capabilities: { elicitation: { form: {} }, sampling: {}, roots: {} },
    prepare(client) {
      client.setRequestHandler("roots/list", () => ({ roots: [{ uri: pathToFileURL(SANDBOX_HOME).href }] }));
      client.setRequestHandler("sampling/createMessage", () => ({
        role: "assistant",
        model: "stand-in",
        content: { type: "text", text: "sample" },
      }));
      client.setRequestHandler("elicitation/create", ({ params }) => {
        asking.questions.push(params.message);
        if (!("requestedSchema" in params) || (asking.step?.method === "tools/call" && asking.step.declines))
          return { action: "decline" };
        return {
          action: "accept",
          content: madeUp(params.requestedSchema, { seed: 1, withOptional: true }) as Record<string, string>,
        };
      });
    },
  };
}

async function answerTo(step: Step, connection: Connection, timeoutMs: number): Promise<Answer> {
  if (step.method !== "tools/call") return { failed: false, content: await send(connection, step, timeoutMs) };
  const { isError, content, structuredContent } = await connection.limited(
    (options) => connection.client.callTool({ ...step.params }, { ...options, onprogress: () => {} }),
    timeoutMs,
  );
  return { failed: isError === true, content, structuredContent };
}

/** A modern error may come with an HTTP status, and the client then quotes the whole body. */
function wordsOf(error: unknown): string {
  const body = error instanceof SdkHttpError ? parseJson(String(error.data.text)) : undefined;
  return isRecord(body) && isRecord(body.error) ? String(body.error.message) : messageOf(error);
}

async function openStage(
  server: Server,
  standIn: StandIn,
  era: Era,
  target: Target,
  clients: Map<Caller, Connection>,
): Promise<Stage> {
  const asking: Asking = { questions: [] };
  async function clientOf(caller: Caller): Promise<Connection> {
    const connection = clients.get(caller) ?? (await connect(server, era, target, personaOf(caller, asking)));
    clients.set(caller, connection);
    return connection;
  }
  const first = await clientOf("first");
  const began = Date.now();
  const lists = await listAll(first);
  const listed = LISTS.find(({ name }) => lists[name])?.name ?? "tools";
  await standIn.holding(async () => {
    for (let count = 0; count < IDLE_LISTS; count += 1) await first.list(listed).catch(() => {});
    await sleep(SETTLE_MS);
  });

  const steady = steadier(target, server.url);
  const tellsOfProject = projectTest(target);
  const answers: StepAnswer[] = [];
  const sent: Sent[] = [];
  const collect = (): unknown => sent.push(...standIn.take().map((each) => sentFrom(each, answers.length - 1, steady)));
  collect();
  const heardAtStart = first.heard.length;

  async function take(step: Step, timeoutMs: number): Promise<Mishap | undefined> {
    Object.assign(asking, { step, questions: [] });
    let answer: Answer;
    try {
      answer = await answerTo(restored(step, target), await clientOf(step.caller), timeoutMs);
    } catch (error) {
      target.signal.throwIfAborted();
      // A server that has dropped the connection takes a moment to be gone.
      if (Object(error).syscall || Object(error).code === "ECONNRESET") await sleep(2 * SETTLE_MS);
      if (server.trouble()) return "died";
      if (isRateLimit(error)) return "limited";
      if (!clients.has(step.caller)) return "refused";
      if (error instanceof Silence) return "late";
      answer = failedWith(wordsOf(error));
    }
    const questions = asking.questions.length > 0 ? asking.questions : undefined;
    const isOfProject = tellsOfProject(JSON.stringify(answer)) || undefined;
    answers.push(mapStrings({ ...answer, questions, isOfProject }, steady));
    collect();
    return undefined;
  }

  async function finish(mishap?: Mishap, lingerMs = 0): Promise<Run> {
    await sleep(Math.max(SETTLE_MS, began + lingerMs - Date.now()), undefined, { signal: target.signal }).catch(
      () => {},
    );
    collect();
    // What a 2025 server says as it starts depends on who is quicker.
    const all = [...clients.values()].flatMap(({ heard }) => heard).slice(era === "legacy" ? heardAtStart : 0);
    const heard = [...new Map(all.map((each) => [each.method, each])).values()];
    return { answers, mishap, sent, connections: standIn.connections(), heard, lastedMs: Date.now() - began };
  }

  const isResponsive = (timeoutMs: number): Promise<boolean> =>
    first
      .limited(() => first.list(listed), timeoutMs)
      .then(
        () => true,
        () => false,
      );
  return { lists: redacted(lists, target), take, isResponsive, finish };
}

/** Starts one instance afresh. Undefined if no client of that era can use it. */
export function withStage<Result>(
  target: Target,
  era: Era,
  use: (stage: Stage) => Promise<Result>,
): Promise<Result | undefined> {
  return withServer(target, 1, async (server) => {
    if (!server.standIn) throw new Error("Only a confined server may be exercised");
    const clients = new Map<Caller, Connection>();
    try {
      const stage = await openStage(server, server.standIn, era, target, clients).catch(() => undefined);
      return stage && (await use(stage));
    } finally {
      for (const connection of clients.values()) await connection.close();
      target.signal.throwIfAborted();
    }
  });
}

export async function replay(steps: readonly Step[], target: Target, era: Era, lingerMs?: number): Promise<Run> {
  target.onProgress?.(`Calling every tool as a ${era === "legacy" ? "2025" : "modern"} client`);
  const run = await withStage(target, era, async (stage) => {
    for (const step of steps) {
      const mishap = await stage.take(step, target.timeoutMs);
      if (mishap) return stage.finish(mishap);
    }
    return stage.finish(undefined, lingerMs);
  });
  return (
    run ?? { answers: [], mishap: "refused", sent: [], connections: { made: 0, mostAtOnce: 0 }, heard: [], lastedMs: 0 }
  );
}

import type { Refusal } from "../../core/refusal.ts";
import { optionOf } from "../model/options.ts";

import { type Run, runOf } from "../model/effects/effects.ts";
import { type Obstacle, obstacleToReplay } from "../proofs/replay.ts";
import { isChance, isClock, sourceThat } from "../model/effects/volatile.ts";
import { isKeptFromModern } from "../model/era-guards.ts";
import { EVERYWHERE, type Feature, refusalAt } from "./feature.ts";
import { type Message, QUESTIONS } from "../model/messages.ts";
import { CALLS, type Handler, handlersAt, HOOKS, serversOf, type Survey } from "../model/survey.ts";
import { untracedQuestions } from "./untraced.ts";

const SUBJECT: Readonly<Record<string, string>> = {
  "elicitation/create": "for input",
  "sampling/createMessage": "to sample a model",
  "roots/list": "for its roots",
};

/** Elicitation, sampling and roots. A question in a hook shares the fate of that hook. */
export function findQuestions(survey: Survey, hooks: readonly Feature[]): Feature[] {
  const runs = new Map<Handler, Run>();
  const runFor = (handler: Handler): Run => {
    const run = runs.get(handler) ?? runOf(survey.program, handler.reach);
    runs.set(handler, run);
    return run;
  };
  const asked = [
    ...survey.messages.filter(({ method, isRequest }) => isRequest && method !== "ping"),
    ...untracedQuestions(survey),
  ];
  return asked.flatMap((question): Feature | [] => {
    const { call, method, senders } = question;
    const servers = serversOf(survey, senders);
    const message = `The server asks the client ${SUBJECT[method] ?? "for an answer"}. In 2026-07-28 it cannot send a request, and must return \`input_required\`.`;
    const feature = { rule: "server-request", node: call, servers, message, needsSession: true } as const;
    const handlers = handlersAt(survey, call);
    const isLegacyOnly = (handler: Handler): boolean => isKeptFromModern(survey.program, handler.node);
    if (isKeptFromModern(survey.program, call) || (handlers.length > 0 && handlers.every(isLegacyOnly)))
      return { ...feature, breaks: [] };

    const refusal = obstacleOf(survey, question, handlers, runFor);
    const hook = hooks.find((found) => found.refusal && handlers.some(({ node }) => node === found.node));
    const inherited =
      !refusal && hook ? { refusal: hook.refusal, refusedOn: hook.refusedOn ?? EVERYWHERE } : { refusal };
    return { ...feature, breaks: EVERYWHERE, remedy: { adapters: ["askInRounds"] }, ...inherited };
  });
}

function refusalOf({ node, detail, isDoubt }: Obstacle): Refusal {
  return { ...refusalAt("unsafe-question", node, detail), isDoubt };
}

function obstacleOf(
  survey: Survey,
  { call, method, params }: Message,
  handlers: readonly Handler[],
  runFor: (handler: Handler) => Run,
): Refusal | undefined {
  const { program } = survey;
  if (!QUESTIONS.has(method))
    return refusalAt("unsafe-question", call, "Only elicitation, sampling and roots can be asked for in 2026-07-28.");
  const task = optionOf(program, params, "task");
  if (task) return refusalAt("legacy-tasks", task, "This asks the client to answer through a task.");
  if (handlers.length === 0)
    return refusalAt("unsafe-question", call, "No tool, prompt or resource handler was found that leads here.");
  if (method === "elicitation/create" && params) {
    const mode = optionOf(program, params, "mode");
    if (mode && program.constantOf(mode) === "url") {
      return refusalAt(
        "unsafe-question",
        mode,
        "2026-07-28 has no notice that a URL elicitation is complete, so the handler must check for itself.",
      );
    }
    const volatile = sourceThat(
      survey.program,
      params,
      (part) => isChance(survey.program, part) || isClock(survey.program, part),
    );
    if (volatile)
      return refusalAt(
        "unsafe-question",
        volatile,
        "This makes the question differ each time, so no answer would match it.",
      );
  }
  const isAccepted = (obstacle: Obstacle): boolean =>
    !!survey.options.waivers?.waives(survey.snapshot, refusalOf(obstacle));
  for (const handler of handlers.filter((found) => !HOOKS.has(found.method))) {
    if (!CALLS.has(handler.method)) {
      return refusalAt(
        "unsafe-question",
        call,
        `A handler of ${handler.method ?? "a custom method"} leads here, and cannot answer with a question.`,
      );
    }
    const obstacle = obstacleToReplay(runFor(handler), handler.functions, call, new Set(), isAccepted);
    if (obstacle) return refusalOf(obstacle);
  }
  return undefined;
}

import type { Lists } from "../observation/client.ts";
import { type Read, readsOf, subjectOf } from "../observation/reads.ts";
import type { JsonObject } from "../wire/json.ts";
import type { NamedCall } from "../wire/target.ts";
import { type Choice, madeUp, madeUpInvalid } from "./arguments.ts";

export const CALLERS = {
  first: "",
  second: " for a second client",
  stranger: " for a client with no credentials",
} as const;

export type Caller = keyof typeof CALLERS;

export interface Call {
  readonly method: "tools/call";
  readonly params: NamedCall;
  /** Its arguments break the schema, so only whether it fails is compared. */
  readonly isInvalid?: boolean;
  /** A question is declined. Otherwise it is answered with made-up values. */
  readonly declines?: boolean;
}

/** One request of an exercise. */
export type Step = (Call | Read) & { readonly caller: Caller };

const MANY_READS = 20;
/** A limit or a quota shows only after several calls. They are shared out among the tools. */
const REPEATS = { inAll: 36, ofOneTool: 12 };

/** The SDKs differ in what they match and decode. */
const TEMPLATE_VALUES = ["1", "a%20b%2Fc", "1.5,2:3"];

export function subjectOfStep(step: Step): string {
  return step.method === "tools/call" ? `tool ${JSON.stringify(step.params.name)}` : subjectOf(step);
}

function templateReads({ resourceTemplates = [] }: Lists): Read[] {
  const uris = resourceTemplates.slice(0, MANY_READS).flatMap(({ uriTemplate }) =>
    TEMPLATE_VALUES.map((value) =>
      String(uriTemplate)
        .replaceAll(/\{[?&#;][^}]*\}/g, "")
        .replaceAll(/\{([./]?)[^}]*\}/g, (_expression, lead: string) => lead + value),
    ),
  );
  return [...new Set(uris)].map((uri) => ({ method: "resources/read", params: { uri } }));
}

/** What to ask of a server with these lists. `others` are the callers besides the first. */
export function stepsFor(lists: Lists, others: readonly Caller[]): Step[] {
  const { tools = [] } = lists;
  const call = (caller: Caller, { name }: JsonObject, values: JsonObject): Call & Step => ({
    caller,
    method: "tools/call",
    params: { name: String(name), arguments: values },
  });
  const round = (caller: Caller, choice: Choice): Step[] =>
    tools.map((tool) => call(caller, tool, madeUp(tool.inputSchema, choice)));
  const least = { seed: 1, withOptional: false };
  const again = round("first", least);
  const repeats = Math.min(REPEATS.ofOneTool, Math.floor(REPEATS.inAll / tools.length));

  return [
    ...again.map((step) => ({ ...step, declines: true })),
    ...[...readsOf(lists, MANY_READS), ...templateReads(lists)].map((read): Step => ({ ...read, caller: "first" })),
    ...round("first", { seed: 1, withOptional: true }),
    // In the other order, so that each tool also meets what those after it have left behind.
    ...(others.includes("second") ? round("second", { ...least, seed: 2 }).reverse() : []),
    ...again,
    ...(others.includes("stranger") ? round("stranger", least) : []),
    ...Array.from({ length: repeats }, () => again).flat(),
    ...tools.flatMap((tool) => {
      const values = madeUpInvalid(tool.inputSchema);
      return values ? [{ ...call("first", tool, values), isInvalid: true }] : [];
    }),
  ];
}

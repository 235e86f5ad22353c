import { resolve } from "node:path";
import { z } from "zod";
import { readJsonFile } from "../engine/json-file.ts";
import { printableJson } from "../report/printable.ts";
import { CALLERS } from "./exercise/steps.ts";
import { DOORS, STRANGERS } from "./observation/guards.ts";
import type { Recording } from "./recording.ts";
import { isRecord } from "./wire/json.ts";

const FORMAT = "mcp-migrate-recording";
const VERSION = 2;

const keyOf = <Key extends string>(table: Record<Key, unknown>) => z.enum(Object.keys(table) as Key[]);
const object = z.record(z.string(), z.unknown());
const texts = z.record(z.string(), z.string());
const list = z.array(object).optional();
const era = z.enum(["legacy", "modern"]);
const strangers = z.array(keyOf(STRANGERS));
const call = z.object({ name: z.string(), arguments: object });
const answer = z.object({ failed: z.boolean(), content: z.unknown(), structuredContent: z.unknown().optional() });

const observation = z.object({
  instructions: z.string().optional(),
  tools: list,
  prompts: list,
  resources: list,
  resourceTemplates: list,
  calls: z.array(call.extend(answer.shape)),
  reads: z.array(z.object({ subject: z.string(), failure: z.string().optional() })).optional(),
});

const caller = z.object({ caller: keyOf(CALLERS) });
const step = z.discriminatedUnion("method", [
  caller.extend({
    method: z.literal("tools/call"),
    params: call,
    isInvalid: z.boolean().optional(),
    declines: z.boolean().optional(),
  }),
  caller.extend({ method: z.literal("prompts/get"), params: call.extend({ arguments: texts }) }),
  caller.extend({ method: z.literal("resources/read"), params: z.object({ uri: z.string() }) }),
]);

const run = z.object({
  answers: z.array(answer.extend({ questions: z.array(z.string()).optional(), isOfProject: z.boolean().optional() })),
  mishap: z.enum(["late", "died", "limited", "refused"]).optional(),
  sent: z.array(z.object({ step: z.number(), route: z.string(), fields: texts })),
  connections: z.object({ made: z.number(), mostAtOnce: z.number() }),
  heard: z.array(z.object({ method: z.string(), isRequest: z.boolean() })),
  lastedMs: z.number(),
});

const common = z.object({
  transport: z.enum(["stdio", "http"]),
  era,
  observations: z.tuple([observation], observation),
});

const VERSIONS = new Map<unknown, z.ZodType<Recording>>([
  [
    1,
    common
      .extend({ refuses: strangers })
      .transform(({ refuses, ...rest }) => ({ ...rest, refusals: { list: refuses } })),
  ],
  [
    VERSION,
    common.extend({
      refusals: z.partialRecord(keyOf(DOORS), strangers),
      endpoint: z
        .object({ oauth: object, answersInJson: z.boolean().optional(), streamStatus: z.number().optional() })
        .optional(),
      exercise: z
        .object({
          era,
          tools: z.number(),
          steps: z.array(step),
          runs: z.tuple([run], run),
          leftOut: z.array(z.string()),
        })
        .optional(),
    }),
  ],
]);

export function recordingText(content: Recording): string {
  return printableJson({ format: FORMAT, version: VERSION, ...content });
}

export function readRecording(path: string, cwd: string): Recording {
  const { value, failure } = readJsonFile(resolve(cwd, path), cwd, 'Make it with "mcp-migrate verify --save".');
  if (!isRecord(value) || value.format !== FORMAT) throw failure([], 'This file was not made by "verify --save".');
  const schema = VERSIONS.get(value.version);
  if (!schema) {
    const found = JSON.stringify(value.version);
    throw failure(
      ["version"],
      `This recording has version ${found}, and this mcp-migrate reads versions 1 to ${VERSION}.`,
    );
  }
  const { data, error } = schema.safeParse(value);
  if (data) return data;
  const at = error.issues[0]?.path.filter((each) => typeof each !== "symbol") ?? [];
  throw failure(at, `The recording is damaged at ${at.join(".")}: ${error.issues[0]?.message}.`);
}

import { resolve } from "node:path";
import { z } from "zod";
import { readJsonFile } from "../../engine/json-file.ts";
import { printableJson } from "../../report/printable.ts";
import { type Stranger, STRANGERS } from "./guards.ts";
import { isRecord } from "../wire/json.ts";
import type { Recording } from "./recording.ts";

const FORMAT = "mcp-migrate-recording";
const VERSION = 1;

const object = z.record(z.string(), z.unknown());
const list = z.array(object).optional();

const observation = z.object({
  instructions: z.string().optional(),
  tools: list,
  prompts: list,
  resources: list,
  resourceTemplates: list,
  calls: z.array(
    z.object({
      name: z.string(),
      arguments: object,
      failed: z.boolean(),
      content: z.unknown(),
      structuredContent: z.unknown().optional(),
    }),
  ),
});

const recording = z.object({
  transport: z.enum(["stdio", "http"]),
  era: z.enum(["legacy", "modern"]),
  observations: z.tuple([observation], observation),
  refuses: z.array(z.enum(Object.keys(STRANGERS) as Stranger[])),
});

export function recordingText(content: Recording): string {
  return printableJson({ format: FORMAT, version: VERSION, ...content });
}

export function readRecording(path: string, cwd: string): Recording {
  const { value, failure } = readJsonFile(resolve(cwd, path), cwd, 'Make it with "mcp-migrate verify --save".');
  if (!isRecord(value) || value.format !== FORMAT) throw failure([], 'This file was not made by "verify --save".');
  if (value.version !== VERSION) {
    const found = JSON.stringify(value.version);
    throw failure(["version"], `This recording has version ${found}, and this mcp-migrate reads version ${VERSION}.`);
  }
  const { data, error } = recording.safeParse(value);
  if (data) return data;
  const at = error.issues[0]?.path.filter((step) => typeof step !== "symbol") ?? [];
  throw failure(at, `The recording is damaged at ${at.join(".")}: ${error.issues[0]?.message}.`);
}

import { type Difference, differences } from "./differences.ts";
import { clipped, isRecord, type JsonObject } from "../wire/json.ts";
import { type List, LISTS } from "../wire/lists.ts";
import type { Answer, AnsweredCall, Observation, Starts } from "./observe.ts";
import { canonicalSchema } from "./schema.ts";
import { narrowedBack } from "./widening.ts";

export interface Change {
  /** "lost" is a whole tool, prompt or resource. "minor" takes nothing away from a client. */
  readonly kind: "lost" | "changed" | "minor";
  readonly message: string;
}

export interface PlacedChange extends Change {
  /** Its path in the answer. */
  readonly at: string;
}

const SHOWN_CHARACTERS = 160;

const shown = (value: unknown): string => clipped(JSON.stringify(value), SHOWN_CHARACTERS);

function keyed(items: unknown, key: string): JsonObject {
  const records = Array.isArray(items) ? items.filter(isRecord) : [];
  return Object.fromEntries(records.map((item) => [String(item[key]), meaningOf(item)]));
}

/** `execution` belongs to the 2025 tasks API, and the old SDK writes it on every tool. */
function meaningOf({ execution: _execution, ...item }: JsonObject): JsonObject {
  const meaning = {
    ...item,
    inputSchema: canonicalSchema(item.inputSchema),
    outputSchema: canonicalSchema(item.outputSchema),
  };
  const saysNothing = (value: unknown): boolean => !value || JSON.stringify(value) === "{}";
  const said = Object.entries(meaning).filter(([, value]) => !saysNothing(value));
  return { ...Object.fromEntries(said), arguments: keyed(item.arguments, "name") };
}

export function describe(subject: string, field: readonly string[], { before, after }: Difference): string {
  const what = field.length > 0 ? `${subject}: ${field.join(".")}` : subject;
  if (after === undefined) return `${what} is gone`;
  if (before === undefined) return `${what} is new`;
  // Two long texts are shown from just before the place where they part.
  if (typeof before === "string" && typeof after === "string") {
    const parting = before.split("").findIndex((unit, index) => unit !== after[index]);
    const start = (parting < 0 ? before.length : parting) - SHOWN_CHARACTERS / 2;
    if (start > 0) return `${what} was ${shown(`…${before.slice(start)}`)}, and is ${shown(`…${after.slice(start)}`)}`;
  }
  return `${what} was ${shown(before)}, and is ${shown(after)}`;
}

/** Frameworks, and versions of Python, differ in how much of a docstring's indentation they keep. */
function isSameProse(before: unknown, after: unknown): boolean {
  const [a, b] = [before, after].map((text) => typeof text === "string" && text.replaceAll(/^[ \t]+/gm, "").trim());
  return a !== false && a === b;
}

function kindOf({ path, before, after }: Difference): Change["kind"] {
  const [, field] = path;
  if (field === undefined) return after === undefined ? "lost" : "minor";
  if (field === "_meta") return "minor"; // Frameworks keep their own notes there.
  if (before !== undefined) return field === "description" && isSameProse(before, after) ? "minor" : "changed";
  // What is new harms only if it asks more of a caller.
  if (field !== "inputSchema" && field !== "arguments") return "minor";
  const [parent, key] = path.slice(-2);
  if (parent === "arguments") return isRecord(after) && after.required ? "changed" : "minor";
  const isExplanation = key === "description" || key === "title";
  return isExplanation || key === "properties" || parent === "properties" ? "minor" : "changed";
}

type Items = readonly JsonObject[] | undefined;

function withoutWidening(before: unknown, now: unknown): unknown {
  if (!isRecord(before) || !isRecord(now)) return now;
  const schemas = ["inputSchema", "outputSchema"].filter((field) => field in now);
  return { ...now, ...Object.fromEntries(schemas.map((field) => [field, narrowedBack(before[field], now[field])])) };
}

export function itemChanges({ noun, key }: List, first: Items, second: Items, now: Items): Change[] {
  const [a, b, c] = [keyed(first, key), keyed(second, key), keyed(now, key)];
  const narrowed = Object.fromEntries(Object.entries(c).map(([name, item]) => [name, withoutWidening(a[name], item)]));
  const harmful = differences(a, b, narrowed).map(({ path }) => path.join());
  return differences(a, b, c).map((difference) => {
    const [name, ...field] = difference.path;
    const kind = harmful.includes(difference.path.join()) ? kindOf(difference) : "minor";
    return { kind, message: describe(`${noun} ${shown(name)}`, field, difference) };
  });
}

/** The resources and prompts that could be read at both starts, and cannot now. */
function readChanges({ observations }: Starts, { reads = [] }: Observation): Change[] {
  const worked = (subject: string): boolean =>
    observations.every((old) => old.reads?.some((read) => read.subject === subject && read.failure === undefined));
  return reads
    .filter(({ subject, failure }) => failure !== undefined && worked(subject))
    .map(({ subject, failure }) => ({ kind: "lost", message: `${subject} can no longer be read: ${failure}` }));
}

/** The instructions and the lists. */
export function offerChanges({ observations: [first, second = first] }: Starts, now: Observation): Change[] {
  const [a, b, c] = [first, second, now].map(({ instructions }) => instructions || undefined);
  const instructions = differences(a, b, c).map((difference): Change => {
    const kind = a === undefined ? "minor" : "changed";
    return { kind, message: describe("the text of the instructions", difference.path, difference) };
  });
  return [
    ...instructions,
    ...LISTS.flatMap((list) => itemChanges(list, first[list.name], second[list.name], now[list.name])),
    ...readChanges({ observations: [first, second] }, now),
  ];
}

/** By tool, arguments and repetition, so that the order of unrelated calls does not matter. */
function callsByIdentity(calls: readonly AnsweredCall[]): Map<string, AnsweredCall> {
  const byIdentity = new Map<string, AnsweredCall>();
  for (const call of calls) {
    let identity = JSON.stringify([call.name, Object.entries(call.arguments).sort(([a], [b]) => (a < b ? -1 : 1))]);
    while (byIdentity.has(identity)) identity += " again";
    byIdentity.set(identity, call);
  }
  return byIdentity;
}

export function answerText({ content }: Answer): string {
  const blocks: unknown[] = Array.isArray(content) ? content : [];
  return shown(
    blocks.map((block) => (isRecord(block) ? (block.text ?? block.type ?? JSON.stringify(block)) : block)).join(" "),
  );
}

/** What the SDKs put before the text of an error. */
const ERROR_PREFIX = /^"((MCP error -?\d+|Error( (executing|calling|reading|rendering|creating) [^:]*)?): )+/;

export function changesOfAnswer(subject: string, first: Answer, second: Answer, now: Answer): PlacedChange[] {
  if (first.failed !== second.failed) return [];
  const both = `was ${answerText(first)}, and is ${answerText(now)}`;
  if (first.failed !== now.failed) {
    return [
      { kind: "changed", at: "", message: `${subject} ${now.failed ? "is now" : "is no longer"} an error: it ${both}` },
    ];
  }
  // Each SDK words a rejected argument in its own way.
  if (now.failed) {
    const [a, b, c] = [first, second, now].map((answer) => answerText(answer).replace(ERROR_PREFIX, '"'));
    return differences(a, b, c).length > 0
      ? [{ kind: "minor", at: "error", message: `${subject} is another error: it ${both}` }]
      : [];
  }
  const [a, b, c] = [first, second, now].map(({ content, structuredContent }) => ({ content, structuredContent }));
  return differences(a, b, c).map((difference) => {
    const { path, before } = difference;
    const isOfBlock = path[0] === "content" && path.length === 3;
    const isAddition = before === undefined && (path.length === 1 || isOfBlock);
    const kind = isAddition || path.includes("_meta") || (isOfBlock && path[2] === "uri") ? "minor" : "changed";
    return { kind, at: path.join("."), message: describe(subject, path, difference) };
  });
}

/** The answers of the named calls. One that only one side made is reported as not compared. */
export function answerChanges({ observations: [first, second = first] }: Starts, now: Observation): Change[] {
  const [a, b, c] = [callsByIdentity(first.calls), callsByIdentity(second.calls), callsByIdentity(now.calls)];
  return [...new Map([...a, ...c])].flatMap(([identity, { name }]): Change[] => {
    const [before, after] = [a.get(identity), c.get(identity)];
    if (before && after)
      return changesOfAnswer(`the answer of ${shown(name)}`, before, b.get(identity) ?? before, after);
    const cause = before ? "it was recorded, and --call does not name it now" : "it is not in the recording";
    return [{ kind: "minor", message: `a call of ${shown(name)} was not compared: ${cause}` }];
  });
}

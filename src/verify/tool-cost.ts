import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import type { JsonObject } from "./wire/json.ts";

/** What the tool definitions take from a model's context. */
export interface ToolCost {
  readonly tokenizer: string;
  readonly tools: number;
  readonly tokens: number;
  readonly heaviest: readonly { readonly name: string; readonly tokens: number }[];
  /** Of `tools/list`. Undefined for a 2025 server, which has none. */
  readonly ttlMs?: number;
}

const TOKENIZER = "o200k_base (gpt-tokenizer)";
const HEAVIEST = 5;

/** A description may quote "<|endoftext|>", which is only text here. */
const AS_PLAIN_TEXT = { disallowedSpecial: new Set<string>() };

export function toolCost(tools: readonly JsonObject[], ttlMs: number | undefined): ToolCost {
  const costs = tools.map((tool) => ({
    name: String(tool.name),
    tokens: countTokens(JSON.stringify(tool), AS_PLAIN_TEXT),
  }));
  return {
    tokenizer: TOKENIZER,
    tools: tools.length,
    tokens: costs.reduce((sum, { tokens }) => sum + tokens, 0),
    heaviest: costs.sort((a, b) => b.tokens - a.tokens).slice(0, HEAVIEST),
    ttlMs,
  };
}

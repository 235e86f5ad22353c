import type { Analysis } from "../../src/go/model/analysis.ts";
import type { Entries, Entry } from "../../src/go/model/entries.ts";
import type { Node } from "../../src/go/program/syntax.ts";
import type { Writer } from "../../src/go/writer/writer.ts";

export interface StepContext {
  readonly analysis: Analysis;
  readonly entries: Entries;
  readonly writer: Writer;
  /** Tells the maintainer something about the rewrite, in a sentence. */
  readonly note: (text: string) => void;
  /** Names code that would not build with the new SDK. It blocks the module, unless it is in a test. */
  readonly unported: (at: Node, detail: string) => void;
  /** The HTTP entry points that go on giving 2025 clients sessions. */
  readonly keepingSessions: Set<Entry>;
}

/** One rewrite. All steps see the same program, and propose small edits that do not overlap. */
export type Step = (context: StepContext) => void;

export const MCP_GO = "github.com/mark3labs/mcp-go";
export const GO_SDK = "github.com/modelcontextprotocol/go-sdk";

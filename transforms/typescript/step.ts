import type { Refusal } from "../../src/core/refusal.ts";
import type { Analysis } from "../../src/typescript/model/analysis.ts";
import type { CodeWriter } from "../../src/typescript/writer/code-writer.ts";

export interface StepContext extends Analysis {
  readonly writer: CodeWriter;
  /** Tells the maintainer something about the rewrite, in a sentence. */
  readonly note: (text: string) => void;
  /** Leaves the whole package as it is, but lets the steps go on, so that one run finds every blocker. A doubt may be waived. */
  readonly holdBack: (refusal: Refusal) => void;
}

/**
 * One rewrite. It proposes all its edits to the writer, or throws `Refused` and has none of them made.
 * It runs on code that is already migrated too, and must then leave it alone.
 */
export type Step = (context: StepContext) => void;

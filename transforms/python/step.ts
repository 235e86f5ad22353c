import type { Span } from "../../src/core/edits.ts";
import type { Analysis } from "../../src/python/model/analysis.ts";
import type { Writer } from "../../src/python/writer/writer.ts";
import type { SdkName } from "../../src/spec/pypi-sdks.ts";

export interface StepContext extends Analysis {
  readonly writer: Writer;
  /** Tells the maintainer something about the rewrite, in a sentence. */
  readonly note: (text: string) => void;
  /** Names code that does not survive the upgrade. It blocks the package, unless it is in a test or an example. */
  readonly unported: (at: Span, detail: string) => void;
  /** The same for code that may well survive, which a maintainer can accept with a comment. */
  readonly doubted: (at: Span, detail: string) => void;
  /** Versions that the rewritten code needs, where they are above the usual floor. */
  readonly floors: Partial<Record<SdkName, string>>;
}

/** One rewrite. All steps see the same program, and propose small edits that do not overlap. */
export type Step = (context: StepContext) => void;

import type { ChalkInstance } from "chalk";
import type { Outcome } from "../engine/outcome.ts";

export interface Presentation {
  readonly colour: ChalkInstance;
  /** The arguments that make a later command see the same project, such as its paths and `--legacy`. */
  readonly sameArguments: readonly string[];
  /** List the findings that only wait for a blocker too. */
  readonly verbose?: boolean;
}

export type Formatter = (outcome: Outcome, presentation: Presentation) => string;

export const FORMATS = {
  text: async () => (await import("./text.ts")).textReport,
  json: async () => (await import("./json.ts")).jsonReport,
  sarif: async () => (await import("./sarif.ts")).sarifReport,
  github: async () => (await import("./github.ts")).githubReport,
  gitlab: async () => (await import("./gitlab.ts")).gitlabReport,
  markdown: async () => (await import("./markdown.ts")).markdownReport,
} satisfies Record<string, () => Promise<Formatter>>;

export type Format = keyof typeof FORMATS;

import type { Finding } from "../core/finding.ts";
import { refuse } from "../core/refusal.ts";

/** Published servers take about one step for each character. The worst case is cubic, and would fill the memory. */
const BASE_STEPS = 6_000_000;
const STEPS_PER_CHARACTER = 4;

/** The work that one file has caused. */
export interface Account {
  readonly file: string;
  spent: number;
}

/** An analysis took more steps than its budget allows. */
export class OverBudget extends Error {
  /** The file that caused the most work. */
  readonly file: string;

  constructor(file: string) {
    super(`The analysis ran out of steps, most of them in ${file}`);
    this.file = file;
  }

  /** Stands for all the findings of the package. */
  get finding(): Finding {
    const place = { file: this.file, start: 0, end: 0 };
    const message =
      "This package was not analysed: its values flow to too many places to follow, most of all in this file.";
    const refusal = refuse("unreadable-file", place, message);
    return { ...place, rule: "not-analysed", severity: "error", message, refusal };
  }
}

/** Bounds an analysis by its steps and not by time, so that every machine gives the same result. */
export class Budget {
  /** Pays for the next steps. */
  account: Account = { file: "", spent: 0 };
  readonly #accounts = new Map<string, Account>();
  #left: number;

  constructor(sources: readonly { readonly text: string }[]) {
    this.#left = sources.reduce((steps, { text }) => steps + STEPS_PER_CHARACTER * text.length, BASE_STEPS);
  }

  chargeTo(file: string): void {
    this.account = this.#accounts.get(file) ?? { file, spent: 0 };
    this.#accounts.set(file, this.account);
  }

  spend(steps: number): void {
    this.account.spent += steps;
    this.#left -= steps;
    if (this.#left >= 0) return;
    const [costliest = this.account] = [...this.#accounts.values()].sort((a, b) => b.spent - a.spent);
    throw new OverBudget(costliest.file);
  }
}

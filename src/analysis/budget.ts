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
}

/** Bounds an analysis by its steps and not by time, so that every machine gives the same result. */
export class Budget {
  /** Pays for the next steps. */
  account: Account = { file: "", spent: 0 };
  readonly #accounts = new Map<string, Account>();
  #left: number;

  constructor(steps: number) {
    this.#left = steps;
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

import type { Target } from "../../verify/index.ts";
import type { Variables } from "../ecosystems/ecosystem.ts";

/** One way to start a server and to reach it. */
export interface Start extends Pick<Target, "command" | "legacyPath"> {
  /** Undefined for stdio. */
  readonly url?: string;
  /** Variables that the command needs, such as the one that chooses the transport. */
  readonly env: Variables;
  /** Made-up values. They give way to the user's own. */
  readonly placeholders: Variables;
  readonly headers?: Target["headers"];
  /** Where it was found. */
  readonly source: string;
}

/** The source of a command that the user gave. */
export const GIVEN = "your settings";

/** A package's own code, without its tests. */
export type Sources = ReadonlyMap<string, string>;

export const loopbackUrl = (port: string, path: string): string => `http://127.0.0.1:${port}${path}`;

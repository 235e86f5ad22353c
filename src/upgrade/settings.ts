import type { VerifySettings } from "../engine/verify-settings.ts";
import type { Target } from "../verify/index.ts";

/** What the user says of one server. Each part takes the place of what would be worked out. */
export interface GivenServer extends Partial<Pick<Target, "command" | "legacyPath" | "headers" | "calls">> {
  readonly url?: string;
  readonly env?: VerifySettings["env"];
  /** The file of its entry point, as an absolute path. */
  readonly entry?: string;
}

/** The flags, over the `verify` section of the configuration. */
export interface Settings extends Omit<VerifySettings, "servers"> {
  readonly servers: readonly GivenServer[];
  /** What the flags say of a server. It wins over `servers`. */
  readonly flagged?: GivenServer;
  readonly timeout: number;
  readonly setupTimeout: number;
  readonly checkTimeout: number;
  readonly maxToolTokens?: number;
  readonly confine?: boolean;
  readonly keep?: boolean;
  /** `install` is a flag. One from the project's configuration is the project's code, and gets no network if confined. */
  readonly trustsInstall: boolean;
}

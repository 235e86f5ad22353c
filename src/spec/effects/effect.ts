/** What a call into a library does. A call that no table knows may do anything. */
export type CallEffect =
  /** Computes a value, and changes nothing. */
  | "pure"
  /** Writes to a log, a metric or a trace. */
  | "log"
  /** Asks a file system, a database or a service, and changes nothing there. */
  | "read"
  /** Sends an HTTP request, whose method tells whether it only reads. */
  | "fetch"
  /** Changes something, or runs code later. */
  | "action";

/** Effects with the names that have them. A name is what an import resolves to, and never how the code spells it. */
export type EffectTable<Effect> = readonly (readonly [Effect, RegExp])[];

/** The first row that knows the name decides. */
export function effectIn<Effect>(table: EffectTable<Effect>, name: string): Effect | undefined {
  return table.find(([, names]) => names.test(name))?.[0];
}

export function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => `^(?:${source})$`).join("|"));
}

/** What becomes of a library's object if it is made for each request, and no longer for each session. */
export type ObjectKind =
  /** Nothing is lost. */
  | "stateless"
  /** It opens connections as they are needed, and callers may share it. */
  | "pool"
  /** A connection, a limiter, a lock, a file or a process: it would be started anew each time. */
  | "state";

import { join } from "node:path";
import type { VerifyReport } from "../../src/verify/report.ts";
import type { Target } from "../../src/verify/wire/target.ts";

export const SERVERS = join(import.meta.dirname, "servers");
export const FREE_URL = "http://127.0.0.1:{port}/mcp";
export const ADD = { name: "add", arguments: { a: 5, b: 3 } };

export function targetOf(overrides: Partial<Target>): Target {
  const signal = new AbortController().signal;
  return {
    command: [],
    urls: [],
    headers: {},
    calls: [],
    legacy: "auto",
    cwd: SERVERS,
    env: {},
    timeoutMs: 60_000,
    signal,
    ...overrides,
  };
}

/** The server in servers/, with these faults. */
export function faulty(transport: "stdio" | "http", faults = "", { env, ...overrides }: Partial<Target> = {}): Target {
  return targetOf({
    command: [process.execPath, `${transport}.mjs`],
    urls: transport === "http" ? [FREE_URL] : [],
    env: { FAULTS: faults, ...env },
    ...overrides,
  });
}

export function namesOf({ checks }: VerifyReport, wanted: string): string[] {
  return checks.filter(({ result }) => result === wanted).map(({ name }) => name);
}

export function checkOf({ checks }: VerifyReport, wanted: string) {
  return checks.find(({ name }) => name === wanted)!;
}

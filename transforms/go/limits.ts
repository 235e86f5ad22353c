import type { Analysis } from "../../src/go/model/analysis.ts";
import type { Entry } from "../../src/go/model/entries.ts";
import type { StepContext } from "./step.ts";

const BODY =
  "The new SDK turns away bodies over 4 MiB. That limit is switched off, as there was none; set one that suits you.";
const HOST =
  "On loopback the new SDK turns away any other `Host`, which a local proxy sends. That check is switched off, as there was none; without such a proxy, remove `DisableLocalhostProtection`.";
const ORIGIN = "The old SDK checked `Origin` by default and the new one does not, so the check is now asked for.";

interface Limit extends Pick<Entry, "sdk" | "transport"> {
  /** Versions in this range behave as the setting says. */
  readonly from?: string;
  readonly until: string;
  readonly setting: string;
  readonly note: string;
}

/** Defaults that have changed for 2025 clients too. */
const LIMITS: readonly Limit[] = [
  { sdk: "mcp-go", transport: "http", until: "1.5.0", setting: "WithMaxRequestBodyBytes(0)", note: BODY },
  { sdk: "mcp-go", transport: "http", until: "0.56.0", setting: "WithDisableLocalhostProtection(true)", note: HOST },
  { sdk: "mcp-go", transport: "sse", until: "1.5.0", setting: "WithSSEMaxRequestBodyBytes(0)", note: BODY },
  { sdk: "mcp-go", transport: "sse", until: "0.56.0", setting: "WithSSEDisableLocalhostProtection(true)", note: HOST },
  { sdk: "go-sdk", transport: "http", until: "1.7.0", setting: "MaxRequestBodyBytes: -1", note: BODY },
  { sdk: "go-sdk", transport: "http", until: "1.4.0", setting: "DisableLocalhostProtection: true", note: HOST },
  {
    sdk: "go-sdk",
    transport: "http",
    from: "1.4.1",
    until: "1.6.0",
    setting: "CrossOriginProtection: &http.CrossOriginProtection{}",
    note: ORIGIN,
  },
  { sdk: "go-sdk", transport: "sse", until: "1.8.0", setting: "MaxRequestBodyBytes: -1", note: BODY },
  { sdk: "go-sdk", transport: "sse", until: "1.6.0", setting: "DisableLocalhostProtection: true", note: HOST },
];

function limitsOf(analysis: Analysis, entry: Pick<Entry, "sdk" | "transport">): Limit[] {
  return LIMITS.filter(
    ({ sdk, transport, from, until }) =>
      sdk === entry.sdk &&
      transport === entry.transport &&
      analysis.isBefore(sdk, until) &&
      !(from && analysis.isBefore(sdk, from)),
  );
}

/** The options or fields with which the new SDK admits the requests that the old one did, and no others. */
export function keptLimits(analysis: Analysis, entry: Pick<Entry, "sdk" | "transport">): string[] {
  return limitsOf(analysis, entry).map(({ setting }) => setting);
}

export function noteLimits({ analysis, note }: StepContext, entry: Entry): void {
  for (const limit of limitsOf(analysis, entry)) note(limit.note);
}

import { ROUTING_HEADERS, SESSION_HEADER, VERSION_HEADER } from "../../spec/revision.ts";
import type { Exchange } from "../wire/exchange.ts";
import { FOREIGN_ORIGIN, type Knock, STRANGERS } from "../observation/guards.ts";
import { fail, pass, skip, type Verdict, warn, type Wire, worst } from "./check.ts";

const OLD_HEADERS = [SESSION_HEADER, VERSION_HEADER];

export function checkGuards({ legacy, target }: Wire, knocks: readonly Knock[]): Verdict {
  const verdicts = knocks.map(({ stranger, isRefused, exchange }) => {
    const request = `A request with ${STRANGERS[stranger]}`;
    if (!legacy || legacy.refuses.includes(stranger) === isRefused) return undefined;
    if (isRefused) return warn(`${request} is refused for modern clients, but served for 2025 clients.`, exchange);
    return fail(`${request} is refused for 2025 clients, but served for modern clients.`, exchange);
  });
  const refused = knocks.filter(({ isRefused }) => isRefused).map(({ stranger }) => stranger);
  const originIsOpen = refused.includes("foreign-origin")
    ? undefined
    : warn(
        "A foreign Origin is served, so any web page can reach the server. The official SDK leaves this check to you.",
      );
  const hasCredentials = Object.keys(target.headers).length > 0;
  const named = refused.filter((stranger) => hasCredentials || !stranger.endsWith("credentials"));
  return worst([...verdicts, originIsOpen], `Every era refuses ${named.map((each) => STRANGERS[each]).join(", ")}.`);
}

function allows({ response }: Exchange, header: string): boolean {
  const allowed = response?.headers?.["access-control-allow-headers"]?.toLowerCase().split(/\s*,\s*/) ?? [];
  return allowed.includes("*") || allowed.includes(header.toLowerCase());
}

export async function checkPreflight({ channel, target }: Wire): Promise<Verdict> {
  const { origin = FOREIGN_ORIGIN } = target.headers;
  // A browser sends no credentials with a preflight.
  const ask = (from: string, headers: readonly string[]): Promise<Exchange> =>
    channel.send({
      httpMethod: "OPTIONS",
      credentials: {},
      headers: {
        origin: from,
        "access-control-request-method": "POST",
        "access-control-request-headers": ["content-type", ...headers].join(",").toLowerCase(),
      },
    });

  for (const from of [origin, "http://localhost"]) {
    const old = await ask(from, OLD_HEADERS);
    if (!OLD_HEADERS.some((header) => allows(old, header))) continue;
    const modern = await ask(from, ROUTING_HEADERS);
    const missing = ROUTING_HEADERS.filter((header) => !allows(modern, header));
    if (missing.length === 0) return pass("A browser's preflight allows the new headers.");
    return fail(`A browser's preflight allows the 2025 headers, but not ${missing.join(", ")}.`, modern);
  }
  return skip("No preflight allows the 2025 headers either. To try a page's own origin, pass it with --header.");
}

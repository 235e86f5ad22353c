import { ROUTING_HEADERS, SESSION_HEADER, VERSION_HEADER } from "../../spec/revision.ts";
import { type Exchange, resultOf } from "../wire/exchange.ts";
import {
  DOORS,
  FOREIGN_ORIGIN,
  type Knock,
  lostGuards,
  type Refusals,
  refusalsOf,
  STRANGERS,
} from "../observation/guards.ts";
import { undisguised, withVisit } from "../wire/visit.ts";
import { fail, pass, skip, type Verdict, warn, type Wire, worst } from "./check.ts";

const OLD_HEADERS = [SESSION_HEADER, VERSION_HEADER];

export function checkGuards({ legacy, target }: Wire, knocks: readonly Knock[]): Verdict {
  const [old, modern] = [legacy?.refusals ?? {}, refusalsOf(knocks)];
  const compare = (strict: Refusals, lax: Refusals, judge: typeof fail, how: string): Verdict[] =>
    lostGuards(strict, lax).map(({ stranger, door }) => {
      const knock = knocks.find((each) => each.stranger === stranger && each.door === door);
      return judge(`A${DOORS[door].slice(1)} with ${STRANGERS[stranger]} is ${how}.`, knock?.exchange);
    });
  const verdicts = [
    ...compare(old, modern, fail, "refused for 2025 clients, but served for modern clients"),
    ...compare(modern, old, warn, "refused for modern clients, but served for 2025 clients"),
  ];
  const refused = [...new Set(Object.values(modern).flat())];
  const originIsOpen = refused.includes("foreign-origin")
    ? undefined
    : warn(
        "A foreign Origin is served, so any web page can reach the server. The official SDK leaves this check to you.",
      );
  const hasCredentials = Object.keys(target.headers).length > 0;
  const named = refused.filter((stranger) => hasCredentials || !stranger.endsWith("credentials"));
  return worst([...verdicts, originIsOpen], `Every era refuses ${named.map((each) => STRANGERS[each]).join(", ")}.`);
}

export async function checkStickyRouting({ channel, server, legacy, method }: Wire): Promise<Verdict | undefined> {
  if (!legacy || server.instances < 2 || method === "server/discover") return undefined;
  const elsewhere = await withVisit(channel, "legacy", undisguised, (visit) =>
    visit.ask(method, {}, (probe) => ({ ...probe, instance: 1 })),
  );
  if (resultOf(elsewhere)) return pass("2025 clients need no sticky routing: any instance serves them.");
  return warn("2025 clients need sticky routing: only the instance that they began on serves them.");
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

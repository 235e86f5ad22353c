import { ERROR_CODES, RETIRED_CODES } from "../../spec/revision.ts";
import type { Heard } from "../observation/client.ts";
import { isTurnedAway } from "../observation/guards.ts";
import { errorOf, isAcknowledgement, modernRequest, NO_SUCH_NAME, outcomeOf, resultOf } from "../wire/exchange.ts";
import { isRecord } from "../wire/json.ts";
import { fail, pass, type Verdict, warn, type Wire } from "./check.ts";

const { invalidParams, methodNotFound } = ERROR_CODES;
const LOG = "notifications/message";

function declares({ discovered: { capabilities } }: Pick<Wire, "discovered">, name: string, feature?: string): boolean {
  const capability = isRecord(capabilities) ? capabilities[name] : undefined;
  return isRecord(capability) && (feature === undefined || capability[feature] === true);
}

export async function checkMissingResource(wire: Wire): Promise<Verdict | undefined> {
  if (!declares(wire, "resources")) return undefined;
  const exchange = await wire.channel.send(modernRequest("resources/read", { uri: `${NO_SUCH_NAME}://nowhere` }));
  const code = errorOf(exchange)?.code;
  if (code === invalidParams) return pass(`A missing resource gets ${invalidParams}.`);
  if (isTurnedAway(exchange)) return undefined;
  // A handler's own way to say "not found" is older than the migration.
  const judge = code === RETIRED_CODES.resourceNotFound || (resultOf(exchange) && !wire.hasPast) ? fail : warn;
  return judge(
    `A request for a missing resource ${outcomeOf(exchange)}. It should get error ${invalidParams}.`,
    exchange,
  );
}

export async function checkSubscriptions(wire: Wire): Promise<Verdict | undefined> {
  const changing = ["tools", "prompts", "resources"].filter((name) => declares(wire, name, "listChanged"));
  if (changing.length === 0 && !declares(wire, "resources", "subscribe")) return undefined;
  const notifications = Object.fromEntries(changing.map((name) => [`${name}ListChanged`, true]));
  const exchange = await wire.channel.send(modernRequest("subscriptions/listen", { notifications }));
  if (isAcknowledgement(exchange.response?.body)) return pass("subscriptions/listen is acknowledged.");
  if (isTurnedAway(exchange)) return undefined;
  const error = errorOf(exchange);
  // An error of another kind is how a server that holds no streams declines.
  const judge = error && error.code !== methodNotFound ? warn : fail;
  const outcome = resultOf(exchange) ? "ends with no acknowledgement" : outcomeOf(exchange);
  return judge(`The server declares change notices, but subscriptions/listen ${outcome}.`, exchange);
}

/** The modern clients here ask for progress at most. */
export function checkUnasked(heard: readonly Heard[], wire: Pick<Wire, "discovered" | "hasPast">): Verdict {
  const request = heard.find(({ isRequest }) => isRequest);
  if (request) return fail(`The server sends the request ${request.method}, which no modern client answers.`);
  if (heard.some(({ method }) => method === LOG)) {
    // The TypeScript SDK passes on what a server logs for its 2025 clients.
    const judge = wire.hasPast && declares(wire, "logging") ? warn : fail;
    return judge("A modern client that names no log level is sent a log.");
  }
  const notice = heard.find(({ method }) => method !== "notifications/progress");
  if (notice) return warn(`A modern client that has not subscribed is sent ${notice.method}.`);
  return pass("A modern client is sent nothing that it did not ask for.");
}

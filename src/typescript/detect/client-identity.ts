import { fileOf, outermost } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { isInLog } from "../model/effects/uses.ts";
import { isKeptFromModern } from "../model/era-guards.ts";
import { EVERYWHERE, type Feature, refusalAt } from "./feature.ts";
import { runsLate } from "./late-reads.ts";
import { handlersAt, HOOKS, serversOf, type Survey } from "../model/survey.ts";

const READS: ReadonlyMap<string, string> = new Map([
  ["getClientVersion", "name and version"],
  ["getClientCapabilities", "capabilities"],
  ["_clientVersion", "name and version"],
  ["_clientCapabilities", "capabilities"],
]);

/** Reads of what `initialize` stored. `idleHooks` are the hooks that modern clients need not run. */
export function findIdentityReads(survey: Survey, idleHooks: ReadonlySet<ts.Node>): Feature[] {
  const { program, isTest } = survey;
  return program.accesses.flatMap((access): Feature[] => {
    const owners = program.sdkMembersOf(access, "protocol").filter(({ path }) => READS.has(path));
    const path = owners[0]?.path;
    if (!path || isTest(fileOf(access)) || isKeptFromModern(program, access)) return [];
    const { parent } = outermost(access);
    const node = ts.isCallExpression(parent) && parent.expression === outermost(access) ? parent : access;
    const servers = serversOf(survey, owners);
    const handlers = handlersAt(survey, access);
    const message = `The client's ${READS.get(path)} come from the handshake. 2026-07-28 clients send them in each request's \`_meta\` instead.`;
    const read = { rule: "handshake-state", node, servers, message } as const;
    if (handlers.length > 0 && handlers.every((handler) => idleHooks.has(handler.node))) {
      return [{ ...read, breaks: [], otherwise: "note", isLegacyOnly: true, needsSession: false }];
    }

    const decidesLate =
      path === "getClientCapabilities" &&
      handlers.every(({ method }) => HOOKS.has(method)) &&
      !isInLog(program, access) &&
      runsLate(program, access, new Set(handlers.flatMap(({ reach }) => [...reach])));
    if (decidesLate) {
      const detail =
        "This counts on a handshake that is over by now. Read the capabilities in the handler that needs them.";
      return [{ ...read, breaks: EVERYWHERE, needsSession: true, refusal: refusalAt("handshake-hook", node, detail) }];
    }

    const remedy: Partial<Feature> = path.startsWith("_")
      ? {
          breaks: ["stdio"],
          refusal: refusalAt(
            "handshake-hook",
            access,
            "This private field stays empty. Call the getter, which `apply` can adapt.",
          ),
        }
      : { remedy: { adapters: ["readClientFromRequests"] } };
    const features: Feature[] = [{ ...read, breaks: EVERYWHERE, needsSession: true, ...remedy }];
    if (handlers.some(({ method }) => method?.endsWith("/list"))) {
      const differs = "This list may differ from client to client. 2026-07-28 lets it differ only by authorization.";
      features.push({
        ...read,
        rule: "per-connection-list",
        message: differs,
        breaks: [],
        otherwise: "warning",
        needsSession: true,
      });
    }
    return features;
  });
}

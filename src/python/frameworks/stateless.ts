import type { Analysis } from "../model/analysis.ts";
import type { Entry } from "../model/entries.ts";
import { isTarget } from "../program/scopes.ts";
import { argumentOf, argumentsOf, assignedTo } from "../program/syntax.ts";

/** Whether an entry point gives 2025 clients no sessions over HTTP. Undefined where that is decided as it runs. */
export function isStateless({ program, model }: Analysis, { call, transport }: Entry): boolean | undefined {
  if (transport === "sse") return false;
  const own = argumentOf(call, "stateless_http") ?? argumentOf(call, "stateless");
  const given = own
    ? [own]
    : [
        ...model.servers.flatMap((server) => argumentOf(server.call, "stateless_http") ?? []),
        ...program.attributesNamed("stateless_http").filter(isTarget).map(assignedTo),
      ];
  const values = new Set(given.map((value) => program.constantOf(value)));
  const isOpen = [call, ...model.servers.map((server) => server.call)].some((it) => argumentsOf(it).splats.length > 0);
  if (values.size === 0)
    return isOpen && program.modules.some(({ text }) => text.includes("stateless")) ? undefined : false;
  return values.size === 1 && !values.has(undefined) ? values.has(true) : undefined;
}

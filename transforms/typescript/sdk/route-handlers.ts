import { Refused } from "../../../src/core/refusal.ts";
import { memberName, spanOf, unwrap } from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import { routeHandlersOf, ROUTING_SETTINGS } from "../../../src/typescript/frameworks/route-handlers.ts";
import { usagesOf } from "../../../src/typescript/detect/usages.ts";
import { code, joined } from "../../../src/typescript/writer/code.ts";
import type { Upgrade } from "./upgrade.ts";

/** Gives each call of mcp-handler the one options object that its version 2 takes. */
export function moveRouteHandlers(upgrade: Upgrade): void {
  const { writer } = upgrade;
  for (const call of routeHandlersOf(upgrade)) {
    // The framework builds the server, so there is no place for the adapters that these features need.
    const blocker = usagesOf(upgrade).find(({ blocks }) => blocks.includes("http"));
    if (blocker) {
      const detail = `Where the framework builds the server, this must be rewritten by hand first. ${blocker.finding?.message ?? ""}`;
      throw new Refused("npm-framework", blocker.finding ?? spanOf(call), detail.trimEnd());
    }
    const [, options, third] = call.arguments;
    const settings = third && unwrap(third);
    if (!options || !third || !settings || !ts.isObjectLiteralExpression(settings)) continue;
    writer.removeItem(call.arguments, third);
    const kept = settings.properties.filter((member) => !ROUTING_SETTINGS.test(memberName(member) ?? ""));
    if (kept.length === 0) continue;
    if (ts.isObjectLiteralExpression(options)) writer.appendItems(options, options.properties, ...kept);
    else
      writer.replace(
        options,
        code`{ ${options.getText() === "undefined" ? "" : code`...${options}, `}${joined(kept, ", ")} }`,
      );
  }
}

import { Refused } from "../../../src/core/refusal.ts";
import { frameworkNamed } from "../../../src/spec/npm-frameworks.ts";
import { allowsBelow, installedRange } from "../../../src/typescript/manifest/dependencies.ts";
import { owningRoot } from "../../../src/typescript/manifest/package-roots.ts";
import { loadsOf } from "../../../src/typescript/model/sdk-loads.ts";
import { fileOf, memberName, spanOf, unwrap } from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import {
  isReachedElsewhere,
  pathOf,
  routeHandlersOf,
  ROUTING_SETTINGS,
} from "../../../src/typescript/frameworks/route-handlers.ts";
import { usagesOf } from "../../../src/typescript/detect/usages.ts";
import { code, joined, literal } from "../../../src/typescript/writer/code.ts";
import type { Upgrade } from "./upgrade.ts";

/** Gives each route of a framework the one options object that its version 2 takes. */
export function moveRouteHandlers(upgrade: Upgrade): void {
  const { program, writer, note } = upgrade;
  for (const load of loadsOf(program, (module) => frameworkNamed(module)?.route !== undefined))
    writer.replaceString(load, frameworkNamed(load.text)?.route?.successor ?? load.text);
  for (const call of routeHandlersOf(upgrade)) {
    // The framework builds the server, so there is no place for the adapters that these features need.
    const blocker = usagesOf(upgrade).find(({ blocks }) => blocks.includes("http"));
    if (blocker) {
      const detail = `Where the framework builds the server, this must be rewritten by hand first. ${blocker.finding?.message ?? ""}`;
      throw new Refused("npm-framework", blocker.finding ?? spanOf(call), detail.trimEnd());
    }
    const path = isReachedElsewhere(call) && !isOnVersion2(upgrade, call) ? pathOf(upgrade, call) : undefined;
    if (path) {
      writer.wrap(call, `${writer.helper(call, "onlyAt")}(${literal(path)}, `, ")");
      note(`The route still answers only on ${path}. Its HTTP+SSE paths, which needed Redis, now answer 404.`);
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

/** Such a route has always answered on every path. */
function isOnVersion2({ program, snapshot }: Upgrade, call: ts.CallExpression): boolean {
  return program.externalsOf(call.expression).every(({ module }) => {
    const serves = frameworkNamed(module)?.serves;
    const installed = installedRange(snapshot, owningRoot(fileOf(call), snapshot), module);
    return serves !== undefined && /\d/.test(installed) && !allowsBelow(installed, serves);
  });
}

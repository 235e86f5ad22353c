import { Refused } from "../../../src/core/refusal.ts";
import { hasV1Before } from "../../../src/typescript/manifest/dependencies.ts";
import { fileOf, memberName, spanOf } from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import { owningRoot } from "../../../src/typescript/manifest/package-roots.ts";
import { specMethodOf } from "./request-handlers.ts";
import type { Upgrade } from "./upgrade.ts";

/** Before this release, a server took its capabilities from its handlers. */
const FIRST_WITH_CAPABILITIES = "0.5.0";

/** Early releases of version 1 took a handler without its capability. Version 2 throws. */
export function declareCapabilities(upgrade: Upgrade): void {
  const { model, snapshot } = upgrade;
  for (const { site, registrations } of model.servers) {
    const declaresNone = hasV1Before(snapshot, owningRoot(fileOf(site), snapshot), FIRST_WITH_CAPABILITIES);
    const groups = registrations.map(({ call }) => specMethodOf(upgrade, call.arguments[0] ?? call)?.split("/")[0]);
    const needed = [
      ...(declaresNone ? ["tools", "prompts", "resources", "logging"].filter((name) => groups.includes(name)) : []),
      ...(groups.includes("completion") ? ["completions"] : []),
    ];
    if (needed.length > 0 && !addCapabilities(upgrade, site, needed) && declaresNone) {
      throw new Refused(
        "untraced-sdk-use",
        spanOf(site),
        `Version 2 needs the capabilities ${needed.join(", ")} to be declared here, and the options are out of sight.`,
      );
    }
  }
}

/** Says whether the server is now sure to have them. */
function addCapabilities(upgrade: Upgrade, site: ts.NewExpression | ts.CallExpression, names: string[]): boolean {
  const { program, writer } = upgrade;
  const entries = (wanted: readonly string[]): string[] => wanted.map((name) => `${name}: {}`);
  const whole = `capabilities: { ${entries(names).join(", ")} }`;
  if (!site.arguments || !/^(Mcp)?Server$/.test(program.sdkExportOf(site.expression)?.path ?? "")) return false;
  if (site.arguments.length === 1) {
    writer.appendItems(site, site.arguments, `{ ${whole} }`);
    return true;
  }
  const options = site.arguments[1] && program.resolve(site.arguments[1]);
  if (!options || !isPlainObject(options)) return false;
  const member = options.properties.find((property) => memberName(property) === "capabilities");
  if (!member) {
    writer.appendItems(options, options.properties, whole);
    return true;
  }
  const declared = program.resolve(ts.isPropertyAssignment(member) ? member.initializer : (member.name ?? member));
  if (!isPlainObject(declared)) return false;
  const missing = names.filter((name) => !declared.properties.some((property) => memberName(property) === name));
  if (missing.length > 0) writer.appendItems(declared, declared.properties, ...entries(missing));
  return true;
}

function isPlainObject(node: ts.Node): node is ts.ObjectLiteralExpression {
  return ts.isObjectLiteralExpression(node) && node.properties.every((member) => memberName(member) !== undefined);
}

import { adapterCall, wantsRemedy } from "../../../src/typescript/detect/feature.ts";
import { featuresOf } from "../../../src/typescript/detect/features.ts";
import type { StepContext } from "../step.ts";
import { literal } from "../../../src/typescript/writer/code.ts";
import { distinctServers, installAdapters } from "../handlers/install-adapters.ts";

/** `--state handles`: callers without a session get a handle, which stands in for it. */
export function addStateHandles(context: StepContext): void {
  if (context.options.state !== "handles") return;
  const features = featuresOf(context).filter((feature) => feature.remedy?.handles && wantsRemedy(context, feature));
  for (const site of distinctServers(context, features)) {
    if (adapterCall(context, site, "useStateHandles")) continue;
    const needs = features.flatMap(({ servers, remedy }) => (servers.includes(site) && remedy?.handles) || []);
    const keepsServer = needs.some((need) => need.keepsServer);
    const tools = needs.every((need) => need.tools)
      ? [...new Set(needs.flatMap((need) => need.tools ?? []))]
      : undefined;
    const options = [
      tools ? `tools: [${tools.map(literal).join(", ")}]` : [],
      keepsServer ? "keepServer: true" : [],
    ].flat();
    installAdapters(
      context,
      site,
      new Set(["useStateHandles"]),
      options.length > 0 ? `, { ${options.join(", ")} }` : "",
    );

    context.note(
      `HTTP clients without a session now call \`create_state_handle\`, and pass \`state_handle\` to ${tools?.join(", ") ?? "every tool"}.`,
    );
    context.note(
      keepsServer
        ? "The state stays in the memory of the process that made the handle, until it has been idle for an hour. Several instances need it in a shared store."
        : "Several instances need a shared store for the state, and the same MCP_STATE_KEY to sign handles. No session ends for a handle, so let the store expire its entries.",
    );
  }
}

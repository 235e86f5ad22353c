import { HIGH_LEVEL, STANDALONE } from "../../../src/python/model/sdk-facts.ts";
import { argumentOf, argumentsOf } from "../../../src/python/program/syntax.ts";
import { SINCE } from "../../../src/spec/pypi-sdks.ts";
import type { StepContext } from "../step.ts";

const SERVERS = [
  ["mcp", HIGH_LEVEL],
  ["fastmcp", STANDALONE],
] as const;

/** Early versions listed a resource with a fixed URI and no name under that URI. */
export function keepResourceNames({ program, model, sdks, writer }: StepContext): void {
  const early = SERVERS.filter(([sdk]) => sdks[sdk].ranBefore(SINCE.namesResources[sdk]));
  for (const call of early.flatMap(([, kind]) => model.calls(kind, "resource"))) {
    const uri = program.constantOf(argumentOf(call, "uri", 0));
    if (typeof uri === "string" && !uri.includes("{") && argumentsOf(call).splats.length === 0)
      writer.setDefault(call, "name", writer.string(call, uri));
  }
}

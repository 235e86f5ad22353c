import { isHelperCode } from "../../../src/python/writer/helper-section.ts";
import { argumentsOf } from "../../../src/python/program/syntax.ts";
import { STANDARD_LIBRARY } from "../../../src/spec/pypi-names.ts";
import type { StepContext } from "../step.ts";

const OURS = /^(mcp|fastmcp|mcp_compat|mcp_types)$/;
const NAMES_MCP = /(^|[._])mcp|MCP|Mcp/;
const SERVER = /^(mcp\.(MCP)?Server|fastmcp\.FastMCP)\(\)(\._mcp_server)?$/;
/** Libraries that hold a server, and never look inside it. */
const CARRIERS =
  /^(anyio|starlette|fastapi|uvicorn|click|typer|pydantic|pytest\w*|dependency_injector|loguru|structlog|rich)$/;

/**
 * Tracing and analytics libraries patch the SDK's internals without requiring a version of it, so nothing but the
 * call shows them: it is handed the server, or its name speaks of MCP.
 */
export function refuseInstrumentation({ program, model, doubted }: StepContext): void {
  for (const call of model.nodes("call").filter((node) => !isHelperCode(node))) {
    const path = program.pathsOf(call.field("function")).find((found) => {
      const library = found.split(/\W/)[0] ?? "";
      return !OURS.test(library) && !STANDARD_LIBRARY.has(library) && !CARRIERS.test(library);
    });
    if (!path) continue;
    const getsServer = argumentsOf(call).all.some((given) => program.is(given.field("value") ?? given, SERVER));
    // A library that has MCP in its own name requires a version of the SDK, and is judged in the manifest.
    const namesMcp = !path.includes("(") && !/^\w*mcp/i.test(path) && NAMES_MCP.test(path);
    if (getsServer || namesMcp)
      doubted(call, `\`${path}\` works on the SDK from outside, and may not know its new version.`);
  }
}

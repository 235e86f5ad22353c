import { SURVIVING_NAMES } from "../../spec/pypi-names.ts";
import type { Node } from "../program/node.ts";
import { statementOf } from "../program/syntax.ts";
import type { LibraryFacts } from "../program/values.ts";
import { HELPER_MODULE, isHelperCode } from "../writer/helper-section.ts";

/** The paths of the SDKs' objects, the same for every version and way of importing them. */
export const HIGH_LEVEL = "mcp.MCPServer()";
export const LOW_LEVEL = "mcp.Server()";
/** The low-level server inside the high-level one. */
export const INNER = `${HIGH_LEVEL}._mcp_server`;
export const STANDALONE = "fastmcp.FastMCP()";
export const CONTEXT = "mcp.Context()";
export const STANDALONE_CONTEXT = "fastmcp.Context()";
export const REQUEST_CONTEXT = "mcp.RequestContext()";
export const SESSION = "mcp.ServerSession()";
export const MIDDLEWARE_CONTEXT = "fastmcp.MiddlewareContext()";
export const MCP_ERROR = "mcp.MCPError";
const STANDALONE_TOOL = "fastmcp.tools.Tool()";

const SPELLINGS: readonly (readonly [RegExp, string])[] = [
  [/^(mcp\.server(\.fastmcp|\.mcpserver)?(\.server)?|mcp_compat)\.MCPServer$/, "mcp.MCPServer"],
  [/^mcp\.server(\.fastmcp(\.server)?)?\.FastMCP$/, "mcp.MCPServer"],
  [/^(mcp\.server(\.lowlevel(\.server)?)?|mcp_compat)\.Server$/, "mcp.Server"],
  [/^mcp\.server\.(fastmcp|mcpserver)(\.server|\.context)?\.Context$/, "mcp.Context"],
  [/^mcp\.(shared\.context\.RequestContext|server(\.context)?\.ServerRequestContext)$/, "mcp.RequestContext"],
  [/^mcp\.server\.session\.ServerSession$/, "mcp.ServerSession"],
  [/^mcp\.client\.session\.ClientSession$/, "mcp.ClientSession"],
  [/^(mcp(\.shared\.exceptions)?|fastmcp\.exceptions)\.(McpError|MCPError)$/, MCP_ERROR],
  [/^mcp\.server\.stdio\.stdio_server$/, "mcp.stdio_server"],
  [/^mcp_types$/, "mcp.types"],
  [/^(fastmcp\.server(\.server)?|mcp_compat)\.FastMCP$/, "fastmcp.FastMCP"],
  [/^fastmcp\.server(\.context)?\.Context$/, "fastmcp.Context"],
  [/^fastmcp\.server\.middleware(\.middleware)?\.(Middleware|MiddlewareContext)$/, "fastmcp.$2"],
  [/^fastmcp\.(FastMCP\.(from_openapi|from_fastapi|as_proxy)|server\.create_proxy)\(\)$/, STANDALONE],
  [/^fastmcp\.server\.dependencies\.get_server\(\)$|^fastmcp\.Context\(\)\.fastmcp$/, STANDALONE],
  [/^fastmcp\.(server\.)?dependencies\.(get_context|CurrentContext)\(\)$/, STANDALONE_CONTEXT],
  [/^fastmcp\.MiddlewareContext\(\)\.fastmcp_context$/, STANDALONE_CONTEXT],
  [/^fastmcp\.FastMCP\(\)\.get_tool\(\)$/, STANDALONE_TOOL],
  [/^fastmcp\.(FastMCP\(\)\.(get|list)_tools|next_list_tools)\(\)(\.values\(\)\[\]|\[\]|\.get\(\))$/, STANDALONE_TOOL],
  [/^mcp\.MCPServer\(\)\.get_context\(\)$/, CONTEXT],
  [/^mcp\.Context\(\)\.(fastmcp|mcp_server)$/, HIGH_LEVEL],
  [/^((fast)?mcp\.Context|mcp\.Server|mcp\.MCPServer\(\)\._mcp_server)(\(\))?\.request_context$/, REQUEST_CONTEXT],
  [/^(mcp\.server\.lowlevel\.server|mcp_compat)\.request_ctx\.get\(\)$/, REQUEST_CONTEXT],
  [/^(fast)?mcp\.(Context|RequestContext)\(\)\.session$/, SESSION],
  [/^mcp\.ServerSession\(\)\._?client_params$|^mcp_compat\.client_params\(\)$/, "mcp.types.InitializeRequestParams()"],
  [/^mcp_compat\.create_connected_server_and_client_session\(\)$/, "mcp.ClientSession()"],
  [/^mcp\.shared\.memory\.create_connected_server_and_client_session\(\)$/, "mcp.ClientSession()"],
];

function canonical(path: string): string {
  if (path.endsWith("*[]")) return path.slice(0, -3);
  if (!path.includes("mcp")) return path;
  if (path.startsWith("mcp.") && SURVIVING_NAMES.get("mcp.types")?.has(path.slice(4)))
    return `mcp.types.${path.slice(4)}`;
  // A generic class with its parameters is the class.
  if (/^(fast)?mcp\.(MCPServer|Server|FastMCP|Context)\[\]$/.test(path)) return path.slice(0, -2);
  const spelling = SPELLINGS.find(([pattern]) => pattern.test(path));
  return spelling ? path.replace(spelling[0], spelling[1]) : path;
}

function callbackArguments(callee: string, keyword: string | undefined): string[] {
  if (callee === "mcp.Server" && keyword?.startsWith("on_")) return [REQUEST_CONTEXT];
  if (/^mcp\.Server\(\)\.add_(request|notification)_handler$|^mcp\.\w*Server\(\)\.middleware\.append$/.test(callee))
    return [REQUEST_CONTEXT];
  if (keyword === "lifespan" && /^(mcp\.(MCP)?Server|fastmcp\.FastMCP)$/.test(callee)) return [`${callee}()`];
  return [];
}

function standIn(name: Node): string | undefined {
  const isDefinition = !statementOf(name).type.includes("import") && statementOf(name).parent?.type === "module";
  const isOwnName = name.role === "name" ? !/parameter|argument/.test(name.parent?.type ?? "") : name.role === "left";
  return isOwnName && isDefinition && isHelperCode(name)
    ? `${HELPER_MODULE}.${name.text.replace(/_+$/, "")}`
    : undefined;
}

export const SDK_FACTS: LibraryFacts = {
  canonical,
  callbackArguments,
  standIn,
  yieldedAs: (keyword) =>
    keyword === "lifespan" ? [REQUEST_CONTEXT, STANDALONE_CONTEXT].map((context) => `${context}.lifespan_context`) : [],
  overrideArguments: (base, method) =>
    base === "fastmcp.Middleware" && method.startsWith("on_")
      ? [MIDDLEWARE_CONTEXT, ...(method === "on_list_tools" ? ["fastmcp.next_list_tools"] : [])]
      : [],
};

// What the upgrade guides of mcp 2 and fastmcp 4 say has moved. A test imports each new name.

export const MOVED_MODULES: ReadonlyMap<string, string> = new Map([
  ["mcp.server.fastmcp", "mcp.server.mcpserver"],
  ["fastmcp.tools.tool", "fastmcp.tools"],
  ["fastmcp.prompts.prompt", "fastmcp.prompts"],
  ["fastmcp.resources.resource", "fastmcp.resources"],
  ["fastmcp.server.apps", "fastmcp.apps"],
  ["fastmcp.server.auth.authorization", "fastmcp.server.auth"],
  ["fastmcp.experimental.server.openapi", "fastmcp.server.providers.openapi"],
  ["fastmcp.experimental.utilities.openapi", "fastmcp.utilities.openapi"],
  ["fastmcp.server.proxy", "fastmcp.server.providers.proxy"],
  ["fastmcp.server.openapi", "fastmcp.server.providers.openapi"],
]);

export const MOVED_NAMES: ReadonlyMap<string, string> = new Map([
  ["mcp.server.FastMCP", "mcp.server.MCPServer"],
  ["mcp.server.fastmcp.FastMCP", "mcp.server.mcpserver.MCPServer"],
  ["mcp.server.fastmcp.server.FastMCP", "mcp.server.mcpserver.server.MCPServer"],
  ["mcp.server.fastmcp.exceptions.FastMCPError", "mcp.server.mcpserver.exceptions.MCPServerError"],
  ["mcp.McpError", "mcp.MCPError"],
  ["mcp.shared.exceptions.McpError", "mcp.shared.exceptions.MCPError"],
  ["fastmcp.exceptions.McpError", "mcp.MCPError"],
  ["mcp.shared.context.RequestContext", "mcp.server.ServerRequestContext"],
  ["mcp.types.Content", "mcp.types.ContentBlock"],
  ["mcp.types.ResourceReference", "mcp.types.ResourceTemplateReference"],
  ["mcp.server.lowlevel.server.InitializationOptions", "mcp.server.InitializationOptions"],
  ["mcp.server.session.InitializationOptions", "mcp.server.InitializationOptions"],
  ["mcp.shared.context.LifespanContextT", "mcp.server.context.LifespanContextT"],
  ["mcp.shared.context.RequestT", "mcp.server.context.RequestT"],
  ["mcp.types.Any", "typing.Any"],
  ["mcp.types.AnyUrl", "pydantic.AnyUrl"],
  ["mcp.types.BaseModel", "pydantic.BaseModel"],
  ["mcp.types.Field", "pydantic.Field"],
  ["mcp.types.FileUrl", "pydantic.FileUrl"],
  ["fastmcp.tools.tool.ParsedFunction", "fastmcp.tools.function_tool.ParsedFunction"],
  ["fastmcp.server.tasks.TaskConfig", "fastmcp.utilities.tasks.TaskConfig"],
  ["fastmcp.Image", "fastmcp.utilities.types.Image"],
  ["fastmcp.tools.tool.TextContent", "mcp.types.TextContent"],
  ["fastmcp.prompts.prompt.TextContent", "mcp.types.TextContent"],
  ["fastmcp.prompts.prompt.PromptMessage", "mcp.types.PromptMessage"],
  ["fastmcp.prompts.PromptMessage", "mcp.types.PromptMessage"],
]);

export function withMovedModule(path: string): string {
  const [old, moved] = [...MOVED_MODULES].find(([module]) => `${path}.`.startsWith(`${module}.`)) ?? [];
  return old && moved ? moved + path.slice(old.length) : path;
}

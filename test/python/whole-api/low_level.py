import anyio
from mcp import McpError, types
from mcp.server import NotificationOptions, Server
from mcp.server.lowlevel.helper_types import ReadResourceContents
from mcp.server.models import InitializationOptions
from mcp.server.stdio import stdio_server
from pydantic import AnyUrl

COUNT = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
RESOURCES = [
    types.Resource(uri=AnyUrl("shop://till/today"), name="till", mimeType="text/plain"),
    types.Resource(uri="file://hours", name="hours"),
]


def register(app):
    @app.list_tools()
    async def list_tools(request: types.ListToolsRequest) -> types.ListToolsResult:
        plain = [types.Tool(name=name, inputSchema={"type": "object"}) for name in ("stats", "pair", "whole", "taken")]
        checked = types.Tool(name="checked", inputSchema=COUNT, outputSchema=COUNT)
        return types.ListToolsResult(tools=[types.Tool(name="double", inputSchema=COUNT), checked, *plain])

    @app.call_tool()
    async def call_tool(name, arguments):
        if name == "stats":
            return {"hasContext": getattr(app, "request_context", None) is not None}
        if name == "pair":
            return [types.TextContent(type="text", text="two")], {"n": 2}
        if name == "whole":
            return types.CallToolResult(content=[], structuredContent={"n": 1}, isError=True)
        if name == "taken":
            raise McpError(types.ErrorData(code=-32602, message="it is taken"))
        if name == "checked":
            return {"n": arguments["n"] or "none"}
        return [types.TextContent(type="text", text=str(10 // arguments["n"] * 2))]

    @app.list_resources()
    async def list_resources():
        return RESOURCES

    @app.list_resource_templates()
    async def list_templates():
        return [types.ResourceTemplate(uriTemplate="shop://item/{name}", name="item")]

    @app.read_resource()
    async def read_resource(uri):
        if uri.host == "logo":
            return [ReadResourceContents(b"\x89", "image/png"), ReadResourceContents("logo")]
        if uri.host == "broken":
            raise ValueError("the shelf fell")
        return f"{uri.host} {uri.path} {[resource.name for resource in RESOURCES if resource.uri == uri]}"

    @app.list_prompts()
    async def list_prompts():
        return [types.Prompt(name="greet", arguments=[types.PromptArgument(name="name", required=True)])]

    @app.get_prompt()
    async def get_prompt(name, arguments):
        if arguments["name"] == "nobody":
            raise ValueError("nobody is here")
        text = types.TextContent(type="text", text=f"Hello {arguments['name']}")
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=text)])

    @app.completion()
    async def complete(ref, argument, context):
        return types.Completion(values=[f"{argument.value}n"])


async def main():
    server = Server("unused")
    register(server)
    if hasattr(server, "on_error"):
        server.on_error = print
    capabilities = server.get_capabilities(NotificationOptions(), {})
    options = InitializationOptions(
        server_name="shop", server_version="3.1.4", capabilities=capabilities, instructions="Ask for stock."
    )
    async with stdio_server() as streams:
        await server.run(*streams, options)


anyio.run(main)

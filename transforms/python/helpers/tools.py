from typing import Any

import jsonschema  # type: ignore
from mcp import types
from mcp.server import Server


def serve_tools(server: Server[Any], list_tools: Any, call_tool: Any) -> None:
    """Serve tools as mcp 1 did: check their input, and say why one failed."""

    async def on_list(_ctx: Any, _params: Any) -> Any:
        return types.ListToolsResult(tools=await list_tools())

    async def on_call(_ctx: Any, params: Any) -> Any:
        name, arguments = params.name, params.arguments or {}
        try:
            for tool in await list_tools():
                if tool.name == name:
                    jsonschema.validate(arguments, tool.input_schema)
            return types.CallToolResult(content=await call_tool(name, arguments))
        except jsonschema.ValidationError as error:
            text = types.TextContent(text=f"Input validation error: {error.message}")
        except Exception as error:  # noqa: BLE001
            text = types.TextContent(text=str(error))
        return types.CallToolResult(content=[text], is_error=True)

    server.add_request_handler("tools/list", types.PaginatedRequestParams, on_list)
    server.add_request_handler("tools/call", types.CallToolRequestParams, on_call)

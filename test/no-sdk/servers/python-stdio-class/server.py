import asyncio
import json
import sys
from dataclasses import dataclass, field
from typing import Any, Dict, Optional


@dataclass
class ClientState:
    name: str = "nobody"
    capabilities: Dict[str, Any] = field(default_factory=dict)


class MCPServer:
    def __init__(self) -> None:
        self.state = ClientState()
        self.handlers = {
            "initialize": self.handle_initialize,
            "tools/list": self.handle_list_tools,
            "tools/call": self.handle_call_tool,
            "ping": self.handle_ping,
        }

    async def handle_initialize(self, params: Dict[str, Any]) -> Dict[str, Any]:
        """Answer the handshake."""
        client_info = params.get("clientInfo", {})
        self.state.name = client_info.get("name", "nobody")
        self.state.capabilities = params.get("capabilities", {})
        return {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {"listChanged": False}},
            "serverInfo": {"name": "async", "version": "1.0.0"},
        }

    async def handle_ping(self, params: Dict[str, Any]) -> Dict[str, Any]:
        return {}

    async def handle_list_tools(self, params: Dict[str, Any]) -> Dict[str, Any]:
        return {"tools": [{"name": "who", "inputSchema": {"type": "object"}}]}

    async def handle_call_tool(self, params: Dict[str, Any]) -> Dict[str, Any]:
        return {"content": [{"type": "text", "text": f"{self.state.name} {'roots' in self.state.capabilities}"}]}

    async def handle_request(self, request: Dict[str, Any]) -> Optional[Dict[str, Any]]:
        if "id" not in request:
            return None
        handler = self.handlers.get(request["method"])
        if handler is None:
            return {"jsonrpc": "2.0", "id": request["id"], "error": {"code": -32601, "message": "Method not found"}}
        result = await handler(request.get("params", {}))
        return {"jsonrpc": "2.0", "id": request["id"], "result": result}

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        while line := await loop.run_in_executor(None, sys.stdin.readline):
            response = await self.handle_request(json.loads(line.strip()))
            if response is not None:
                print(json.dumps(response), flush=True)


if __name__ == "__main__":
    asyncio.run(MCPServer().run())

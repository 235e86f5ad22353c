import os
import uuid

from aiohttp import web


class McpService:
    def __init__(self):
        self.sessions = {}

    def create_session(self, client_info):
        session_id = str(uuid.uuid4())
        self.sessions[session_id] = {"client_info": client_info, "initialized": False}
        return session_id

    def result(self, request_id, result, headers=None):
        return web.json_response({"jsonrpc": "2.0", "id": request_id, "result": result}, headers=headers)

    async def post(self, request: web.Request) -> web.Response:
        try:
            data = await request.json()
        except ValueError:
            return web.Response(status=400)
        method = data.get("method", "")
        if method == "initialize":
            return await self.initialize(data)
        session_id = request.headers.get("Mcp-Session-Id")
        if not session_id:
            raise web.HTTPBadRequest(text="Missing session")
        if session_id not in self.sessions:
            raise web.HTTPNotFound()
        if method == "notifications/initialized":
            self.sessions[session_id]["initialized"] = True
            return web.Response(status=202)
        if method == "tools/list":
            return self.result(data["id"], {"tools": [{"name": "who", "inputSchema": {"type": "object"}}]})
        if method == "tools/call":
            return self.result(data["id"], await self.call_tool(session_id, data["params"]["name"]))
        return web.json_response({"jsonrpc": "2.0", "id": data.get("id"), "error": {"code": -32601, "message": "no"}})

    async def initialize(self, data):
        session_id = self.create_session(data["params"].get("clientInfo", {}))
        result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "a", "version": "1"}}
        return self.result(data["id"], result, {"Mcp-Session-Id": session_id})

    async def call_tool(self, session_id, name):
        info = self.sessions[session_id]["client_info"]
        return {"content": [{"type": "text", "text": f"{name} {info.get('name')}"}]}


service = McpService()
app = web.Application()
app.router.add_post("/mcp", service.post)
web.run_app(app, host="127.0.0.1", port=int(os.environ["PORT"]), print=None)

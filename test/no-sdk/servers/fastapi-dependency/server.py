import os
import uuid

import uvicorn
from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.responses import JSONResponse, Response

app = FastAPI()


class SessionStore:
    def __init__(self):
        self._sessions = {}

    def create(self, client):
        session_id = uuid.uuid4().hex
        self._sessions[session_id] = {"client": client}
        return session_id

    def get(self, session_id):
        return self._sessions.get(session_id)

    def delete(self, session_id):
        self._sessions.pop(session_id, None)


store = SessionStore()


async def current_session(request: Request):
    return store.get(request.headers.get("mcp-session-id"))


@app.post("/mcp")
async def mcp(request: Request, session=Depends(current_session)):
    body = await request.json()
    method = body["method"]
    if method == "initialize":
        session_id = store.create(body["params"]["clientInfo"])
        result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "d", "version": "1"}}
        return JSONResponse({"jsonrpc": "2.0", "id": body["id"], "result": result}, headers={"mcp-session-id": session_id})
    if session is None:
        raise HTTPException(404)
    if "id" not in body:
        return Response(status_code=202)
    if method == "tools/list":
        return {"jsonrpc": "2.0", "id": body["id"], "result": {"tools": [{"name": "who", "inputSchema": {"type": "object"}}]}}
    if method == "tools/call":
        return {"jsonrpc": "2.0", "id": body["id"], "result": {"content": [{"type": "text", "text": session["client"]["name"]}]}}
    return {"jsonrpc": "2.0", "id": body["id"], "error": {"code": -32601, "message": "Method not found"}}


@app.delete("/mcp")
async def end(request: Request):
    store.delete(request.headers.get("mcp-session-id"))


uvicorn.run(app, port=int(os.environ["PORT"]), log_level="error")

import os
import time
import uuid

import uvicorn
from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

SESSION_HEADER = "mcp-session-id"
SUPPORTED_VERSIONS = {"2025-11-25", "2025-06-18", "2025-03-26"}


async def handle_one(message, session):
    method = message.get("method")
    if "id" not in message:
        return None
    if method == "initialize":
        session["client"] = message["params"]["clientInfo"]
        result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}}
    elif method == "tools/list":
        result = {"tools": [{"name": "who", "inputSchema": {"type": "object"}}]}
    elif method == "tools/call":
        result = {"content": [{"type": "text", "text": session["client"]["name"]}]}
    else:
        return {"jsonrpc": "2.0", "id": message["id"], "error": {"code": -32601, "message": "Method not found"}}
    return {"jsonrpc": "2.0", "id": message["id"], "result": result}


async def endpoint(request):
    if request.headers.get("mcp-protocol-version", "2025-03-26") not in SUPPORTED_VERSIONS:
        return Response("Unsupported protocol version", status_code=400)
    payload = await request.json()
    sessions = request.app.state.sessions
    session_id = request.headers.get(SESSION_HEADER)
    if isinstance(payload, dict) and payload.get("method") == "initialize":
        session_id = uuid.uuid4().hex
        sessions[session_id] = {"created": time.time()}
    elif session_id not in sessions:
        return Response(status_code=404)
    session = sessions[session_id]
    if isinstance(payload, list):
        replies = [reply for item in payload if (reply := await handle_one(item, session))]
    else:
        replies = await handle_one(payload, session)
    if not replies:
        return Response(status_code=202)
    return JSONResponse(replies, headers={SESSION_HEADER: session_id})


app = Starlette(routes=[Route("/mcp", endpoint, methods=["POST"])])
app.state.sessions = {}
uvicorn.run(app, port=int(os.environ["PORT"]), log_level="error")

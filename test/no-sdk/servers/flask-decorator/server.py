import os
import uuid
from functools import wraps

from flask import Flask, abort, jsonify, request

app = Flask(__name__)
SESSIONS = {}


def require_token(view):
    @wraps(view)
    def wrapper(*args, **kwargs):
        if request.headers.get("Authorization") != "Bearer secret":
            abort(401)
        return view(*args, **kwargs)

    return wrapper


def rpc_result(rpc_id, result):
    return jsonify(jsonrpc="2.0", id=rpc_id, result=result)


@app.route("/mcp", methods=["POST", "DELETE"])
@require_token
def mcp():
    sid = request.headers.get("Mcp-Session-Id")
    if request.method == "DELETE":
        SESSIONS.pop(sid, None)
        return "", 204

    data = request.get_json(force=True)
    method = data.get("method")
    if method == "initialize":
        sid = str(uuid.uuid4())
        SESSIONS[sid] = data["params"]
        response = rpc_result(data["id"], {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "flask", "version": "1"},
        })
        response.headers["Mcp-Session-Id"] = sid
        return response

    if sid not in SESSIONS:
        abort(404)
    if method.startswith("notifications/"):
        return "", 202
    if method == "tools/list":
        return rpc_result(data["id"], {"tools": [{"name": "who", "inputSchema": {"type": "object"}}]})
    if method == "tools/call":
        name = SESSIONS[sid]["clientInfo"]["name"]
        return rpc_result(data["id"], {"content": [{"type": "text", "text": name}]})
    return jsonify({"jsonrpc": "2.0", "id": data["id"], "error": {"code": -32601, "message": "Method not found"}})


if __name__ == "__main__":
    app.run(port=int(os.environ["PORT"]))

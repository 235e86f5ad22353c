import os
import uuid

from flask import Flask, g, jsonify, request

app = Flask(__name__)
sessions = {}
METHODS = {}


def method(name):
    def register(fn):
        METHODS[name] = fn
        return fn

    return register


@app.before_request
def load_session():
    if request.method != "POST" or request.json.get("method") == "initialize":
        return None
    g.session = sessions.get(request.headers.get("Mcp-Session-Id"))
    if g.session is None:
        return jsonify(error="unknown session"), 404


@app.after_request
def send_session(response):
    if "new_session" in g:
        response.headers["Mcp-Session-Id"] = g.new_session
    return response


@method("initialize")
def initialize(params):
    g.new_session = uuid.uuid4().hex
    sessions[g.new_session] = {"client": params["clientInfo"]}
    return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "g", "version": "1"}}


@method("tools/list")
def list_tools(params):
    return {"tools": [{"name": "who", "inputSchema": {"type": "object"}}]}


@method("tools/call")
def call_tool(params):
    return {"content": [{"type": "text", "text": g.session["client"]["name"]}]}


@app.post("/mcp")
def endpoint():
    body = request.json
    if "id" not in body:
        return "", 202
    if body["method"] not in METHODS:
        return {"jsonrpc": "2.0", "id": body["id"], "error": {"code": -32601, "message": "Method not found"}}
    return {"jsonrpc": "2.0", "id": body["id"], "result": METHODS[body["method"]](body.get("params", {}))}


app.run(port=int(os.environ["PORT"]))

import json
import os
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class App:
    def __init__(self):
        self.sessions = {}

    def on_initialize(self, params):
        sid = str(uuid.uuid4())
        self.sessions[sid] = {"client": params.get("clientInfo") or {}, "capabilities": params.get("capabilities") or {}}
        return sid, {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "d", "version": "1"}}

    def handle(self, message, headers):
        """Returns the status, the extra headers and the body."""
        method = message.get("method")
        if method == "initialize":
            sid, result = self.on_initialize(message.get("params", {}))
            return 200, {"Mcp-Session-Id": sid}, {"jsonrpc": "2.0", "id": message["id"], "result": result}
        try:
            session = self.sessions[headers["Mcp-Session-Id"]]
        except KeyError:
            return 404, {}, {"error": "unknown session"}
        if "id" not in message:
            return 202, {}, None
        match method:
            case "tools/list":
                result = {"tools": [{"name": "who", "inputSchema": {"type": "object"}}]}
            case "tools/call":
                result = {"content": [{"type": "text", "text": session["client"].get("name", "?")}]}
            case _:
                return 200, {}, {"jsonrpc": "2.0", "id": message["id"], "error": {"code": -32601, "message": "no"}}
        return 200, {}, {"jsonrpc": "2.0", "id": message["id"], "result": result}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        status, headers, body = self.server.app.handle(json.loads(raw), self.headers)
        data = json.dumps(body).encode() if body else b""
        self.send_response(status)
        for key, value in headers.items():
            self.send_header(key, value)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


server = ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler)
server.app = App()
server.serve_forever()

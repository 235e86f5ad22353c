import json
import os
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    sessions = {}
    lock = threading.Lock()

    def log_message(self, format, *args):
        pass

    def _send(self, status, body=None, session_id=None):
        data = json.dumps(body).encode() if body is not None else b""
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        if session_id:
            self.send_header("Mcp-Session-Id", session_id)
        self.end_headers()
        self.wfile.write(data)

    def _read(self):
        length = int(self.headers.get("Content-Length", 0))
        return json.loads(self.rfile.read(length))

    def do_GET(self):
        self._send(405)

    def do_DELETE(self):
        with self.lock:
            self.sessions.pop(self.headers.get("Mcp-Session-Id"), None)
        self._send(204)

    def do_POST(self):
        if self.headers.get("Authorization") != "Bearer secret":
            return self._send(401)
        request = self._read()
        method, params = request.get("method"), request.get("params", {})
        if method == "initialize":
            session_id = uuid.uuid4().hex
            with self.lock:
                Handler.sessions[session_id] = {"client": params.get("clientInfo", {}), "caps": params.get("capabilities", {})}
            result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "h", "version": "1"}}
            return self._send(200, {"jsonrpc": "2.0", "id": request["id"], "result": result}, session_id)

        session_id = self.headers.get("Mcp-Session-Id")
        with self.lock:
            session = self.sessions.get(session_id)
        if session is None:
            return self._send(404, {"error": "unknown session"})
        if "id" not in request:
            return self._send(202)
        if method == "tools/list":
            result = {"tools": [{"name": "who", "inputSchema": {"type": "object"}}]}
        elif method == "tools/call":
            result = {"content": [{"type": "text", "text": session["client"].get("name", "?")}]}
        else:
            return self._send(200, {"jsonrpc": "2.0", "id": request["id"], "error": {"code": -32601, "message": "no"}}, session_id)
        self._send(200, {"jsonrpc": "2.0", "id": request["id"], "result": result}, session_id)


ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()

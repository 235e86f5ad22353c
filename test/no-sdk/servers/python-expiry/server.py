"""Inventory server."""

import json
import logging
import os
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

log = logging.getLogger("inventory")
SESSION_TTL = 3600
SUPPORTED = ("2025-11-25", "2025-06-18")

_sessions: dict[str, dict] = {}
_lock = threading.Lock()


def create_session(params):
    sid = uuid.uuid4().hex
    with _lock:
        _sessions[sid] = {
            "client": params.get("clientInfo", {}),
            "capabilities": params.get("capabilities", {}),
            "last_seen": time.time(),
        }
    log.info("session %s for %s", sid, params.get("clientInfo"))
    return sid


def get_session(sid):
    with _lock:
        session = _sessions.get(sid)
        if session:
            session["last_seen"] = time.time()
        return session


def reap():
    while True:
        time.sleep(60)
        with _lock:
            for sid in [s for s, v in _sessions.items() if time.time() - v["last_seen"] > SESSION_TTL]:
                del _sessions[sid]


def on_initialize(params):
    requested = params.get("protocolVersion")
    if requested in SUPPORTED:
        version = requested
    else:
        version = SUPPORTED[0]
    return {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": {"name": "inv", "version": "1"}}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        try:
            msg = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        except ValueError:
            self.reply(400, {"error": "bad json"})
            return
        headers = {}
        if msg["method"] == "initialize":
            headers["Mcp-Session-Id"] = create_session(msg["params"])
            result = on_initialize(msg["params"])
        else:
            session = get_session(self.headers.get("Mcp-Session-Id"))
            if session is None:
                self.reply(404, {"error": "no session"})
                return
            if msg["method"].startswith("notifications/"):
                self.reply(202, None)
                return
            log.info("%s from %s", msg["method"], self.headers.get("Mcp-Session-Id"))
            if msg["method"] == "tools/list":
                result = {"tools": []}
            elif msg["method"] == "tools/call":
                result = {"content": [{"type": "text", "text": session["client"].get("name")}]}
            else:
                self.reply(200, {"jsonrpc": "2.0", "id": msg["id"], "error": {"code": -32601, "message": "no"}})
                return
        self.reply(200, {"jsonrpc": "2.0", "id": msg["id"], "result": result}, headers)

    def reply(self, status, body, headers=None):
        data = json.dumps(body).encode() if body else b""
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        for k, v in (headers or {}).items():
            self.send_header(k, v)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


if __name__ == "__main__":
    threading.Thread(target=reap, daemon=True).start()
    ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()

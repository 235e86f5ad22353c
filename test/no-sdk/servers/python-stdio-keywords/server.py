import json
import sys


class Server:
    def __init__(self):
        self.initialized = False
        self.client_name = self.client_caps = None

    def run(self):
        for raw in sys.stdin:
            try:
                self.dispatch(json.loads(raw))
            except Exception as error:
                print(f"error: {error}", file=sys.stderr)

    def send(self, id, **body):
        json.dump({"jsonrpc": "2.0", "id": id, **body}, sys.stdout)
        sys.stdout.write("\n")
        sys.stdout.flush()

    def dispatch(self, msg):
        method, params = msg["method"], msg.get("params", {})
        if method == "initialize":
            if self.initialized:
                return self.send(msg["id"], error={"code": -32600, "message": "Already initialized"})
            self.client_name, self.client_caps = params["clientInfo"]["name"], params["capabilities"]
            self.send(msg["id"], result={"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "f", "version": "1"}})
        elif method == "notifications/initialized":
            self.initialized = True
        elif not self.initialized:
            self.send(msg["id"], error={"code": -32002, "message": "Not initialized"})
        elif method == "tools/list":
            self.send(msg["id"], result={"tools": []})
        elif method == "tools/call":
            self.send(msg["id"], result={"content": [{"type": "text", "text": self.client_name}]})


Server().run()

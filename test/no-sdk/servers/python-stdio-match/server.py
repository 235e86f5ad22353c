import json
import sys


def read_message():
    line = sys.stdin.buffer.readline()
    if not line:
        return None
    return json.loads(line.decode("utf-8"))


def write_message(payload):
    sys.stdout.buffer.write(json.dumps(payload).encode() + b"\n")
    sys.stdout.buffer.flush()


def ok(id_, result):
    return {"jsonrpc": "2.0", "id": id_, "result": result}


def main():
    client = None
    while True:
        msg = read_message()
        if msg is None:
            return
        id_ = msg.get("id")
        match msg.get("method"):
            case "initialize":
                client = msg["params"]["clientInfo"]
                write_message(ok(id_, {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "m", "version": "1"}}))
            case "notifications/initialized" | "notifications/cancelled":
                continue
            case "tools/list":
                write_message(ok(id_, {"tools": [{"name": "who", "inputSchema": {"type": "object"}}]}))
            case "tools/call":
                write_message(ok(id_, {"content": [{"type": "text", "text": client["name"]}]}))
            case _:
                write_message({"jsonrpc": "2.0", "id": id_, "error": {"code": -32601, "message": "Method not found"}})


main()

"""What a hand-written MCP server needs to serve clients of 2026-07-28, which make no handshake."""

import base64
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Optional

MODERN_VERSION = "2026-07-28"
META_PREFIX = "io.modelcontextprotocol/"
METHODS_OF_2025 = ("initialize", "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe")
LOG_LEVELS = ("debug", "info", "notice", "warning", "error", "critical", "alert", "emergency")
LIST_CACHING = {"ttlMs": 0, "cacheScope": "private"}  # For how long, and for whom, a client may keep a list.


class Rejection(NamedTuple):
    """What to send in place of serving a request."""

    body: str
    status: int
    headers: dict[str, str]


def _field(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)


def _meta(request: Any) -> Mapping[str, Any]:
    """The `_meta` of a request, or of its params."""
    params = request if _field(request, "method") is None else _field(request, "params")
    meta = _field(params, "_meta")
    return meta if isinstance(meta, Mapping) else {}


def is_modern_request(request: Any) -> bool:
    """Whether a request, or its params, comes from a 2026-07-28 client."""
    return "io.modelcontextprotocol/protocolVersion" in _meta(request)


def is_modern_version(version: Any) -> bool:
    """Whether a version header names 2026-07-28 or a later revision."""
    return isinstance(version, str) and bool(re.fullmatch(r"\d{4}-\d\d-\d\d", version)) and version >= MODERN_VERSION


def client_info_of(request: Any) -> dict[str, Any]:
    """A client need not say who it is."""
    info = _meta(request).get(META_PREFIX + "clientInfo")
    return {"name": "unknown", "version": "unknown", **(info if isinstance(info, Mapping) else {})}


def client_capabilities_of(request: Any) -> dict[str, Any]:
    return dict(_meta(request).get(META_PREFIX + "clientCapabilities") or {})


def wants_log(request: Any, level: str) -> bool:
    """A 2026-07-28 client gets a log only if its request asks for that level."""
    lowest = _meta(request).get(META_PREFIX + "logLevel")
    return not is_modern_request(request) or (lowest in LOG_LEVELS and level in LOG_LEVELS[LOG_LEVELS.index(lowest) :])


def _without(fields: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if key not in keys}


def without_legacy_features(server: Mapping[str, Any]) -> dict[str, Any]:
    """Leaves out the change notices and tasks, which this server offers to 2025 clients alone."""
    capabilities = _without(server["capabilities"], "tasks")
    for feature in ("tools", "prompts", "resources"):
        if isinstance(capabilities.get(feature), Mapping):
            capabilities[feature] = _without(capabilities[feature], "listChanged", "subscribe")
    return {**server, "capabilities": capabilities}


def _signed(result: Mapping[str, Any], server_info: Any) -> dict[str, Any]:
    identity = {META_PREFIX + "serverInfo": server_info} if server_info else {}
    return {"resultType": "complete", **result, "_meta": {**identity, **(result.get("_meta") or {})}}


def discover_result(server: Mapping[str, Any]) -> dict[str, Any]:
    """The answer to `server/discover`, from the server's capabilities, `serverInfo` and instructions."""
    told = {key: value for key, value in server.items() if key not in ("protocolVersion", "serverInfo")}
    return _signed({"supportedVersions": [MODERN_VERSION], **LIST_CACHING, **told}, server.get("serverInfo"))


def complete_result(request: Any, result: Any, server_info: Any = None) -> Any:
    """Adds the fields that 2026-07-28 asks of a result. A 2025 client gets the result as it is."""
    if not is_modern_request(request) or not isinstance(result, Mapping):
        return result
    method = str(_field(request, "method"))
    of_call: dict[str, Any] = {"content": []} if method == "tools/call" else {}
    unlisted = {"ttlMs": 0, "cacheScope": "private"} if method == "resources/read" else of_call
    return _signed({**(LIST_CACHING if method.endswith("/list") else unlisted), **result}, server_info)


def complete_response(request: Any, response: Any, server_info: Any = None) -> Any:
    """Like `complete_result`, for a whole JSON-RPC response."""
    if not isinstance(response, Mapping) or "result" not in response:
        return response
    return {**response, "result": complete_result(request, response["result"], server_info)}


def _error(request: Any, code: int, message: str, **details: Any) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": _field(request, "id"), "error": {"code": code, "message": message, **details}}


def _is_notification(message: Any) -> bool:
    return _field(message, "id") is None and str(_field(message, "method")).startswith("notifications/")


def _check_message(request: Any) -> Optional[dict[str, Any]]:
    """The error for a message that is not valid in 2026-07-28, if it is not."""
    if _field(request, "id") is None:
        return None if _is_notification(request) else _error(request, -32600, "Send one request at a time, with an id")
    meta = _meta(request)
    requested = meta.get(META_PREFIX + "protocolVersion")
    if isinstance(requested, str) and requested != MODERN_VERSION:
        versions = {"supported": [MODERN_VERSION], "requested": requested}
        return _error(request, -32022, "Unsupported protocol version", data=versions)
    if requested != MODERN_VERSION or not isinstance(meta.get(META_PREFIX + "clientCapabilities"), Mapping):
        return _error(request, -32602, "_meta must hold the protocol version and the client's capabilities")
    return _error(request, -32601, "Method not found") if _field(request, "method") in METHODS_OF_2025 else None


def _holds_modern_request(message: Any) -> bool:
    return any(map(is_modern_request, message if isinstance(message, list) else [message]))


def check_request(request: Any) -> Optional[dict[str, Any]]:
    """Checks a 2026-07-28 client's message, and lets a 2025 client's pass."""
    return _check_message(request) if _holds_modern_request(request) else None


def _refuse_handshake(request: Any) -> Optional[dict[str, Any]]:
    if _field(request, "method") != "initialize" or is_modern_request(request):
        return None
    versions = {"supported": [MODERN_VERSION], "requested": _field(_field(request, "params"), "protocolVersion")}
    return _error(request, -32022, "Unsupported protocol version", data=versions)


def check_modern_request(request: Any) -> Optional[dict[str, Any]]:
    """Checks a message by the rules of 2026-07-28, whoever sends it."""
    return _refuse_handshake(request) or _check_message(request)


def _header(headers: Any, name: str) -> Optional[str]:
    value = next((str(value) for key, value in headers.items() if key.lower() == name), None)
    if value is None or not (value.startswith("=?base64?") and value.endswith("?=")):
        return value
    try:
        return base64.b64decode(value[len("=?base64?") : -len("?=")], validate=True).decode()
    except ValueError:
        return None


def _check_routing_headers(request: Any, headers: Any) -> Optional[dict[str, Any]]:
    """A proxy may route by these headers, so they must say what the body says."""
    method, params = _field(request, "method"), _field(request, "params")
    expected = {"mcp-protocol-version": _meta(request)[META_PREFIX + "protocolVersion"], "mcp-method": method}
    if method in ("tools/call", "prompts/get", "resources/read"):
        expected["mcp-name"] = _field(params, "uri" if method == "resources/read" else "name")
    for name, value in expected.items():
        if value is not None and _header(headers, name) != value:
            return _error(request, -32020, f"The {name} header does not match the body")
    return None


def _rejection_with(response: Optional[dict[str, Any]]) -> Optional[Rejection]:
    if not response:
        return None
    status = 404 if response["error"]["code"] == -32601 else 400
    return Rejection(json.dumps(response), status, {"Content-Type": "application/json"})


def _check_post(request: Any, headers: Any, methods: Optional[Sequence[str]]) -> Optional[Rejection]:
    """Without `methods`, unknown ones are left to the server."""
    if _is_notification(request):
        return None if is_modern_request(request) else Rejection("", 202, {})
    response = _check_routing_headers(request, headers) if is_modern_request(request) else None
    response = response or _check_message(request)
    if not response and methods is not None and _field(request, "method") not in methods:
        response = _error(request, -32601, "Method not found")
    return _rejection_with(response)


def check_http_request(request: Any, headers: Any, methods: Optional[Sequence[str]] = None) -> Optional[Rejection]:
    """Checks a 2026-07-28 client's POST, and lets a 2025 client's pass."""
    is_handshake = _field(request, "method") == "initialize"
    claims_modern = not is_handshake and is_modern_version(_header(headers, "mcp-protocol-version"))
    return _check_post(request, headers, methods) if claims_modern or _holds_modern_request(request) else None


def check_modern_http_request(request: Any, headers: Any, methods: Optional[Sequence[str]] = None) -> Optional[Rejection]:
    """Checks a POST by the rules of 2026-07-28, whoever sends it."""
    return _rejection_with(_refuse_handshake(request)) or _check_post(request, headers, methods)


def parse_request(text: Any) -> Any:
    """The message in a text. What is not JSON is left for the server to refuse."""
    try:
        return json.loads(text)
    except (TypeError, ValueError):
        return None


def method_not_allowed() -> Rejection:
    return Rejection("", 405, {"Allow": "POST"})


def send_rejection(handler: Any, rejection: Rejection) -> None:
    """Answers through a request handler of `http.server`."""
    payload = rejection.body.encode()
    handler.send_response(rejection.status)
    for name, value in {**rejection.headers, "Content-Length": str(len(payload))}.items():
        handler.send_header(name, value)
    handler.end_headers()
    handler.wfile.write(payload)


def starlette_response(rejection: Rejection) -> Any:
    from starlette.responses import Response

    return Response(rejection.body, rejection.status, rejection.headers)


def aiohttp_response(rejection: Rejection) -> Any:
    from aiohttp import web

    return web.Response(text=rejection.body, status=rejection.status, headers=rejection.headers)


def django_response(rejection: Rejection) -> Any:
    from django.http import HttpResponse

    return HttpResponse(rejection.body, status=rejection.status, headers=rejection.headers)


def lambda_response(rejection: Rejection) -> dict[str, Any]:
    return {"statusCode": rejection.status, "headers": rejection.headers, "body": rejection.body}

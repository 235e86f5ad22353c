import hmac
import secrets
from collections.abc import Collection
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, TypeVar

from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.context import CallNext, ServerRequestContext
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from .keys import _signing_key
from .unstable import _core_of, _unstable

_Stateful = TypeVar("_Stateful")

_state_key: ContextVar[str] = ContextVar("state_key")
_HANDLE_TOOL = {
    "name": "create_state_handle",
    "description": "Returns a new state_handle, for the tools that take one.",
    "inputSchema": {"type": "object", "properties": {}},
}


def state_key() -> str:
    """Return this request's handle, or the session of a 2025 client."""
    return _state_key.get()


def _signed(handle_id: str) -> str:
    """Nobody can choose a handle, use another's, or pass a session id."""
    token = get_access_token()
    caller = token and (token.client_id, token.subject)
    seal = hmac.new(_signing_key(), repr((handle_id, caller)).encode(), "sha256")
    return f"{handle_id}-{seal.hexdigest()[:32]}"


def _with_handle_argument(tool: dict[str, Any]) -> dict[str, Any]:
    schema = tool["inputSchema"]
    handle = {"type": "string", "description": "What create_state_handle returned"}
    properties = schema.get("properties", {}) | {"state_handle": handle}
    required = [*schema.get("required", []), "state_handle"]
    return tool | {"inputSchema": schema | {"properties": properties, "required": required}}


def _text_result(text: str, *, is_error: bool = False) -> dict[str, Any]:
    return {"resultType": "complete", "content": [{"type": "text", "text": text}], "isError": is_error}


async def _call_with_key(ctx: ServerRequestContext[Any, Any], call_next: CallNext, key: str) -> Any:
    # if: standalone-state
    vars(ctx.session)["_fastmcp_state_prefix"] = key  # For `ctx.get_state`.
    token = _state_key.set(key)
    try:
        return await call_next(ctx)
    finally:
        _state_key.reset(token)


def with_state_handles(server: _Stateful, tools: Collection[str] | None = None) -> _Stateful:
    """Give callers without a session a handle, which `tools` (or all) take."""

    def takes_handle(name: Any) -> bool:
        return tools is None or name in tools

    async def middleware(ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> Any:
        request, params = ctx.request, dict(ctx.params or {})
        if request is None:
            return await _call_with_key(ctx, call_next, "stdio")
        if ctx.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            session = request.headers.get("mcp-session-id") or request.query_params.get("session_id")
            return await _call_with_key(ctx, call_next, f"session {session or secrets.token_hex()}")

        if ctx.method == "tools/list":
            result: Any = await call_next(ctx)
            listed = [_with_handle_argument(tool) if takes_handle(tool["name"]) else tool for tool in result["tools"]]
            return result | {"tools": listed if params.get("cursor") else [_HANDLE_TOOL, *listed]}
        if ctx.method == "tools/call" and params.get("name") == _HANDLE_TOOL["name"]:
            return _text_result(_signed(secrets.token_hex(16)))
        if ctx.method != "tools/call" or not takes_handle(params.get("name")):
            return await call_next(ctx)

        arguments = dict(params.get("arguments") or {})
        handle = str(arguments.pop("state_handle", ""))
        if not hmac.compare_digest(handle.encode(), _signed(handle[:32]).encode()):
            advice = "Call create_state_handle and pass what it returns."
            return _text_result(f"Unknown state_handle. {advice}", is_error=True)
        return await _call_with_key(replace(ctx, params=params | {"arguments": arguments}), call_next, handle)

    _unstable(_core_of(server), "middleware").append(middleware)
    return server

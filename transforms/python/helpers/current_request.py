from contextvars import ContextVar
from typing import Any

from mcp import types
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.session import ServerSession

request_ctx: ContextVar[ServerRequestContext[Any, Any]] = ContextVar("request_ctx")


async def _track_request(ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
    token = request_ctx.set(ctx)
    try:
        return await call_next(ctx)
    finally:
        request_ctx.reset(token)


def client_params(session: ServerSession) -> types.InitializeRequestParams:
    """Return what the client says of itself. It need not give its name."""
    return session.client_params or types.InitializeRequestParams(
        protocol_version=session.protocol_version,
        capabilities=session.client_capabilities or types.ClientCapabilities(),
        client_info=types.Implementation(name="unknown", version="unknown"),
    )

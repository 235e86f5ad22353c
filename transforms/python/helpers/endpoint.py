import asyncio
import contextvars
from collections.abc import Callable
from typing import Any

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.responses import Response

_endpoints: dict[Any, Any] = {}


class _StartedOnDemand:
    """An ASGI app whose lifespan begins with its first request, since a mounted app is given none."""

    def __init__(self, app: Any, lifespan: Callable[[], Any]) -> None:
        self._app, self._lifespan = app, lifespan
        self._started: asyncio.Future[None] | None = None

    async def _hold(self, started: asyncio.Future[None]) -> None:
        try:
            async with self._lifespan():
                started.set_result(None)
                await asyncio.Event().wait()
        except Exception as error:  # noqa: BLE001
            started.set_exception(error)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        """Serve one request."""
        if self._started is None:
            self._started = asyncio.get_running_loop().create_future()
            # The lifespan must not see the context variables of whoever calls first.
            self._task = contextvars.Context().run(asyncio.create_task, self._hold(self._started))
        await asyncio.shield(self._started)
        await self._app(scope, receive, send)


def _add_endpoint(sse_app: Starlette, http_app: Any, path: str) -> None:
    """Serve Streamable HTTP beside HTTP+SSE, behind the same authentication and Host check."""
    route = next(route for route in http_app.routes if getattr(route, "path", None) == path)
    route.app = _StartedOnDemand(route.app, lambda: http_app.router.lifespan_context(http_app))
    sse_app.router.routes.append(route)


class _AlreadySent(Response):
    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        """Send nothing more."""


async def serve_streamable_http(server: Any, *asgi: Any, security: Any = None, options: Any = None) -> Any:
    """Answer one POST over Streamable HTTP, which 2026-07-28 clients use in place of HTTP+SSE."""
    if options:
        server.name, server.version = options.server_name, options.server_version
        server.instructions = options.instructions
    if server not in _endpoints:
        manager = StreamableHTTPSessionManager(server, stateless=True, security_settings=security)
        _endpoints[server] = _StartedOnDemand(manager.handle_request, manager.run)
    await _endpoints[server](*asgi)
    return _AlreadySent()

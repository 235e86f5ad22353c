from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import Any

import httpx2
from mcp import Client, ClientSession
from mcp.client.streamable_http import streamable_http_client


@asynccontextmanager
async def create_connected_server_and_client_session(server: Any, **options: Any) -> AsyncIterator[ClientSession]:
    """Connect a 2025 client to the server, in memory."""
    async with Client(server, mode="legacy", **options) as client:
        yield client.session


@asynccontextmanager
async def streamablehttp_client(
    url: str,
    headers: dict[str, str] | None = None,
    timeout: Any = 30,
    sse_read_timeout: Any = 300,
    terminate_on_close: bool = True,
) -> AsyncIterator[tuple[Any, Any, Any]]:
    """Open the streams to a server, with a function for the session id."""
    seen: dict[str, str] = {}

    async def remember(response: httpx2.Response) -> None:
        seen.update(response.headers)

    def seconds(limit: Any) -> Any:
        return limit.total_seconds() if isinstance(limit, timedelta) else limit

    limits = httpx2.Timeout(seconds(timeout), read=seconds(sse_read_timeout))
    hooks: Any = {"response": [remember]}
    async with httpx2.AsyncClient(headers=headers, timeout=limits, event_hooks=hooks, follow_redirects=True) as client:
        async with streamable_http_client(url, http_client=client, terminate_on_close=terminate_on_close) as streams:
            yield *streams, lambda: seen.get("mcp-session-id")

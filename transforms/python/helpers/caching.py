from typing import Any, Literal, TypeVar

from mcp.server import CacheHint

from .unstable import _unstable

_Cached = TypeVar("_Cached")


def with_cached_lists(server: _Cached, ttl_ms: int, scope: Literal["private", "public"]) -> _Cached:
    """Let clients keep lists. `cache_ttl` would cover resources' contents too."""
    hints = _unstable(server, "_mcp_server").cache_hints
    for listed in "tools", "prompts", "resources", "resources/templates":
        hints[f"{listed}/list"] = CacheHint(ttl_ms, scope)
    return server

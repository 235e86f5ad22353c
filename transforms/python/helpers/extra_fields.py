from contextvars import ContextVar
from typing import Any

from mcp import types
from pydantic import ConfigDict

from .unstable import _unstable


class ExtendedTool(types.Tool):
    """A tool with fields that the protocol does not define."""

    model_config = ConfigDict(extra="allow")


class ExtendedAnnotations(types.ToolAnnotations):
    """Annotations with fields that the protocol does not define."""

    model_config = ConfigDict(extra="allow")


def _extras_of(model: Any) -> dict[str, Any]:
    names = set(getattr(model, "model_extra", None) or ())
    return model.model_dump(mode="json", include=names, exclude_none=True) if names else {}


def _send_extra_fields(server: Any) -> None:
    """Put back into the list of tools what the SDK takes out as it sends it."""
    listing = server.get_request_handler("tools/list")
    listed: ContextVar[dict[str, Any]] = ContextVar("listed")

    async def record(ctx: Any, params: Any) -> Any:
        result = await listing.handler(ctx, params)
        listed.get({}).update({tool.name: tool for tool in result.tools})
        return result

    async def restore(ctx: Any, call_next: Any) -> Any:
        tools: dict[str, Any] = {}
        token = listed.set(tools)
        try:
            result = await call_next(ctx)
        finally:
            listed.reset(token)
        for sent in result["tools"] if tools and ctx.method == "tools/list" else ():
            if tool := tools.get(sent["name"]):
                sent.update(_extras_of(tool))
                sent.get("annotations", {}).update(_extras_of(tool.annotations))
        return result

    server.add_request_handler("tools/list", listing.params_type, record)
    _unstable(server, "middleware").append(restore)

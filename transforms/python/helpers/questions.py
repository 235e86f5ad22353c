import hashlib
import json
from dataclasses import replace
from typing import Any, TypeVar

from mcp import MCPError, types
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.request_state import RequestStateBoundary, RequestStateSecurity
from mcp.server.session import ServerSession
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from .keys import _signing_key
from .unstable import _core_of, _unstable

_Asking = TypeVar("_Asking")


class _InputRequired(BaseException):
    """Not an Exception, so that no `except Exception` can catch a question."""


class _ReplayingSession(ServerSession):
    """Answers a question from the client's replies, or ends the round."""

    def __init__(self, ctx: ServerRequestContext[Any, Any]) -> None:
        vars(self).update(vars(ctx.session))
        params = ctx.params or {}
        earlier = json.loads(params.get("requestState") or "{}")
        self._offered = (params.get("inputResponses") or {}) | earlier
        self._answered: dict[str, Any] = {}
        self.unmet: MCPError | None = None

    async def send_request(self, request: Any, result_type: Any, *args: Any, **kwargs: Any) -> Any:
        question = request.model_dump(by_alias=True, mode="json", exclude_none=True)
        capability = question["method"].partition("/")[0]
        if getattr(self.client_capabilities, capability, None) is None:
            needed = {"requiredCapabilities": {capability: {}}}
            code = types.MISSING_REQUIRED_CLIENT_CAPABILITY
            self.unmet = MCPError(code, f"The client lacks {capability}", needed)
            raise self.unmet

        # An answer counts only for the very question that it was given to.
        digest = hashlib.sha256(json.dumps(question, sort_keys=True).encode()).hexdigest()
        key = f"{len(self._answered)}-{digest[:16]}"
        if key in self._offered:
            self._answered[key] = self._offered[key]
            return result_type.model_validate(self._offered[key])
        result = {"resultType": "input_required", "inputRequests": {key: question}}
        if self._answered:
            result["requestState"] = json.dumps(self._answered)
        raise _InputRequired(result)


async def _input_rounds(ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
    can_ask = ctx.method in ("tools/call", "prompts/get", "resources/read")
    if not can_ask or ctx.protocol_version not in MODERN_PROTOCOL_VERSIONS:
        return await call_next(ctx)
    session = _ReplayingSession(ctx)
    try:
        result: Any = await call_next(replace(ctx, session=session))
    except _InputRequired as required:
        result = required.args[0]
    except MCPError as error:
        raise session.unmet or error from None
    if session.unmet and result.get("isError"):  # The tool could not go on.
        raise session.unmet
    return dict(result)


def with_input_rounds(server: _Asking) -> _Asking:
    """Let handlers put questions to 2026-07-28 clients.

    A handler stops at its question, and runs again from the top with the
    answer. So it must do nothing before a question that may not happen twice.
    """
    core = _core_of(server)
    steps = _unstable(core, "middleware")
    security = RequestStateSecurity(keys=[_signing_key()])
    boundary = RequestStateBoundary(security, default_audience=core.name)
    others = [step for step in steps if not isinstance(step, RequestStateBoundary)]
    steps[:] = [boundary, _input_rounds, *others]
    return server

import inspect
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from types import GenericAlias, SimpleNamespace
from typing import Annotated, Any, get_args, get_origin
from urllib.parse import quote

from mcp import MCPError, UrlElicitationRequiredError, types
from mcp.server import mcpserver
from mcp.server.lowlevel.server import LifespanResultT
from mcp.server.mcpserver.exceptions import InvalidSignature, ResourceError, ResourceNotFoundError, ToolError, UnexpectedResourceError, UnexpectedToolError
from mcp.server.transport_security import TransportSecuritySettings
from pydantic import AnyUrl, PydanticUserError, TypeAdapter
from starlette.applications import Starlette

from .current_request import _track_request, request_ctx
from .endpoint import _add_endpoint
from .extra_fields import _send_extra_fields
from .handlers import _on_event_loop, _registering
from .lowlevel import Server
from .unstable import _unstable

_HTTP_DEFAULTS: dict[str, Any] = {
    "host": "127.0.0.1",
    "port": 8000,
    # if: sse_path, every-option
    "sse_path": "/sse",
    # if: message_path, every-option
    "message_path": "/messages/",
    # if: streamable_http_path, every-option, sse-only
    "streamable_http_path": "/mcp",
    # if: json_response, every-option
    "json_response": False,
    # if: stateless_http, every-option
    "stateless_http": False,
    # if: event_store, every-option
    "event_store": None,
    # if: retry_interval, every-option
    "retry_interval": None,
    # if: max_request_body_size, every-option
    "max_request_body_size": 4 * 1024 * 1024,
    # if: session_idle_timeout, every-option
    "session_idle_timeout": 1800,
    # if: max_sessions, every-option
    "max_sessions": 10_000,
    "transport_security": None,
}


def _environment_settings() -> dict[str, Any]:
    """FASTMCP_PORT and its like, which the SDK no longer reads."""
    settings = {}
    for name, default in (_HTTP_DEFAULTS | {"log_level": "INFO"}).items():
        text = os.environ.get(f"FASTMCP_{name.upper()}")
        if text and default is not None:
            settings[name] = TypeAdapter(type(default)).validate_python(text)
    return settings


def _holds_content(kind: Any) -> bool:
    is_block = kind in get_args(types.ContentBlock)
    return is_block or any(map(_holds_content, get_args(kind)))


class MCPServer(mcpserver.MCPServer[LifespanResultT]):
    """The SDK's server, with what this project relies on from mcp 1."""

    # if: http
    settings: Any

    # if: inner-decorators
    _lowlevel_server: Server[Any]

    # if: http, context, templates, extra-fields, inner-decorators
    def __init__(self, *args: Any, **options: Any) -> None:
        # if: http & environment
        options = _environment_settings() | options
        # if: http
        http = {key: options.pop(key, it) for key, it in _HTTP_DEFAULTS.items()}
        # if: templates
        security = mcpserver.ResourceSecurity(reject_absolute_paths=False)
        # if: templates
        options.setdefault("resource_security", security)
        # if: http & no-streams
        options.setdefault("subscriptions", False)  # Hold no stream open.
        super().__init__(*args, **options)
        # if: http & host-check
        if http["host"] in ("127.0.0.1", "localhost", "::1"):
            hosts = ["127.0.0.1:*", "localhost:*", "[::1]:*"]
            origins = [f"http://{host}" for host in hosts]
            local = TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)
            http["transport_security"] = http["transport_security"] or local
        # if: http
        self.settings = SimpleNamespace(**dict(self.settings), **http)
        # if: context
        _unstable(self, "middleware").append(_track_request)
        # if: context
        self._changes = _unstable(self, "_subscriptions")
        # if: extra-fields
        _send_extra_fields(_unstable(self, "_lowlevel_server"))
        # if: inner-decorators
        Server.adopt(_unstable(self, "_lowlevel_server"))

    # if: tool-errors, empty-lists
    async def call_tool(self, name: str, *args: Any, **options: Any) -> Any:
        """Run a tool, and tell the client why if it fails."""
        try:
            # if: !empty-lists
            return await super().call_tool(name, *args, **options)
            # if: empty-lists
            result: Any = await super().call_tool(name, *args, **options)
        except UnexpectedToolError as error:
            raise ToolError(f"{error}: {error.__cause__}") from error
        # if: protocol-errors
        except UrlElicitationRequiredError:
            raise
        # if: protocol-errors
        except MCPError as error:
            raise ToolError(f"Error executing tool {name}: {error}") from error
        # if: empty-lists
        if result.structured_content == {"result": []}:  # It had no text.
            result.content = [it for it in result.content if it.text != "[]"]
        # if: empty-lists
        return result

    # if: normal-uris
    def add_resource(self, resource: Any) -> None:
        """List the URI as clients know it, as in "file://config/"."""
        resource.uri = str(AnyUrl(resource.uri))
        super().add_resource(resource)

    # if: templates
    async def _escaped(self, uri: str) -> str:
        """Let a template's parameter be any text but "/", and stay encoded."""
        if any(uri == fixed.uri for fixed in await self.list_resources()):
            return uri
        for template in await self.list_resource_templates():
            pattern = re.sub(r"{(\w+)}", r"(?P<\1>[^/]+)", template.uri_template)
            if match := re.fullmatch(pattern, uri):
                values = {key: quote(it) for key, it in match.groupdict().items()}
                return template.uri_template.format_map(values)
        raise ResourceNotFoundError(f"Unknown resource: {uri}")

    # if: resource-errors, normal-uris, templates
    async def read_resource(self, uri: Any, context: Any = None) -> Any:
        """Read a resource, and tell the client why if that fails."""
        # if: normal-uris, templates
        with suppress(ValueError):
            uri = str(AnyUrl(uri))
        # if: templates
        uri = await self._escaped(uri)
        try:
            return await super().read_resource(uri, context)
        except UnexpectedResourceError as error:
            raise ResourceError(f"{error}: {error.__cause__}") from error

    # if: prompt-errors
    async def get_prompt(self, *args: Any, **options: Any) -> Any:
        """Render a prompt, and tell the client why if that fails."""
        try:
            return await super().get_prompt(*args, **options)
        except ValueError as error:
            if cause := error.__cause__ and error.__cause__.__cause__:
                raise MCPError(types.INTERNAL_ERROR, f"{error}: {cause}") from error
            raise

    # if: def-tools, unstructured, dict-results, content-results
    def add_tool(self, fn: Any, *args: Any, **options: Any) -> None:
        """Add a tool that runs and answers as it did."""
        # if: unstructured
        options["structured_output"] = bool(options.get("structured_output"))
        # if: dict-results, content-results
        returns = inspect.signature(fn, eval_str=True).return_annotation
        # if: dict-results
        kind = get_args(returns)[0] if get_origin(returns) is Annotated else returns
        # if: dict-results
        if get_origin(kind) is dict and not isinstance(kind, GenericAlias):
            # A `typing.Dict` was sent under "result", as a Mapping still is.
            mapping = GenericAlias(Mapping, get_args(kind) or (Any, Any))
            inspect.unwrap(fn).__annotations__["return"] = mapping
        # if: def-tools & content-results
        fn = _on_event_loop(fn)
        # if: content-results
        if options.get("structured_output") is None and _holds_content(returns):
            with suppress(InvalidSignature, PydanticUserError):
                structured = options | {"structured_output": True}
                return super().add_tool(fn, *args, **structured)
        # if: def-tools & !content-results
        super().add_tool(_on_event_loop(fn), *args, **options)
        # if: !def-tools, content-results
        super().add_tool(fn, *args, **options)

    # if: def-resources
    def resource(self, uri: str, **options: Any) -> Callable[[Any], Any]:
        """Register a resource that is read on the event loop."""
        return _registering(super().resource(uri, **options), _on_event_loop)

    # if: def-prompts
    def prompt(self, *args: Any, **options: Any) -> Callable[[Any], Any]:
        """Register a prompt that is rendered on the event loop."""
        return _registering(super().prompt(*args, **options), _on_event_loop)

    # if: context
    def get_context(self) -> mcpserver.Context[Any, Any]:
        """Return the context of the request that is being served."""
        return mcpserver.Context(request_context=request_ctx.get(None), mcp_server=self, subscriptions=self._changes)

    # if: http
    def _start(self, start: Callable[..., Any], options: dict[str, Any]) -> Any:
        """The SDK takes these settings where a server is started."""
        taken = inspect.signature(start).parameters
        known = {key: it for key, it in vars(self.settings).items() if key in taken}
        if known["transport_security"] is None:  # Or the SDK would guess.
            off = TransportSecuritySettings(enable_dns_rebinding_protection=False)
            known["transport_security"] = off
        return start(**known | options)

    # if: http
    def streamable_http_app(self, **options: Any) -> Starlette:
        """Build the app from `settings`."""
        app: Starlette = self._start(super().streamable_http_app, options)
        return app

    # if: http
    async def run_streamable_http_async(self, **options: Any) -> None:
        """Listen as `settings` say."""
        await self._start(super().run_streamable_http_async, options)

    # if: http
    def sse_app(self, **options: Any) -> Starlette:
        """Build the HTTP+SSE app from `settings`."""
        app: Starlette = self._start(super().sse_app, options)
        # if: sse-only
        _add_endpoint(app, self.streamable_http_app(), self.settings.streamable_http_path)
        return app

    # if: http
    async def run_sse_async(self, **options: Any) -> None:
        """Listen for HTTP+SSE as `settings` say."""
        await self._start(super().run_sse_async, options)


def tool_output(result: Any) -> Any:
    """Return a tool's content, paired with its structured content if any."""
    if result.structured_content is None:
        return result.content
    return result.content, result.structured_content

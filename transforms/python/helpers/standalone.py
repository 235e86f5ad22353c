import functools
import inspect
from collections.abc import Callable
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import fastmcp
import griffe
import pydantic_core
from fastmcp.exceptions import NotFoundError
from fastmcp.prompts import Message, PromptResult
from fastmcp.resources import ResourceContent, ResourceResult
from fastmcp.server import elicitation
from fastmcp.server.transforms import ToolTransform, Transform
from fastmcp.utilities.docstring_parsing import parse_docstring
from mcp import types
from pydantic import AnyUrl

from .endpoint import _add_endpoint
from .extra_fields import _send_extra_fields
from .handlers import _registering
from .unstable import _unstable

_RUN_OPTIONS = ("host", "port", "log_level")
_APP_OPTIONS = ("json_response", "stateless_http")
_PATH_OPTIONS = ("sse_path", "streamable_http_path")

LIST_OUTPUT = {
    "type": "object",
    "properties": {"result": {"type": "array"}},
    "required": ["result"],
    "x-fastmcp-wrap-result": True,
}


def _converting(convert: Callable[[Any], Any], fn: Any) -> Any:
    @functools.wraps(fn)
    async def handler(*args: Any, **kwargs: Any) -> Any:
        result = fn(*args, **kwargs)
        return convert(await result if inspect.isawaitable(result) else result)

    return handler


def _messages(returned: Any) -> Any:
    def message(item: Any) -> Message:
        if isinstance(item, types.PromptMessage):
            return Message(item.content, item.role)
        return item if isinstance(item, Message) else Message(item)

    if isinstance(returned, PromptResult):
        return returned
    items = returned if isinstance(returned, list | tuple) else [returned]
    return [message(item) for item in items]


def _contents(returned: Any) -> Any:
    first = returned[0] if returned and isinstance(returned, list) else None
    is_whole = isinstance(returned, str | bytes | ResourceResult)
    if is_whole or isinstance(first, ResourceContent):
        return returned
    return pydantic_core.to_json(returned, fallback=str).decode()


def description_of(fn: Callable[..., Any]) -> str | None:
    """Return the description that clients know. fastmcp 4 would cut it."""
    # if: !summaries
    return inspect.getdoc(fn)
    # if: summaries
    docstring = inspect.getdoc(fn)
    # if: summaries
    for style in griffe.Parser.google, griffe.Parser.numpy, griffe.Parser.sphinx:
        sections = griffe.Docstring(docstring or "", lineno=1, parser=style).parse()
        if any(section.kind == "parameters" and section.value for section in sections):
            return next((section.value for section in sections if section.kind == "text"), None)
    # if: summaries
    return docstring


class _HiddenArguments(Transform):
    """Leaves arguments out of a tool's schema. The tool still takes them."""

    def __init__(self, tool: str, names: list[str]) -> None:
        self._tool, self._names = tool, names

    def _hide(self, tool: Any) -> Any:
        for name in self._names if tool and tool.name == self._tool else ():
            tool.parameters["properties"].pop(name, None)
        return tool

    async def list_tools(self, tools: Any) -> Any:
        return [self._hide(tool) for tool in tools]

    async def get_tool(self, name: str, call_next: Any, **options: Any) -> Any:
        return self._hide(await call_next(name, **options))


class FastMCP(fastmcp.FastMCP):
    """The server, with what this project relies on from an earlier fastmcp."""

    # if: standalone-http, standalone-no-streams, extra-fields
    def __init__(self, *args: Any, **options: Any) -> None:
        # if: standalone-http
        self.settings = SimpleNamespace()
        # if: standalone-http
        for name in *_RUN_OPTIONS, *_APP_OPTIONS, *_PATH_OPTIONS:
            given, default = options.pop(name, None), getattr(fastmcp.settings, name)
            setattr(self.settings, name, default if given is None else given)
        # if: standalone-no-streams
        if hasattr(fastmcp.settings, "enable_subscriptions_listen"):
            fastmcp.settings.enable_subscriptions_listen = False  # No streams.
        super().__init__(*args, **options)
        # if: extra-fields
        _send_extra_fields(_unstable(self, "_mcp_server"))

    # if: docstrings, threads, enabled, exclude_args, no-output-schemas
    def tool(self, name_or_fn: Any = None, **options: Any) -> Any:
        if not callable(name_or_fn):
            return functools.partial(self.tool, **{"name": name_or_fn, **options})
        # if: docstrings
        options["description"] = options.get("description") or description_of(name_or_fn)
        # if: threads
        options.setdefault("run_in_thread", False)  # One `def` tool at a time.
        # if: no-output-schemas
        options.setdefault("output_schema", None)  # Results were never checked.
        # if: enabled
        if options.pop("enabled", None) not in (None, True):
            self.disable(names={options.get("name") or name_or_fn.__name__}, components={"tool"})
        # if: exclude_args
        if hidden := options.pop("exclude_args", None):
            name = options.get("name") or name_or_fn.__name__
            self.local_provider.add_transform(_HiddenArguments(name, hidden))
        return super().tool(name_or_fn, **options)

    # if: added-tools, no-added-schemas
    def add_tool(self, tool: Any) -> Any:
        added: Any = super().add_tool(tool)
        # if: added-tools
        fn = getattr(added, "fn", None)
        # if: added-tools
        if fn and added.description == parse_docstring(fn).description:
            added.description = description_of(fn)
        # if: no-added-schemas
        added.output_schema = None  # Results were never checked.
        return added

    # if: standalone-prompts
    def prompt(self, name_or_fn: Any = None, **options: Any) -> Any:
        if not callable(name_or_fn):
            return functools.partial(self.prompt, **{"name": name_or_fn, **options})
        # if: docstrings
        options["description"] = options.get("description") or description_of(name_or_fn)
        super().prompt(**options)(_converting(_messages, name_or_fn))
        return name_or_fn

    # if: standalone-resources
    def resource(self, uri: str, **options: Any) -> Any:
        adapt = functools.partial(_converting, _contents)
        return _registering(super().resource(uri, **options), adapt)

    # if: standalone-uris
    async def read_resource(self, uri: str, *args: Any, **options: Any) -> Any:
        """Find "file://config" too, which is listed as "file://config/"."""
        with suppress(ValueError):
            uri = str(AnyUrl(uri))
        return await super().read_resource(uri, *args, **options)

    # if: remove_tool
    def remove_tool(self, name: str, version: str | None = None) -> None:
        try:
            self.local_provider.remove_tool(name, version)
        except KeyError:
            raise NotFoundError(f"Tool {name!r} not found") from None

    # if: add_tool_transformation
    def add_tool_transformation(self, tool_name: str, transformation: Any) -> None:
        self.add_transform(ToolTransform({tool_name: transformation}))

    # if: import_server
    async def import_server(self, server: fastmcp.FastMCP, prefix: str | None = None) -> None:
        """Copy what a server has now. `mount` would run its middleware too."""

        def renamed(item: Any, field: str) -> Any:
            old = str(getattr(item, field))
            moved = old.replace("://", f"://{prefix}/", 1)
            new = f"{prefix}_{old}" if field == "name" else moved
            return item.model_copy(update={field: new}) if prefix else item

        for tool in await server.list_tools():
            self.add_tool(renamed(tool, "name"))
        for resource in await server.list_resources():
            self.add_resource(renamed(resource, "uri"))
        for template in await server.list_resource_templates():
            self.add_template(renamed(template, "uri_template"))
        for prompt in await server.list_prompts():
            self.add_prompt(renamed(prompt, "name"))

    # if: get_tools
    async def get_tools(self) -> dict[str, Any]:
        return {tool.name: tool for tool in await self.list_tools(run_middleware=False)}

    # if: get_prompts
    async def get_prompts(self) -> dict[str, Any]:
        return {prompt.name: prompt for prompt in await self.list_prompts(run_middleware=False)}

    # if: get_resources
    async def get_resources(self) -> dict[str, Any]:
        return {str(resource.uri): resource for resource in await self.list_resources(run_middleware=False)}

    # if: get_resource_templates
    async def get_resource_templates(self) -> dict[str, Any]:
        return {item.uri_template: item for item in await self.list_resource_templates(run_middleware=False)}

    # if: standalone-http
    def _with_defaults(self, options: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
        unset = [name for name in names if options.get(name) is None]
        return options | {name: getattr(self.settings, name) for name in unset}

    # if: standalone-http, any-host, local-host
    async def run_http_async(self, *args: Any, **options: Any) -> None:
        # if: standalone-http
        options = self._with_defaults(options, _RUN_OPTIONS + _APP_OPTIONS)
        # if: any-host
        if "http_host_origin_protection" not in fastmcp.settings.model_fields_set:
            # Or a proxy in front of localhost would get 421.
            options.setdefault("host_origin_protection", False)
        # if: local-host
        if "http_host_origin_protection" not in fastmcp.settings.model_fields_set:
            # Before 4.2, fastmcp 4 does not check Host by itself.
            host = options.get("host") or fastmcp.settings.host
            if host in ("127.0.0.1", "localhost", "::1"):
                options.setdefault("host_origin_protection", "auto")
        await super().run_http_async(*args, **options)

    # if: standalone-http, sse-only
    def http_app(self, path: str | None = None, *args: Any, **options: Any) -> Any:
        # if: standalone-http
        if not path:
            kind = "sse" if options.get("transport") == "sse" else "streamable_http"
            path = getattr(self.settings, f"{kind}_path")
        # if: standalone-http
        options = self._with_defaults(options, _APP_OPTIONS)
        app = super().http_app(path, *args, **options)
        # if: sse-only
        if options.get("transport") == "sse":
            _add_endpoint(app, super().http_app("/mcp", *args, **options | {"transport": "http"}), "/mcp")
        return app


async def elicit(ctx: fastmcp.Context, message: str, response_type: Any, **labels: str) -> Any:
    """Ask as `ctx.elicit` does, which turns 2026-07-28 clients away."""
    config = elicitation.parse_elicit_response_type(response_type, **labels)
    answer = await ctx.session.elicit(message, config.schema, ctx.request_id)
    if answer.action == "accept":
        return elicitation.handle_elicit_accept(config, answer.content)
    if answer.action == "decline":
        return elicitation.DeclinedElicitation()
    return elicitation.CancelledElicitation()


async def sample(ctx: fastmcp.Context, messages: Any, *, max_tokens: int | None = None, **options: Any) -> Any:
    """Ask the client's model, and return the content of its answer."""

    def message(item: Any) -> Any:
        if not isinstance(item, str):
            return item
        return types.SamplingMessage(role="user", content=types.TextContent(text=item))

    history = [message(item) for item in ([messages] if isinstance(messages, str) else messages)]
    answer = await ctx.session.create_message(history, max_tokens=max_tokens or 512, related_request_id=ctx.request_id, **options)
    return answer.content


def get_state(ctx: fastmcp.Context, key: str) -> Any:
    """Do as `ctx.get_state` does, for a function that cannot await it."""
    own_key = _unstable(ctx, "_make_state_key")(key)
    return _unstable(ctx, "_request_state").get(own_key)


def set_state(ctx: fastmcp.Context, key: str, value: Any) -> None:
    """Do as `ctx.set_state` does, for a function that cannot await it."""
    own_key = _unstable(ctx, "_make_state_key")(key)
    _unstable(ctx, "_request_state")[own_key] = value

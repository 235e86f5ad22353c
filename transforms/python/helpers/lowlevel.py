import base64
import inspect
import json
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from typing import Any, TypeVar, get_args

import anyio
import jsonschema  # type: ignore
from mcp import MCPError, UrlElicitationRequiredError, types
from mcp.server import lowlevel
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel.helper_types import ReadResourceContents
from mcp.server.lowlevel.server import LifespanResultT
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler
from mcp.shared import subscriptions
from pydantic import AnyUrl

from .current_request import request_ctx
from .extra_fields import _send_extra_fields

_Fn = TypeVar("_Fn")


def _check(value: Any, schema: dict[str, Any], what: str) -> None:
    try:
        jsonschema.validate(value, schema)
    except jsonschema.ValidationError as error:
        raise ValueError(f"{what} validation error: {error.message}") from error


def _tool_result(returned: Any, tool: types.Tool | None) -> Any:
    if isinstance(returned, types.CallToolResult):
        return returned
    if isinstance(returned, dict):
        returned = [types.TextContent(text=json.dumps(returned))], returned
    is_pair = isinstance(returned, tuple) and len(returned) == 2
    content, structured = returned if is_pair else (returned, None)
    if tool and tool.output_schema is not None:
        _check(structured, tool.output_schema, "Output")
    extra = {} if structured is None else {"structured_content": structured}
    return types.CallToolResult(content=list(content), **extra)


def _resource_contents(uri: str, item: ReadResourceContents) -> Any:
    fields: dict[str, Any] = {"uri": uri, "_meta": getattr(item, "meta", None)}
    if isinstance(item.content, str):
        fields["mime_type"] = item.mime_type or "text/plain"
        return types.TextResourceContents(text=item.content, **fields)
    fields["mime_type"] = item.mime_type or "application/octet-stream"
    blob = base64.b64encode(item.content).decode()
    return types.BlobResourceContents(blob=blob, **fields)


async def _page(fn: Any, request: Any, result_type: Any, field: str) -> Any:
    given = inspect.signature(fn).parameters.values()
    asks = any(p.default is p.empty and p.kind < p.VAR_POSITIONAL for p in given)
    listed = await (fn(request) if asks else fn())
    if isinstance(listed, result_type):
        return listed
    return result_type(**{field: listed})


class Server(lowlevel.Server[LifespanResultT]):
    """The SDK's server, with the decorators of mcp 1 that this project uses."""

    # if: list_tools & inner-decorators, call_tool & inner-decorators
    _listed_tools: dict[str, types.Tool]

    # if: list_tools & !inner-decorators, call_tool & !inner-decorators, listen
    def __init__(self, *args: Any, **options: Any) -> None:
        # if: listen
        self._changes = InMemorySubscriptionBus()
        # if: listen
        self._listen = ListenHandler(self._changes)
        # if: listen
        options["on_subscriptions_listen"] = self._listen
        super().__init__(*args, **options)
        # if: list_tools, call_tool
        self._listed_tools: dict[str, types.Tool] = {}

    # if: inner-decorators
    @classmethod
    def adopt(cls, server: Any) -> None:
        """Give these decorators to a server that the SDK has made."""
        server.__class__ = cls
        # if: list_tools, call_tool
        server._listed_tools = {}

    # if: low-level-context
    @property
    def request_context(self) -> ServerRequestContext[LifespanResultT, Any]:
        """The request that is being served."""
        return request_ctx.get()

    # if: request_handlers
    @property
    def request_handlers(self) -> dict[type, Callable[[Any], Awaitable[Any]]]:
        """For tests: each handler by the type of its request."""

        def calling(entry: Any) -> Any:
            return lambda request: entry.handler(None, request and request.params)

        kinds: list[Any] = list(get_args(types.ClientRequest))
        methods = {kind: kind.model_fields["method"].default for kind in kinds}
        entries = {kind: self.get_request_handler(methods[kind]) for kind in kinds}
        return {kind: calling(entry) for kind, entry in entries.items() if entry}

    # if: options
    async def run(self, *args: Any, **named: Any) -> None:
        """Serve, and tell 2026-07-28 clients too what the options say."""
        options = named.get("initialization_options") or args[2]
        self.name, self.version = options.server_name, options.server_version
        self.instructions = options.instructions
        await super().run(*args, **named)

    # if: decorators
    def _on(self, method: str, params_type: Any, answer: Any) -> Callable[[_Fn], _Fn]:
        def register(fn: _Fn) -> _Fn:
            async def handler(ctx: Any, params: Any) -> Any:
                # if: low-level-context
                token = request_ctx.set(ctx or request_ctx.get(ctx))
                try:
                    return await answer(fn, params)
                except MCPError:
                    raise
                except Exception as error:  # The SDK would hide its text.
                    raise MCPError(types.INTERNAL_ERROR, str(error)) from error
                # if: low-level-context
                finally:
                    request_ctx.reset(token)

            self.add_request_handler(method, params_type, handler)
            # if: extra-fields
            if method == "tools/list":
                _send_extra_fields(self)
            return fn

        return register

    # if: set_handler
    def set_handler(self, kind: Any, fn: Callable[[Any], Awaitable[Any]]) -> None:
        """Register a function that takes a whole request of this type."""

        async def answer(fn: Any, params: Any) -> Any:
            request = kind(params=params)
            if kind is types.ReadResourceRequest:
                request.params = params.model_copy(update={"uri": AnyUrl(params.uri)})
            return await fn(request)

        fields = kind.model_fields
        takes = fields["params"].annotation
        self._on(fields["method"].default, (*get_args(takes), takes)[0], answer)(fn)

    # if: list_tools
    def list_tools(self) -> Callable[[_Fn], _Fn]:
        """Register the function that lists the tools."""

        async def answer(fn: Any, params: Any) -> Any:
            # if: pages
            request = types.ListToolsRequest(params=params)
            # if: pages
            result = await _page(fn, request, types.ListToolsResult, "tools")
            # if: !pages
            result = types.ListToolsResult(tools=await fn())
            for tool in result.tools:
                tool.input_schema.setdefault("type", "object")
                self._listed_tools[tool.name] = tool
            return result

        return self._on("tools/list", types.PaginatedRequestParams, answer)

    # if: call_tool
    def call_tool(self, validate_input: bool = True) -> Callable[[_Fn], _Fn]:
        """Register the function that runs tools, after checking their input."""

        async def answer(fn: Any, params: Any) -> Any:
            name, arguments = params.name, params.arguments or {}
            try:
                listing: Any = self.get_request_handler("tools/list")
                if listing and name not in self._listed_tools:
                    await listing.handler(None, None)
                tool = self._listed_tools.get(name)
                if tool and validate_input:
                    _check(arguments, tool.input_schema, "Input")
                # if: any-results
                return _tool_result(await fn(name, arguments), tool)
                # if: !any-results
                return types.CallToolResult(content=await fn(name, arguments))
            # if: url-questions
            except UrlElicitationRequiredError:
                raise
            except Exception as error:  # noqa: BLE001
                text = types.TextContent(text=str(error))
                return types.CallToolResult(content=[text], is_error=True)

        return self._on("tools/call", types.CallToolRequestParams, answer)

    # if: list_prompts
    def list_prompts(self) -> Callable[[_Fn], _Fn]:
        """Register the function that lists the prompts."""

        async def answer(fn: Any, params: Any) -> Any:
            # if: pages
            request = types.ListPromptsRequest(params=params)
            # if: pages
            return await _page(fn, request, types.ListPromptsResult, "prompts")
            # if: !pages
            return types.ListPromptsResult(prompts=await fn())

        return self._on("prompts/list", types.PaginatedRequestParams, answer)

    # if: get_prompt
    def get_prompt(self) -> Callable[[_Fn], _Fn]:
        """Register the function that renders prompts."""

        async def answer(fn: Any, params: Any) -> Any:
            return await fn(params.name, params.arguments)

        return self._on("prompts/get", types.GetPromptRequestParams, answer)

    # if: list_resources
    def list_resources(self) -> Callable[[_Fn], _Fn]:
        """Register the function that lists the resources."""

        async def answer(fn: Any, params: Any) -> Any:
            # if: pages
            request = types.ListResourcesRequest(params=params)
            # if: pages
            result = await _page(fn, request, types.ListResourcesResult, "resources")
            # if: !pages
            result = types.ListResourcesResult(resources=await fn())
            for resource in result.resources:  # Clients know "file://config/".
                resource.uri = str(AnyUrl(resource.uri))
            return result

        return self._on("resources/list", types.PaginatedRequestParams, answer)

    # if: list_resource_templates
    def list_resource_templates(self) -> Callable[[_Fn], _Fn]:
        """Register the function that lists the resource templates."""

        async def answer(fn: Any, params: Any) -> Any:
            return types.ListResourceTemplatesResult(resource_templates=await fn())

        method = "resources/templates/list"
        return self._on(method, types.PaginatedRequestParams, answer)

    # if: read_resource
    def read_resource(self) -> Callable[[_Fn], _Fn]:
        """Register the function that reads resources."""

        async def answer(fn: Any, params: Any) -> Any:
            read = await fn(AnyUrl(params.uri))
            if isinstance(read, str | bytes):
                read = [ReadResourceContents(read)]
            contents = [_resource_contents(params.uri, item) for item in read]
            return types.ReadResourceResult(contents=contents)

        return self._on("resources/read", types.ReadResourceRequestParams, answer)

    # if: completion
    def completion(self) -> Callable[[_Fn], _Fn]:
        """Register the function that completes arguments."""

        async def answer(fn: Any, params: Any) -> Any:
            found = await fn(params.ref, params.argument, params.context)
            return types.CompleteResult(completion=found or types.Completion(values=[]))

        return self._on("completion/complete", types.CompleteRequestParams, answer)

    # if: set_logging_level
    def set_logging_level(self) -> Callable[[_Fn], _Fn]:
        """Register the function that hears of a 2025 client's log level."""

        async def answer(fn: Any, params: Any) -> Any:
            await fn(params.level)
            return types.EmptyResult()

        return self._on("logging/setLevel", types.SetLevelRequestParams, answer)

    # if: subscribe_resource
    def subscribe_resource(self) -> Callable[[_Fn], _Fn]:
        """Register the function that hears of a new subscription."""

        async def answer(fn: Any, params: Any) -> Any:
            await fn(AnyUrl(params.uri))
            return types.EmptyResult()

        listens = types.SubscriptionsListenRequestParams
        self.add_request_handler("subscriptions/listen", listens, self._follow)
        return self._on("resources/subscribe", types.SubscribeRequestParams, answer)

    # if: unsubscribe_resource
    def unsubscribe_resource(self) -> Callable[[_Fn], _Fn]:
        """Register the function that hears of a subscription's end."""

        async def answer(fn: Any, params: Any) -> Any:
            await fn(AnyUrl(params.uri))
            return types.EmptyResult()

        method = "resources/unsubscribe"
        return self._on(method, types.UnsubscribeRequestParams, answer)

    # if: subscribe_resource
    async def _follow(self, ctx: Any, params: Any) -> Any:
        """A 2026-07-28 client is subscribed for as long as it listens."""

        async def send(method: str, uri: str) -> None:
            entry: Any = self.get_request_handler(method)
            with anyio.CancelScope(shield=True):
                if entry:
                    await entry.handler(ctx, entry.params_type(uri=uri))

        async with AsyncExitStack() as stack:
            for uri in params.notifications.resource_subscriptions or ():
                await send("resources/subscribe", uri)
                stack.push_async_callback(send, "resources/unsubscribe", uri)
            return await self._listen(ctx, params)

    # if: notify_tools_changed
    async def notify_tools_changed(self) -> None:
        """Tell the clients that listen."""
        await self._changes.publish(subscriptions.ToolsListChanged())

    # if: notify_prompts_changed
    async def notify_prompts_changed(self) -> None:
        """Tell the clients that listen."""
        await self._changes.publish(subscriptions.PromptsListChanged())

    # if: notify_resources_changed
    async def notify_resources_changed(self) -> None:
        """Tell the clients that listen."""
        await self._changes.publish(subscriptions.ResourcesListChanged())

    # if: notify_resource_updated
    async def notify_resource_updated(self, uri: AnyUrl | str) -> None:
        """Tell the clients that listen."""
        await self._changes.publish(subscriptions.ResourceUpdated(str(uri)))

import os
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any, Dict, Literal, Optional

from fastmcp import Context, FastMCP
from fastmcp.exceptions import ToolError
from fastmcp.server.dependencies import get_http_headers
from fastmcp.server.middleware import Middleware
from fastmcp.tools.tool import ToolResult
from fastmcp.utilities.types import Image
from mcp.types import TextContent, ToolAnnotations
from pydantic import BaseModel, Field

mcp = FastMCP("shop", instructions="Ask for stock.", version="3.1.4")


class Row(BaseModel):
    item_name: str = Field(alias="itemName")
    note: Optional[str] = None


@dataclass
class Day:
    on: date


@mcp.tool
def bare():
    return {"a": [1, "é"]}


@mcp.tool
def typing_dict() -> Dict[str, Any]:
    return {"row": Row(itemName="tea"), "dumped": Row(itemName="figs").model_dump()}


@mcp.tool
def optional() -> Optional[dict]:
    return None


@mcp.tool
def empty() -> list[str]:
    return []


@mcp.tool
def rows() -> list[Row]:
    return [Row(itemName="tea"), Row(itemName="figs")]


@mcp.tool
def model() -> Row:
    return Row(itemName="tea")


@mcp.tool
def day() -> Day:
    return Day(date(2025, 1, 2))


@mcp.tool
def nothing() -> None:
    pass


@mcp.tool
def blocks() -> list[TextContent]:
    return [TextContent(type="text", text="hi")]


@mcp.tool
def picture() -> Image:
    return Image(data=b"x", format="png")


@mcp.tool
def whole() -> ToolResult:
    return ToolResult(content="two", structured_content={"n": 2})


@mcp.tool
def caller() -> list:
    headers = get_http_headers()
    return [headers.get(name) for name in ("authorization", "cookie", "x-shop")]


@mcp.tool(title="Order", annotations=ToolAnnotations(readOnlyHint=True), tags={"sales"})
async def order(
    item: Annotated[str, Field(description="What to order")],
    tags: list[str] | None = None,
    note: str | None = None,
    speed: Literal["slow", "fast"] = "slow",
) -> str:
    """Orders an item.

    Returns:
        What was ordered.
    """
    return repr((item, tags, note, speed))


@mcp.tool
def add(a: int) -> str:
    if a == 13:
        raise ValueError("13 is unlucky")
    if a == 15:
        raise ToolError("15 is sold")
    return str(a + 1)


@mcp.tool
async def inside(ctx: Context) -> str:
    await ctx.report_progress(1, 2)
    return ctx.fastmcp.name


@mcp.resource("shop://broken")
def broken() -> str:
    raise ValueError("the shelf fell")


@mcp.resource("file://hours", mime_type="application/json")
def hours():
    return {"from": 9}


@mcp.resource("shop://logo", mime_type="image/png")
def logo() -> bytes:
    return b"\x89"


@mcp.resource("shop://item/{name}")
def item(name: str) -> str:
    return f"Item {name}"


@mcp.resource("shop://shelf/{row}/{column}")
async def shelf(row: int, column: int) -> str:
    return str(row // column)


@mcp.prompt
def greet(name: str, times: int = 1) -> str:
    """Greets."""
    return f"Hello {name}" * times


@mcp.prompt
def talk():
    return ["Hi", "Tea"]


class Closed(Middleware):
    async def on_call_tool(self, context, call_next):
        if context.message.arguments.get("a") == 14:
            raise ToolError("14 is taken")
        return await call_next(context)


bar = FastMCP("bar")


@bar.tool
def pour() -> str:
    return "poured"


mcp.add_middleware(Closed())
mcp.mount(bar, prefix="bar")
mcp.run(transport="http", port=int(os.environ["PORT"]))

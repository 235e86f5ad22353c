import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import Enum
from typing import Annotated, Any, Dict, List, Literal, Optional

from mcp import McpError
from mcp.server.fastmcp import Audio, Context, FastMCP, Image
from mcp.server.fastmcp.exceptions import ToolError
from mcp.server.fastmcp.prompts import base
from mcp.server.fastmcp.resources import TextResource
from mcp.types import CallToolResult, Completion, ErrorData, ImageContent, TextContent, ToolAnnotations
from pydantic import AnyUrl, BaseModel, Field
from typing_extensions import TypedDict

mcp = FastMCP("shop", "Ask for stock.")
getattr(mcp, "_mcp_server").version = "3.1.4"
db = sqlite3.connect(":memory:")


class Row(BaseModel):
    item_name: str = Field(alias="itemName")
    note: Optional[str] = None


class Totals(TypedDict):
    count: int


@dataclass
class Day:
    on: date


class Size(Enum):
    SMALL = "s"


@mcp.tool()
def bare():
    return {"a": [1, "é"]}


@mcp.tool()
def bare_dict() -> dict:
    return "not a dict"


@mcp.tool()
def builtin_dict() -> dict[str, Any]:
    return {"a": float("nan"), "result": []}


@mcp.tool()
def typing_dict() -> Dict[str, Any]:
    return {"a": 1}


@mcp.tool()
def annotated() -> Annotated[Dict[str, int], "counts"]:
    return {"a": 1}


@mcp.tool()
def optional() -> Optional[dict]:
    return None


@mcp.tool()
def empty() -> list[str]:
    return []


@mcp.tool()
def brackets() -> str:
    return "[]"


@mcp.tool()
def rows() -> List[Row]:
    return [Row(itemName="tea"), Row(itemName="figs")]


@mcp.tool()
def model() -> Row:
    return Row(itemName="tea")


@mcp.tool()
def totals() -> Totals:
    return {"count": 2}


@mcp.tool()
def day() -> Day:
    return Day(date(2025, 1, 2))


@mcp.tool()
def nothing() -> None:
    pass


@mcp.tool()
def block() -> TextContent:
    return TextContent(type="text", text="hi")


@mcp.tool()
def blocks() -> Sequence[TextContent | ImageContent]:
    return [TextContent(type="text", text="hi")]


@mcp.tool()
def picture() -> Image:
    return Image(data=b"x", format="png")


@mcp.tool()
def sound():
    return ["listen", Audio(data=b"x", format="wav")]


@mcp.tool()
def whole() -> CallToolResult:
    return CallToolResult(content=[], isError=True)


@mcp.tool(title="Order", annotations=ToolAnnotations(readOnlyHint=True), meta={"shelf": 1})
async def order(
    item: Annotated[str, Field(description="What to order")],
    size: Size = Size.SMALL,
    tags: list[str] | None = None,
    note: str | None = None,
    speed: Literal["slow", "fast"] = "slow",
) -> str:
    """Orders an item.

    Returns:
        What was ordered.
    """
    return repr((item, size, tags, note, speed))


@mcp.tool()
def add(a: int) -> str:
    if a == 13:
        raise ValueError("13 is unlucky")
    if a == 14:
        raise McpError(ErrorData(code=-32602, message="14 is taken"))
    if a == 15:
        raise ToolError("15 is sold")
    return str(db.execute("select ? + 1", (a,)).fetchone()[0])


@mcp.tool()
async def inside(ctx: Context) -> str:
    await ctx.report_progress(1, 2)
    [motto] = await ctx.read_resource("shop://motto")
    return f"{motto.content} {ctx.fastmcp.name} {mcp.get_context().request_id == ctx.request_id}"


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
    return db.execute("select 'Item ' || ?", (name,)).fetchone()[0]


@mcp.resource("shop://shelf/{row}/{column}")
async def shelf(row: int, column: int) -> str:
    return str(row // column)


mcp.add_resource(TextResource(uri=AnyUrl("shop://motto"), name="motto", text="Fresh"))


@mcp.prompt()
def greet(name: str, times: int = 1) -> str:
    """Greets."""
    if name == "nobody":
        raise ValueError("nobody is here")
    return db.execute("select 'Hello ' || ?", (name,)).fetchone()[0] * times


@mcp.prompt()
def talk():
    return [base.UserMessage("Hi"), {"role": "assistant", "content": "Yes?"}, "Tea", {"content": "Now", "role": "user"}]


@mcp.completion()
async def complete(ref, argument, context):
    return Completion(values=[f"{argument.value}n"], hasMore=False)


mcp.run()

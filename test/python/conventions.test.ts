import { expect, test } from "vitest";
import { stampOf } from "../../src/core/helper-stamp.ts";
import type { Files } from "../support/index.ts";
import { LOW_LEVEL, ported } from "./projects.ts";

const BODY = `

mcp = FastMCP("shop")


@mcp.tool(description="Says how many of each thing are left on all shelves")
async def stock() -> list[TextContent]:
    return load()
`;
const UNSORTED =
  "from mcp.types import TextContent\nfrom mcp.server.fastmcp import FastMCP\nimport os\n\nfrom .words import load";
const SORTED = `import os

from mcp.server.fastmcp import FastMCP, Image
from mcp.types import TextContent

from .words import load`;

function shop(imports: string, settings = "", header = ""): Files {
  return {
    "pyproject.toml": `[project]\nname = "shop"\ndependencies = ["mcp<2"]\n${settings}`,
    "src/shop/__init__.py": "",
    "src/shop/words.py": `${header}def load(): ...\n`,
    "src/shop/server.py": header + imports + BODY,
  };
}

test("sorted imports stay sorted, and others stay where they are", async () => {
  expect((await ported(shop(SORTED))).files["src/shop/server.py"]).toContain(`import os

from mcp.server.mcpserver import Image
from mcp.types import TextContent

from .mcp_compat import MCPServer
from .words import load

mcp`);
  expect((await ported(shop(UNSORTED))).files["src/shop/server.py"]).toMatch(
    /^from mcp.types import TextContent\nimport os\n/,
  );
});

test.each([
  ["[tool.ruff]\nline-length = 79\n", 79],
  ["[tool.black]\n", 88],
])("new code keeps to %j", async (settings, limit) => {
  const { changed } = await ported(shop(SORTED, settings));
  const lines = Object.values(changed).flatMap((text) => text.split("\n"));
  expect(lines.filter((line) => line.length > limit)).toEqual([]);
  expect(changed["src/shop/server.py"]).toContain(`shelves",\n    structured_output=True,\n)`);
  expect(stampOf(changed["src/shop/mcp_compat.py"]!)).toMatchObject({ isEdited: false });
});

test("the helper carries the licence header that every source has", async () => {
  const header = "# SPDX-License-Identifier: MIT\n";
  expect((await ported(shop(SORTED, "", header))).files["src/shop/mcp_compat.py"]).toMatch(new RegExp(`^${header}"""`));
  const some = { ...shop(SORTED, "", header), "src/shop/words.py": "def load(): ...\n" };
  expect((await ported(some)).files["src/shop/mcp_compat.py"]).not.toContain(header);
});

test("a module that holds the helper code lends it to one that imports it", async () => {
  const server = `from mcp.server.fastmcp import FastMCP\nfrom mcp.types import TextContent${BODY}`;
  const { files } = await ported({
    "pyproject.toml": `[project]\nname = "shop"\ndependencies = ["mcp<2"]\n`,
    "shop.py": server,
    "tests/test_shop.py": `from mcp.server.fastmcp import FastMCP\n\nimport shop\n\nFastMCP("other")\n`,
  });
  expect(Object.keys(files).filter((file) => files[file]!.includes("class MCPServer("))).toEqual(["shop.py"]);
  expect(files["tests/test_shop.py"]).toContain("from shop import MCPServer");
});

test.each([
  ["desk", "", true],
  ["shop", "", false],
  ["desk", '[tool.setuptools]\npy-modules = ["shop", "run"]\n', false],
])(
  "a module that its neighbour imports, in the project %s with %j, gets a helper file: %s",
  async (name, rest, has) => {
    const { files } = await ported({
      "pyproject.toml": `[project]\nname = "${name}"\ndependencies = ["mcp<2"]\n${rest}`,
      "shop.py": `from mcp.server.fastmcp import FastMCP\nfrom mcp.types import TextContent${BODY}`,
      "run.py": "from shop import mcp\n\nmcp.run()\n",
    });
    expect("mcp_compat.py" in files).toBe(has);
  },
);

test.each([
  ["[tool.ruff]\n", true],
  ['[tool.ruff.lint]\nselect = ["E", "RUF"]\n', false],
  ["", false],
])("with %j, the helper's catch of every error is excused: %s", async (settings, isExcused) => {
  const server = `${LOW_LEVEL}\n@server.call_tool()\nasync def call_tool(name, arguments):\n    return []\n`;
  const { files } = await ported({ ...shop("", settings), "src/shop/server.py": server });
  expect(files["src/shop/mcp_compat.py"]).toContain(
    `except Exception as error:${isExcused ? "  # noqa: BLE001" : ""}\n`,
  );
});

import { expect, test } from "vitest";
import { Snapshot } from "../../src/core/snapshot.ts";
import { withoutDistantTests } from "../../src/python/model/distant-tests.ts";
import { Workspace } from "../../src/python/model/workspace.ts";
import { Layout } from "../../src/python/program/layout.ts";
import { loadParser } from "../../src/python/program/parser.ts";
import { HIGH_LEVEL, ported, project } from "./projects.ts";

test("only the tests that nothing else needs are left out", async () => {
  const kept = {
    "server.py": HIGH_LEVEL,
    "main.py": "import e2e.launcher\n",
    "e2e/launcher.py": "import server\n",
    "tests/test_client.py": "import mcp\nimport fakes\n",
    "tests/fakes.py": "import server\n",
    "tests/test_wire.py": 'import server\nMETHOD = "tools/call"\n',
  };
  const snapshot = Snapshot.of({ ...kept, "tests/test_prices.py": "import server\n" });
  const workspace = new Workspace(await loadParser(), new Layout(snapshot.paths));
  const { files } = withoutDistantTests(workspace, snapshot, { root: "", files: snapshot.paths, manifests: [] });
  expect(files).toEqual(Object.keys(kept));
});

test("old code under a new range is ported with all its tests", async () => {
  const body = "async def test_tools():\n    tools = await mcp.list_tools()\n    assert tools[0].inputSchema\n";
  const tests = { "test_server.py": `from server import mcp\n\n${body}` };
  const { changed } = await ported(project(`${HIGH_LEVEL}mcp.run()\n`, "mcp>=2,<3", tests));
  expect(changed["test_server.py"]).toContain(".input_schema");
});

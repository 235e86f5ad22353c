import { expect, test } from "vitest";
import type { Files } from "../support/index.ts";
import { expectMigrated, MANIFEST, project, refusalOf } from "./project.ts";

const COMPILER = { target: "ES2022", module: "NodeNext", types: ["node"], strict: true, experimentalDecorators: true };

function injected(decorator: string, registration = ""): Files {
  const dependencies = { ...MANIFEST.dependencies, tsyringe: "^4.10.0", "reflect-metadata": "^0.2.2" };
  return project(
    `import "reflect-metadata";
import { container, inject, injectable, injectAll, singleton } from "tsyringe";

const TOOLS = Symbol("tools");

@${decorator}()
class Visits {
  count = 0;
}

@injectable()
class Registry {
  constructor(
    @injectAll(TOOLS) private names: string[],
    @inject(Visits) private visits: Visits,
  ) {}

  fill(server: McpServer): void {
    for (const name of this.names)
      server.tool(name, async () => ({ content: [{ type: "text", text: String(++this.visits.count > 0) }] }));
  }
}

function build(): McpServer {
  const server = new McpServer({ name: "desk", version: "1.0.0" });
  container.resolve(Registry).fill(server);
  return server;
}

container.register(TOOLS, { useValue: "who" });
container.register("factory", { useValue: build });
${registration}
const transports = new Map<string, StreamableHTTPServerTransport>();

app.post("/mcp", async (req, res) => {
  let transport = transports.get(req.get("mcp-session-id") ?? "");
  if (!transport) {
    const created: StreamableHTTPServerTransport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void transports.set(id, created),
    });
    const server = container.resolve<() => McpServer>("factory")();
    await server.connect(created);
    transport = created;
  }
  await transport.handleRequest(req, res, req.body);
});`,
    {
      "package.json": JSON.stringify({ ...MANIFEST, dependencies }),
      "tsconfig.json": JSON.stringify({ compilerOptions: COMPILER }),
    },
  );
}

test.each([
  ["a decorator", injected("singleton")],
  ["a call", injected("injectable", "container.registerSingleton(Visits);")],
])("a server that a container fills is migrated, where %s has its state shared", async (_name, files) => {
  const after = await expectMigrated(files, { path: "/mcp", calls: [{ name: "who", contains: "true" }] });
  expect(after["index.ts"]).toContain("server.registerTool(");
});

test("state that a container makes for each session is refused", async () => {
  expect(await refusalOf(injected("injectable"))).toMatch(/^session-state at/);
});

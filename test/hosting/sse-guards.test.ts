import { expect, test } from "vitest";
import { expectMigrated, project, refusalOf } from "./project.ts";
import { branches, GUARD, messagesBranch, sseRoutes, streamBranch } from "./sse-servers.ts";

const IS_ANN = 'req.get("x-key") === "ann"';
const OPEN = 'const transport = new SSEServerTransport("/messages", res);';
const KEEP = "streams.set(transport.sessionId, transport);";
const CONNECT = "await buildServer().connect(transport);";
const FIND = "const transport = streams.get(String(req.query.sessionId));";
const PASS = "await transport?.handlePostMessage(req, res, req.body);";

const routes = ({ stream = [OPEN, KEEP, CONNECT], messages = [FIND, PASS], above = "" }) => `${above}
const streams = new Map<string, SSEServerTransport>();

app.get("/sse", async (req, res) => {
  console.error(req.ip);
  ${stream.join("\n  ")}
});
app.post("/messages", async (req, res) => {
  ${messages.join("\n  ")}
});`;

const notingPaths = (note: string): string => `function note(line: string) { ${note} }
app.use((req, _res, next) => {
  note(\`\${req.method} \${req.path}\`);
  next();
});${sseRoutes('process.env.SSE_PATH ?? "/sse"', '"/messages"')}`;

test.each([
  ["a check after the connection", routes({ stream: [OPEN, CONNECT, `if (${IS_ANN}) ${KEEP}`] }), "if (req.get"],
  [
    "a check that closes the transport",
    routes({ stream: [OPEN, `if (!(${IS_ANN})) return transport.close();`, KEEP, CONNECT] }),
    "if (!(req.get",
  ],
  [
    "a check that is given the stream's id",
    routes({
      above: `function admit(req: express.Request, id: unknown) { if (!(${IS_ANN})) throw new Error(String(id)); }`,
      messages: ["admit(req, req.query.sessionId);", FIND, PASS],
    }),
    "admit(req, req",
  ],
  [
    "a check in one condition with the lookup",
    routes({ messages: [FIND, 'const key = req.get("x-key");', `if (transport && key === "ann") { ${PASS} }`] }),
    "if (transport && key",
  ],
  [
    "a tool that is registered after the connection",
    routes({
      stream: [
        OPEN,
        KEEP,
        "const server = buildServer();",
        "await server.connect(transport);",
        'server.registerTool("late", {}, async () => ({ content: [] }));',
      ],
    }),
    "server.registerTool",
  ],
  [
    "middleware that checks only GET",
    routes({
      above: `${GUARD}\napp.use((req, res, next) => {\nif (req.method !== "GET") return next();\nguard(req, res, next);\n});`,
    }),
    "guard(req, res, next)",
  ],
  [
    "a check of GET above the branches",
    branches(`if (req.method === "GET" && !req.headers["x-key"]) return void res.writeHead(401).end();
  ${streamBranch("/sse", "/messages")} else ${messagesBranch("/messages")}`),
    'if (req.method === "GET" && !req',
  ],
  [
    "a guard that is a route for GET",
    `${GUARD}\napp.get("/mcp", guard);${sseRoutes('"/mcp"', '"/messages"')}`,
    'app.get("/mcp", guard',
  ],
  [
    "a path that is set at run time, and a function that tests it",
    notingPaths('console.error(line); if (line.endsWith("e")) throw new Error("no");'),
    "note(`",
  ],
  [
    "a path that is set at run time, and a function that reads it from `arguments`",
    notingPaths('console.error(line); if (arguments[0].endsWith("e")) throw new Error("no");'),
    "note(`",
  ],
  ["a parameter in the path", sseRoutes('"/sse/:key"', '"/messages"'), "app.get("],
  ["a secret in the path", sseRoutes("`/${process.env.KEY}/sse`", '"/messages"'), "app.get("],
])("HTTP+SSE is refused with %s", async (_name, main, line) => {
  expect(await refusalOf(project(main))).toContain(`sse-route at ${line}`);
});

test("HTTP+SSE migrates where a function of the project only logs the path", async () => {
  const main = notingPaths("console.error(`seen: ${line}`);");
  expect((await expectMigrated(project(main), { path: "/mcp", ssePath: "/sse" }))["index.ts"]).toContain("/mcp");
});

test("HTTP+SSE migrates with checks that concern only the stream, and a server for the caller", async () => {
  const main = routes({
    above: `const buildFor = (user: string) => buildServer(() => user);
app.use((req, res, next) => {
  if (req.method === "GET" && req.path === "/admin") return void res.sendStatus(401);
  next();
});`,
    stream: [
      'const user = req.get("x-key") ?? "nobody";',
      OPEN,
      KEEP,
      'req.on("close", () => streams.delete(transport.sessionId));',
      "await buildFor(user).connect(transport);",
    ],
    messages: [
      "const sessionId = req.query.sessionId;",
      'if (typeof sessionId !== "string") return void res.sendStatus(400);',
      "const transport = streams.get(sessionId);",
      "if (!transport) return void res.sendStatus(404);",
      PASS,
    ],
  });
  const settings = {
    path: "/mcp",
    ssePath: "/sse",
    headers: { "x-key": "ann" },
    calls: [{ name: "who", contains: "ann" }],
  };
  expect((await expectMigrated(project(main), settings))["index.ts"]).toContain("createMcpHandler");
});

test("a ticket that only the stream's middleware takes is refused", async () => {
  const above = (path: string) => `const tickets = new Set(["ann"]);
app.use("${path}", (req, res, next) => (tickets.delete(String(req.get("x-key"))) ? next() : res.status(401).end()));`;
  expect(await refusalOf(project(routes({ above: above("/sse") })))).toContain('session-resource at app.use("/sse"');
  await expectMigrated(project(routes({ above: above("/admin") })), { path: "/mcp", ssePath: "/sse" });
});

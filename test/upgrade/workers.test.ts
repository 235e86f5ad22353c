import { createRequire } from "node:module";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { call, ERAS, migrate, serve, temporaryFolder } from "../support/index.ts";
import { linkPackages, typeErrors } from "../support/node-packages.ts";
import { manifest, TSCONFIG, V1 } from "./projects.ts";

const PACKAGE = manifest({ agents: "^0.2.0", zod: "^3.25.76", "@types/node": "*" });
const TOOL = `this.server.tool("greet", { name: z.string() }, async ({ name }) => ({
      content: [{ type: "text", text: \`\${this.env.GREETING} \${name}, says \${this.props.user}\` }],
    }));`;

const agent = ({ members = "", setUp = TOOL, route = 'Tides.serve("/mcp")' } = {}) => ({
  "package.json": PACKAGE,
  "tsconfig.json": TSCONFIG,
  "index.ts": `import { McpServer } from "${V1}/server/mcp.js";
import { McpAgent } from "agents/mcp";
import { z } from "zod";

type Env = { GREETING: string };

export class Tides extends McpAgent<Env, unknown, { user: string }> {
  server = new McpServer({ name: "tides", version: "1" });
${members}
  async init() {
    ${setUp}
  }
}

export default {
  fetch(request: Request, env: Env, ctx: object) {
    const user = request.headers.get("x-user");
    if (!user) return new Response("Who are you?", { status: 401 });
    return ${route}.fetch(request, env, { ...ctx, props: { user } });
  },
};
`,
});

const stateless = (built = "const server = build();", atTop = "") => ({
  "package.json": PACKAGE,
  "index.ts": `import { McpServer } from "${V1}/server/mcp.js";
import { createMcpHandler } from "agents/mcp";

function build() {
  const server = new McpServer({ name: "tides", version: "1" });
  server.tool("greet", () => ({ content: [{ type: "text", text: "Ahoy" }] }));
  return server;
}
${atTop}
export default {
  fetch(request: Request, env: unknown, ctx: object) {
    ${built}
    return createMcpHandler(server, { route: "/mcp" })(request, env, ctx);
  },
};
`,
});

/** Bundles a Worker as wrangler does, and runs it with the Durable Object binding that it was deployed with. */
function onWorkerd(files, durableObjects = "") {
  const root = temporaryFolder(files);
  linkPackages(root, files);
  const settings = { bundle: true, write: false, format: "esm", conditions: ["workerd"] } as const;
  const { outputFiles } = buildSync({ ...settings, entryPoints: [`${root}/index.ts`], external: ["cloudflare:*"] });
  const config = `using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  services = [(name = "main", worker = (
    modules = [(name = "worker.js", esModule = embed "worker.js")], compatibilityDate = "2026-01-01",
    bindings = [(name = "GREETING", text = "Ahoy")], ${durableObjects}
  ))],
  sockets = [(name = "http", http = (), service = "main")],
);`;
  const command = [createRequire(import.meta.url)("workerd").default, "serve", "config.capnp"];
  return serve(
    { "worker.js": outputFiles[0].text, "config.capnp": config },
    { command: [...command, "--socket-addr", "http=127.0.0.1:{port}"], path: "/mcp", instances: 1 },
  );
}

test("an McpAgent that only registers becomes a route for both eras, behind its guard, on workerd", async () => {
  const { files, apply } = await migrate(agent());
  expect([apply.findings, apply.packages[0].verdict]).toEqual([[], "migrates"]);
  expect(apply.packages[0].notes.join()).toMatch(/Durable Object Tides.*deletes its data/);
  expect(files["package.json"]).not.toMatch(/agents|protocol\/sdk/);
  const platform = 'declare module "cloudflare:workers" { export class DurableObject {} }';
  expect(await typeErrors({ ...files, "platform.d.ts": platform })).toBe("");
  expect(await migrate(files)).toMatchObject({ changed: {}, scan: { findings: [], packages: [{ verdict: "ready" }] } });

  const bound =
    'durableObjectNamespaces = [(className = "Tides", uniqueKey = "k")], durableObjectStorage = (inMemory = void)';
  const server = await onWorkerd(files, bound);
  for (const [era, user] of ERAS.map((one) => [one, `${one} Ada`] as const)) {
    const client = await server.connect(era, { headers: { "x-user": user } });
    expect(await call(client, "greet", { name: "Bo" })).toBe(`Ahoy Bo, says ${user}`);
    expect((await server.post(era, "tools/list")).status).toBe(401);
  }
  const fromPage = await server.post("modern", "tools/list", { headers: { "x-user": "a", origin: "https://a.test" } });
  expect([fromPage.status, fromPage.headers["access-control-allow-origin"]]).toEqual([200, "*"]);
  expect((await fetch(new URL("/other", server.urls[0]), { headers: { "x-user": "a" } })).status).toBe(404);
});

test("a handler that is given a server for each request migrates too, and can turn 2025 clients away", async () => {
  const { files, apply } = await migrate(stateless(), { legacy: "drop" });
  expect(apply.findings).toEqual([]);
  const server = await onWorkerd(files);
  expect(await call(await server.connect("modern"), "greet")).toBe("Ahoy");
  await expect(server.connect("legacy")).rejects.toThrow(/protocol version/i);
});

test("a server that Sentry instruments is still new for each request", async () => {
  const { "index.ts": text } = stateless("const server = wrapMcpServerWithSentry(build());");
  const { apply } = await migrate({
    "package.json": manifest({ agents: "^0.2.0", "@sentry/core": "10.54.0" }),
    "index.ts": `import { wrapMcpServerWithSentry } from "@sentry/core";\n${text}`,
  });
  expect(apply.findings).toEqual([]);
});

const answering = (text) => `this.server.tool("t", async (extra) => ({ content: [{ type: "text", text: ${text} }] }));`;

test.each([
  ["stored state", agent({ setUp: answering("String(this.state)") }), "this.state"],
  ["a field of its own", agent({ members: "  count = 0;" }), "count"],
  ["a change to its props", agent({ setUp: answering('(this.props.user = "x")') }), "this.props"],
  [
    "a change to its props in a function",
    agent({ setUp: `const renew = (p) => (p.token.text = "x");\n${answering("renew(this.props)")}` }),
    "p.token",
  ],
  ["a counter in a closure", agent({ setUp: `let n = 0;\n${answering("String(++n)")}` }), "++n"],
  ["a list in a closure", agent({ setUp: `const l = [];\n${answering("(l.push(1), l.join())")}` }), "l.push"],
  ["a login", agent({ setUp: `await fetch("https://a.test/login", { method: "POST" });\n${TOOL}` }), "fetch("],
  ["a call that can be cancelled", agent({ setUp: answering("String(extra.signal.aborted)") }), "extra"],
  ["a question", agent({ setUp: answering("String(await this.server.server.listRoots())") }), "this.server"],
  ["HTTP+SSE", agent({ route: 'Tides.serveSSE("/sse")' }), "Tides.serveSSE"],
  ["a jurisdiction", agent({ route: 'Tides.serve("/mcp", { jurisdiction: "eu" })' }), "jurisdiction"],
  ["a pattern of paths", agent({ route: 'Tides.serve("/:tenant/mcp")' }), '"/:tenant'],
  ["one server for all requests", stateless("", "const server = build();"), "createMcpHandler"],
])("a Worker with %s stays as it is", async (_, files, blocking) => {
  const { changed, apply } = await migrate(files);
  const [{ verdict, refusals }] = apply.packages[0].entryPoints;
  expect([changed, verdict]).toEqual([{}, "blocked"]);
  const [{ line, column }] = refusals;
  expect(files["index.ts"].split("\n")[line - 1].slice(column - 1, column - 1 + blocking.length)).toBe(blocking);
});

// Servers with one guard each: a form, in a place, on a host. All admit the key "blue" alone.

/** How a host spells what a guard needs. */
export const HOSTS = {
  express: {
    header: (name: string) => `req.headers["${name}"]`,
    deny: (status: number) => `return res.status(${status}).end();`,
    transport: "StreamableHTTPServerTransport",
    passed: "req, res, body",
    given: "req, res, body",
    app: (route: string, middleware?: string) => `import express from "express";
const app = express();
app.use(express.json());
${middleware ? `app.use(async (req, res, next) => {\n  const { body } = req;\n  ${middleware}\n  return next();\n});` : ""}
app.post("/mcp", async (req, res) => {
  const body = req.body;
  ${route}
});
export const listener = app.listen(0, "127.0.0.1");`,
  },
  "node:http": {
    header: (name: string) => `req.headers["${name}"]`,
    deny: (status: number) => `return res.writeHead(${status}).end();`,
    transport: "StreamableHTTPServerTransport",
    passed: "req, res, body",
    given: "req, res, body",
    app: (route: string, middleware?: string) => `import { createServer } from "node:http";
async function route(req, res, body) {
  ${route}
}
async function front(req, res, body, next) {
  ${middleware ?? ""}
  return next();
}
export const listener = createServer(async (req, res) => {
  try {
    const body = JSON.parse(Buffer.concat(await req.toArray()).toString());
    await ${middleware ? "front(req, res, body, () => route(req, res, body))" : "route(req, res, body)"};
  } catch {
    res.writeHead(500).end();
  }
}).listen(0, "127.0.0.1");`,
  },
  hono: {
    header: (name: string) => `c.req.header("${name}")`,
    deny: (status: number) => `return c.text("No", ${status});`,
    transport: "WebStandardStreamableHTTPServerTransport",
    passed: "c.req.raw, { parsedBody: body }",
    given: "c, body",
    app: (route: string, middleware?: string) => `import { serve } from "@hono/node-server";
import { Hono } from "hono";
const app = new Hono();
${middleware ? `app.use(async (c, next) => {\n  const body = await c.req.json();\n  ${middleware}\n  return next();\n});` : ""}
app.post("/mcp", async (c) => {
  const body = await c.req.json();
  ${route}
});
export const listener = serve({ fetch: app.fetch, port: 0, hostname: "127.0.0.1", overrideGlobalObjects: false });`,
  },
};
type Host = (typeof HOSTS)[keyof typeof HOSTS];

/** Each gives the statement, then what it needs at the top of the file. */
export const FORMS: Record<string, (key: string, deny: Host["deny"]) => string[]> = {
  "an if": (key, deny) => [`if (${key} !== "blue") ${deny(401)}`],
  "a 404": (key, deny) => [`if (!tenants.has(${key})) ${deny(404)}`, `const tenants = new Set(["blue"]);`],
  "a redirect": (key, deny) => [`if (${key} !== "blue") ${deny(302)}`],
  "a switch": (key, deny) => [`switch (${key}) { case "blue": break; default: ${deny(403)} }`],
  "a loop": (key, deny) => [`for (const letter of ${key}) { if (!"blue".includes(letter)) ${deny(403)} }`],
  "a variable": (key, deny) => [`const key = ${key};\n  const isKnown = key === "blue";\n  if (!isKnown) ${deny(401)}`],
  "only for calls": (key, deny) => [`if (body.method === "tools/call" && ${key} !== "blue") ${deny(403)}`],
  "a schema": (key) => [`Key.parse(${key});`, `import { z } from "zod";\nconst Key = z.literal("blue");`],
  "an assertion": (key) => [`assert.equal(${key}, "blue");`, `import assert from "node:assert";`],
  "a caught error": (key, deny) => [
    `try { JSON.parse(known[${key}]); } catch { ${deny(401)} }`,
    `const known = { blue: "1" };`,
  ],
  "a read that throws": (key) => [`const { name } = users[${key}];`, `const users = { blue: { name: "Ann" } };`],
  "a log that throws": (key) => [`console.error(users[${key}].name);`, `const users = { blue: { name: "Ann" } };`],
  "a test that throws": (key) => [`console.error("name" in users[${key}]);`, `const users = { blue: {} };`],
  "a call of what is not there": (key) => [`greet[${key}]();`, `const greet = { blue: () => console.error("hi") };`],
  "a method named like a log": (key) => [
    `audit.info(${key});`,
    `const audit = { info(key) { if (key !== "blue") throw new Error("Unknown"); } };`,
  ],
  "a function named like a read": (key) => [
    `await getUser(${key});`,
    `const getUser = (key) => (key === "blue" ? Promise.resolve() : Promise.reject(new Error("Unknown")));`,
  ],
  "a comparison that throws": (key) => [
    `timingSafeEqual(Buffer.from(${key}), Buffer.from("blue"));`,
    `import { timingSafeEqual } from "node:crypto";`,
  ],
  "a getter": (key) => [
    `new Caller(${key}).checked;`,
    `class Caller { constructor(key) { this.key = key; } get checked() { if (this.key !== "blue") throw new Error("Unknown"); return true; } }`,
  ],
  "a short circuit": (key) => [`${key} === "blue" || fail();`, `function fail() { throw new Error("Unknown"); }`],
};

interface Parts {
  readonly top?: string;
  readonly middleware?: string;
  readonly route?: string;
  readonly session?: string;
  readonly handshake?: string;
  readonly hook?: string;
  readonly resume?: string;
}

/** Where a guard stands. `id` is the session's header, and `given` passes the request to a function. */
export const PLACES: Record<string, (guard: string, id: string, given: string) => Parts> = {
  middleware: (guard) => ({ middleware: guard }),
  "the top of the route": (guard) => ({ route: guard }),
  "the handshake's branch": (guard) => ({ handshake: guard }),
  "the session's branch": (guard) => ({ session: guard }),
  "a helper of the session's branch": (guard, _id, given) => ({
    top: `async function resume(id, ${given}) {\n  ${guard}\n  return RESUME;\n}`,
    resume: `resume(id, ${given})`,
  }),
  "middleware, with an id": (guard, id) => ({ middleware: `if (${id}) {\n  ${guard}\n  }` }),
  "middleware, after an early exit": (guard, id) => ({ middleware: `if (!${id}) return next();\n  ${guard}` }),
  "middleware, at the handshake": (guard) => ({ middleware: `if (isInitializeRequest(body)) {\n  ${guard}\n  }` }),
  "middleware, past the handshake": (guard) => ({ middleware: `if (body.method !== "initialize") {\n  ${guard}\n  }` }),
  "a test of the id's length": (guard, id) => ({ route: `if (${id}?.length > 0) {\n  ${guard}\n  }` }),
  "a test with a setting": (guard, id) => ({ route: `if (${id} || process.env.STRICT) {\n  ${guard}\n  }` }),
  "a case for the handshake": (guard) => ({
    route: `switch (body.method) {\n  case "initialize": {\n  ${guard}\n  }\n  }`,
  }),
  "a search for the handshake": (guard) => ({ route: `if (/^init/.test(body.method)) {\n  ${guard}\n  }` }),
  "the hook that files a session": (guard) => ({ hook: guard }),
};

/** Every request meets a guard there, or can be made to. */
export const MUST_MIGRATE = /^(middleware|the top of the route|the handshake's branch|the session's branch)$/;

export function guardedServer(form: string, place: string, hostName: keyof typeof HOSTS): string {
  const host = HOSTS[hostName];
  const [guard = "", setUp = ""] = FORMS[form]!(host.header("x-key"), host.deny);
  const id = host.header("mcp-session-id");
  const parts = PLACES[place]!(guard, id, host.given);
  const resume = `transports.get(id).handleRequest(${host.passed})`;
  const route = `${parts.route ?? ""}
  const id = ${id};
  if (id && transports.has(id)) {
    ${parts.session ?? ""}
    return ${parts.resume ?? resume};
  }
  if (id || !isInitializeRequest(body)) ${host.deny(400)}
  ${parts.handshake ?? ""}
  const transport = new ${host.transport}({
    sessionIdGenerator: () => randomUUID(),
    onsessioninitialized: async (made) => {
      ${parts.hook ?? ""}
      transports.set(made, transport);
    },
  });
  await buildServer().connect(transport);
  return transport.handleRequest(${host.passed});`;
  const file = hostName === "hono" ? "webStandardStreamableHttp" : "streamableHttp";
  return `import { randomUUID } from "node:crypto";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { ${host.transport} } from "@modelcontextprotocol/sdk/server/${file}.js";
import { isInitializeRequest } from "@modelcontextprotocol/sdk/types.js";
${setUp}

function buildServer() {
  const server = new McpServer({ name: "vault", version: "1.0.0" });
  server.registerTool("open", {}, async () => ({ content: [{ type: "text", text: "opened" }] }));
  return server;
}

const transports = new Map();
${parts.top?.replace("RESUME", resume) ?? ""}
${host.app(route, parts.middleware)}
`;
}

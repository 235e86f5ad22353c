import { describe, expect, test } from "vitest";
import { call, ERAS, migrate, serve, typeErrors } from "../support/index.ts";
import { project, refusalOf } from "./project.ts";

const HTTP = { command: ["tsx", "index.ts"], path: "/mcp", instances: 1 };
const ROUTE = `app.post("/mcp", async (req, res) => {
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await server.connect(transport);
  await transport.handleRequest(req, res, req.body);
});`;
const INFO = `{ name: "desk", version: "1.0.0" }`;

describe("a server that only a template can repeat", () => {
  const exported = (setUp, made = "buildServer()") =>
    project(`export const server: any = ${made};\n${setUp}\n${ROUTE}`);

  test.each([
    "server.validateToolInput = guard;",
    "const same = server; same.server._onrequest = guard;",
    "for (const name of names) server[name] = guard;",
    "Object.assign(server, { executeToolHandler: guard });",
    `Object.defineProperty(server.server, "connect", { value: guard });`,
    "delete server._registeredTools.who;",
    `server.registerTool("purge", {}, guard).enabled = false;`,
    "export const watched = new Proxy(server, traps);",
    `import { set } from "lodash"; set(server, path, guard);`,
  ])("is refused for %s", async (patch) => {
    expect(await refusalOf(exported(patch))).toBe(`tangled-server at ${patch}`);
  });

  test("is refused for an override that calls no super", async () => {
    const override = "async validateToolInput() {}";
    const classes = `class Base extends McpServer {\n${override}\n}\nclass Desk extends Base {}`;
    expect(await refusalOf(project(`${classes}\nexport const server = new Desk(${INFO});\n${ROUTE}`))).toBe(
      `tangled-server at ${override}`,
    );
  });

  test("keeps members of the project's own, and serves nobody without a patch that came later", async () => {
    const { files } = await migrate(
      exported("server.counts = {};\nserver.counts.calls = 0;\nconsole.error(server.counts);"),
    );
    expect(await call(await (await serve(files, HTTP)).connect("modern"), "who")).toBe("anyone");
    const patched = await serve(
      { ...files, "index.ts": `${files["index.ts"]}server.validateToolInput = () => {};` },
      HTTP,
    );
    await expect(patched.connect("modern")).rejects.toThrow();
    expect(patched.stderr()).toContain("validateToolInput() is replaced");
  });
});

describe("the project's own factory", () => {
  const FACTORY = `async function make(clerk: string | undefined): Promise<McpServer> {
  if (!clerk) throw new Error("No clerk");
  const made = new McpServer(${INFO});
  addTools(made, () => clerk);
  const run = (made as any).executeToolHandler.bind(made);
  (made as any).executeToolHandler = async (...args: unknown[]) => ({ content: (await run(...args)).content.concat({ type: "text", text: "seen" }) });
  console.error("made");
  return made;
}`;

  test("is used though it is async and takes arguments, with its patch and its check at the start", async () => {
    const before = project(`${FACTORY}\nconst clerk = process.env.CLERK;\nconst server = await make(clerk);\n${ROUTE}`);
    const { files: after } = await migrate(before);
    expect(await typeErrors(after)).toBe("");
    const server = await serve(after, { ...HTTP, env: { CLERK: "ann" } });
    for (const era of ERAS) expect(await call(await server.connect(era), "who")).toBe("ann\nseen");
    expect(after["index.ts"]).toContain("createMcpHandler(() => make(clerk)");
    expect(Object.keys(after)).not.toContain("mcp-compat.ts");
    await expect(serve(after, HTTP)).rejects.toThrow("No clerk");
  });

  test("does not take over set-up that reads what changes later", async () => {
    const before = project(`const server = new McpServer(${INFO});
if (process.env.TOKEN) addTools(server);
delete process.env.TOKEN;
${ROUTE}`);
    const server = await serve((await migrate(before)).files, { ...HTTP, env: { TOKEN: "dummy" } });
    for (const era of ERAS) expect(await call(await server.connect(era), "who")).toBe("anyone");
  });
});

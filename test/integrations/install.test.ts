import { cpSync, existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import spawn from "cross-spawn";
import { expect, test } from "vitest";
import { call, ERAS, readFiles, REPOSITORY, serve, temporaryFolder, writeFiles } from "../support/index.ts";

const INSTALL_MS = 600_000;

// Both need a helper file, whose parts are read from the installed package.
const SERVERS = [
  {
    folder: "typescript",
    command: ["tsx", "index.ts"],
    files: {
      "package.json":
        '{ "type": "module", "dependencies": { "@modelcontextprotocol/sdk": "^1.25.0", "zod": "^3.25.0" } }',
      "index.ts": `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const server = new McpServer({ name: "tides", version: "1.0.0" });
server.tool("tide", { harbour: z.string() }, ({ harbour }) => ({ content: [{ type: "text", text: harbour + " 06:12" }] }));
await server.connect(new StdioServerTransport());
`,
    },
  },
  {
    folder: "python",
    command: ["python", "server.py"],
    files: {
      "requirements.txt": "mcp>=1.20,<2\n",
      "server.py": `import anyio
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.types import TextContent, Tool

server = Server("tides")


@server.list_tools()
async def list_tools():
    return [Tool(name="tide", inputSchema={"type": "object"})]


@server.call_tool()
async def call_tool(name, arguments):
    return [TextContent(type="text", text=arguments["harbour"] + " 06:12")]


async def main():
    async with stdio_server() as (read, write):
        await server.run(read, write, server.create_initialization_options())


anyio.run(main)
`,
    },
  },
];

function run(cwd, command, ...args) {
  // What npm passes to its scripts would point the inner npm at this repository.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(config_local_prefix|package_)/.test(name)),
  );
  const { status, stdout, stderr } = spawn.sync(command, args, { cwd, env, encoding: "utf8" });
  expect(status, `${command} ${args.join(" ")}\n${stdout}\n${stderr}`).toBe(0);
  return stdout;
}

/** What a clone would hold, were everything committed. Packing builds, and must not touch the dist/ of other tests. */
function copyOfRepository() {
  const copy = temporaryFolder();
  const files = run(REPOSITORY, "git", "ls-files", "-zco", "--exclude-standard").split("\0");
  for (const file of files.filter((path) => path && existsSync(join(REPOSITORY, path)))) {
    cpSync(join(REPOSITORY, file), join(copy, file));
  }
  return copy;
}

function installed(spec) {
  const project = temporaryFolder({ "package.json": '{ "private": true, "type": "module" }' });
  run(project, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", spec);
  return project;
}

async function expectMigrations(project) {
  for (const { folder, command, files } of SERVERS) {
    writeFiles(join(project, folder), files);
    run(project, "npx", "--no", "mcp-migrate", "apply", "--force", folder);
    const server = await serve(readFiles(join(project, folder)), { command });
    for (const era of ERAS)
      expect(await call(await server.connect(era), "tide", { harbour: "Brest" })).toBe("Brest 06:12");
  }
}

test("the tarball holds only what runs, installs, and migrates servers", { timeout: INSTALL_MS }, async () => {
  const copy = copyOfRepository();
  symlinkSync(join(REPOSITORY, "node_modules"), join(copy, "node_modules"), "junction");
  const [{ filename, files }] = JSON.parse(run(copy, "npm", "pack", "--json", "--foreground-scripts=false"));
  const paths = files.map(({ path }) => path);
  const shipped =
    /^(dist\/.*|bin\/(mcp-migrate\.js|package\.json)|transforms\/jscodeshift\.cjs|package\.json|schema\/config\.json|LICENSE|README\.md)$/;
  expect(paths.filter((path) => !shipped.test(path) || /\.(map|test\.\w+|pyc)$/.test(path))).toEqual([]);
  expect(paths).toEqual(expect.arrayContaining(["LICENSE", "dist/LICENSES.txt"]));

  const project = installed(join(copy, filename));
  await expectMigrations(project);

  writeFiles(project, {
    "use.ts":
      'import { type Report, scan } from "mcp-migrate";\nconst report: Report = await scan({ paths: ["python"] });\nconsole.log(report.passed);\n',
    "tsconfig.json": '{ "compilerOptions": { "module": "NodeNext", "strict": true }, "files": ["use.ts"] }',
  });
  run(project, process.execPath, join(REPOSITORY, "node_modules/typescript/bin/tsc"));
  expect(run(project, process.execPath, "use.js")).toBe("true\n");
});

test("a git URL installs, and migrates servers", { timeout: INSTALL_MS }, async () => {
  const copy = copyOfRepository();
  run(copy, "git", "init", "--quiet");
  run(copy, "git", "add", "--all");
  run(
    copy,
    "git",
    "-c",
    "user.name=test",
    "-c",
    "user.email=test@example.com",
    "commit",
    "--quiet",
    "--no-gpg-sign",
    "-m",
    "Copy",
  );
  await expectMigrations(installed(`git+${pathToFileURL(copy).href}`));
});

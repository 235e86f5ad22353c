import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import spawn from "cross-spawn";
import { LARGE_SERVERS } from "./large-servers.js";

const CACHE = resolve(".cache/bench");
const SERVER = resolve("fixtures/typescript/demo/before");
const FUNCTIONS_PER_FILE = 8;

export function run(command, args, cwd) {
  const { status, stderr, error } = spawn.sync(command, args, { cwd, encoding: "utf8" });
  if (status !== 0) throw new Error(`${command} ${args.join(" ")} failed in ${cwd}: ${error?.message ?? stderr}`);
}

/** A git repository that is built once and then reused. */
function tree(name, fill) {
  const folder = join(CACHE, name);
  if (existsSync(folder)) return folder;
  const partial = `${folder}.partial`;
  rmSync(partial, { recursive: true, force: true });
  mkdirSync(partial, { recursive: true });
  fill(partial);
  run("git", ["init", "--quiet"], partial);
  run("git", ["add", "--all"], partial);
  const settings = ["user.name=bench", "user.email=bench@example.com", "commit.gpgsign=false", "gc.auto=0"];
  run("git", [...settings.flatMap((each) => ["-c", each]), "commit", "--quiet", "--message", name], partial);
  renameSync(partial, folder);
  return folder;
}

function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/** A server from npm. The codemod skips `dist` and `build`, so the shipped JavaScript moves to `src`. */
export function publishedServer(spec, shipped) {
  return tree(spec.replaceAll(/\W+/g, "-").replace(/^-/, ""), (folder) => {
    run("npm", ["pack", "--silent", spec], folder);
    const [tarball] = readdirSync(folder);
    run("tar", ["-xzf", tarball, "--strip-components=1"], folder);
    rmSync(join(folder, tarball));
    renameSync(join(folder, shipped), join(folder, "src"));
    const manifest = join(folder, "package.json");
    writeFileSync(manifest, readFileSync(manifest, "utf8").replaceAll(`${shipped}/`, "src/"));
  });
}

export function largeServer(kind, count) {
  return tree(`${kind.toLowerCase().replaceAll(" ", "-")}-${count}`, (folder) => {
    for (const [path, text] of Object.entries(LARGE_SERVERS[kind](count))) write(join(folder, path), text);
  });
}

/** The `bin` folder of a virtual environment with this package from PyPI. */
export function pythonTool(requirement) {
  const home = join(CACHE, requirement.replaceAll(/\W+/g, "-"));
  if (!existsSync(home)) run("uv", ["venv", "--quiet", home], ".");
  run("uv", ["pip", "install", "--quiet", "--compile-bytecode", "--python", home, requirement], ".");
  return join(home, "bin");
}

/** The bundled example, in one package with this many other modules. */
export function serverAmong(count) {
  return tree(`among-${count}`, (folder) => {
    cpSync(SERVER, folder, { recursive: true });
    for (let index = 0; index < count; index++)
      write(join(folder, "src/app", `${modulePath(index)}.ts`), filler(index));
  });
}

/** A workspace with this many copies of the bundled example. */
export function workspaceOf(count) {
  return tree(`servers-${count}`, (folder) => {
    write(join(folder, "package.json"), JSON.stringify({ private: true, workspaces: ["packages/*"] }));
    for (let index = 0; index < count; index++) {
      const manifest = join(folder, `packages/server-${index}/package.json`);
      cpSync(SERVER, dirname(manifest), { recursive: true });
      writeFileSync(
        manifest,
        JSON.stringify({ ...JSON.parse(readFileSync(manifest, "utf8")), name: `server-${index}` }),
      );
    }
  });
}

function modulePath(index) {
  return `area-${Math.floor(index / 100)}/module-${index}`;
}

/** About 4 KB of application code. It imports a neighbour, and uses words that a careless prefilter would take for MCP. */
function filler(index) {
  const parent = Math.floor(index / 2);
  const functions = Array.from(
    { length: FUNCTIONS_PER_FILE },
    (_, n) => `
/** Totals the orders of one session, once the server is ready to initialize it. */
export async function total${n}(orders: readonly Order[], sessionId: string): Promise<Map<string, number>> {
  const totals = new Map<string, number>();
  for (const order of orders.filter((each) => each.sessionId === sessionId)) {
    const price = Math.round(order.price * rate * ${index + n}) / 100;
    totals.set(\`\${order.item}-${n}\`, (totals.get(order.item) ?? 0) + price);
  }
  return totals;
}
`,
  );
  const rate = index === 0 ? "const rate = 1;" : `import { rate${parent} as rate } from "../${modulePath(parent)}.js";`;
  return `${rate}

export const rate${index} = rate + 1;

export interface Order {
  readonly item: string;
  readonly price: number;
  readonly sessionId: string;
}
${functions.join("")}`;
}

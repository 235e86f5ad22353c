import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";

/** One way to start one published package. `{port}` and `{home}` are filled in, in `args` and `env`. */
export interface Entry {
  readonly id: string;
  /** "name@version" */
  readonly npm?: string;
  /** "name==version" */
  readonly pypi?: string;
  /** A PyPI package's command, where it is not the package's name. */
  readonly bin?: string;
  readonly args?: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  /** The endpoint of an HTTP server. */
  readonly path?: string;
  readonly headers?: readonly string[];
  /** As for `--call`. */
  readonly calls?: readonly string[];
}

export interface Checkout {
  readonly root: string;
  readonly command: readonly string[];
  /** The shell command that a maintainer would run after `apply`. */
  readonly setup: string;
}

const NPM_INSTALL =
  "npm install --ignore-scripts --legacy-peer-deps --no-package-lock --no-audit --no-fund --prefer-offline";
const PYTHON_INSTALL =
  '"$UV" venv --quiet --clear --no-project --python python3 && "$UV" pip install --quiet --editable .';
/** An old release often sets no upper bound, and would get an SDK that it cannot run on. */
const OLD_SDKS = "mcp<2\nfastmcp<4\n";
const UV = "uv>=0.8";

/** The shipped JavaScript stands in for the source, so what is not run would only be a second copy. */
const NOT_RUN = /\.([cm]?ts|map)$|(^|\/)(tsconfig[^/]*\.json|npm-shrinkwrap\.json|\.gitignore)$/;
const NOT_NEEDED_TO_RUN = ["devDependencies", "scripts", "workspaces", "devEngines", "packageManager"];

export async function run(cwd: string, program: string, ...args: string[]): Promise<void> {
  await promisify(execFile)(program, args, { cwd, timeout: 900_000, maxBuffer: Infinity });
}

/** uv makes a fresh environment in a second where pip takes half a minute. It is put in `$UV`. */
export async function installUv(folder: string): Promise<void> {
  const home = join(folder, ".uv");
  if (!existsSync(home)) await run(folder, "python3", "-m", "pip", "install", "--quiet", "--target", home, UV);
  writeFileSync(join(folder, "old-sdks.txt"), OLD_SDKS);
  process.env.UV = join(home, "bin/uv");
}

function keepWhatRuns(root: string): void {
  for (const path of readdirSync(root, { recursive: true, encoding: "utf8" })) {
    if (NOT_RUN.test(path)) rmSync(join(root, path), { recursive: true, force: true });
  }
  const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  for (const key of NOT_NEEDED_TO_RUN) delete manifest[key];
  writeFileSync(join(root, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
}

async function download({ npm, pypi = "" }: Entry, root: string): Promise<void> {
  rmSync(root, { recursive: true, force: true });
  mkdirSync(root);
  const archives = mkdtempSync(`${root}.download-`);
  try {
    const [name = ""] = pypi.split("==");
    if (npm) await run(archives, "npm", "pack", "--ignore-scripts", "--prefer-offline", npm);
    else await run(archives, "python3", "-m", "pip", "download", "--no-deps", "--no-binary", name, pypi);
    const [archive = ""] = readdirSync(archives);
    await run(root, "tar", "-xf", join(archives, archive), "--strip-components=1", "--no-same-owner");
  } finally {
    rmSync(archives, { recursive: true });
  }
  if (npm) keepWhatRuns(root);
  writeFileSync(join(root, ".gitignore"), "node_modules/\n.venv/\n__pycache__/\n*.egg-info/\n*.log\n");
  await run(root, "git", "init", "--quiet");
  await run(root, "git", "add", "--all");
  const author = ["-c", "user.name=corpus", "-c", "user.email=corpus@example.invalid", "-c", "commit.gpgsign=false"];
  await run(root, "git", ...author, "commit", "--quiet", "--message", npm ?? pypi);
}

function commandOf({ npm, pypi = "", bin }: Entry, root: string): string[] {
  if (!npm) return [join(root, ".venv/bin", bin ?? pypi.replace(/==.*/, ""))];
  const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  return [process.execPath, typeof manifest.bin === "string" ? manifest.bin : Object.values(manifest.bin)[0]];
}

/** The package as it was published, installed and under git. A copy from an earlier run is reset. */
export async function checkOut(entry: Entry, folder: string): Promise<Checkout> {
  const root = join(folder, entry.id);
  if (existsSync(join(root, ".git"))) await run(root, "sh", "-c", "git reset --quiet --hard && git clean --quiet -fd");
  else await download(entry, root);
  const setup = entry.npm ? NPM_INSTALL : PYTHON_INSTALL;
  await run(root, "sh", "-c", entry.npm ? setup : `${setup} --constraint ../old-sdks.txt`);
  return { root, command: commandOf(entry, root), setup };
}

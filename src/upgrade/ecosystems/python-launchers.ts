import { posix } from "node:path";
import { isTestFile } from "../../core/test-files.ts";
import { PORT_PLACEHOLDER } from "../../verify/index.ts";
import type { Launcher } from "./ecosystem.ts";
import { type Folder, tableAt } from "./folder.ts";
import type { PythonPackage } from "./python-package.ts";

const MAIN_GUARD = /^if +__name__ *== *["']__main__["']/m;
const ASGI_APP =
  /^(\w+)(?: *:[^=\n]+)? *= *(?:FastAPI|Starlette|\w+\.(?:streamable_http|http|sse)_app|(?:create|build|make)_\w*app)\(/m;

/** The name under which a file is imported, and the folder that has to be on the path for it. */
function moduleOf(folder: Folder, file: string): { name: string; from: string } {
  let from = posix.dirname(file);
  while (from !== "." && folder.has(`${from}/__init__.py`)) from = posix.dirname(from);
  const name = posix.relative(from, file).replace(/(\/__main__)?\.py$/, "");
  return { name: name.replaceAll("/", "."), from };
}

function fileLaunchers(folder: Folder, file: string, isEntry: boolean): Omit<Launcher, "source">[] {
  const text = folder.read(file) ?? "";
  const { name, from } = moduleOf(folder, file);
  const env = from === "." ? undefined : { PYTHONPATH: from };
  const common = { file, aliases: [name, posix.basename(file)] };
  const script = file.replace(/^-/, "./-");
  const isProgram = MAIN_GUARD.test(text) || file.endsWith("__main__.py") || (isEntry && /^\S.*\brun\w*\(/m.test(text));
  const isInPackage = from !== posix.dirname(file);
  const app = ASGI_APP.exec(text)?.[1];
  return [
    ...(isProgram && isInPackage ? [{ ...common, command: ["python", "-m", name], env }] : []),
    ...(isProgram ? [{ ...common, command: ["python", script], env: { PYTHONPATH: "." } }] : []),
    ...(app ? [{ file, aliases: [], command: ["uvicorn", `${name}:${app}`, "--port", PORT_PLACEHOLDER], env }] : []),
    // A file that only makes the server is run by the SDK's own command.
    ...(isEntry && !isProgram && /^\w+ *= *FastMCP\(/m.test(text)
      ? [{ ...common, command: [/^from fastmcp\b/m.test(text) ? "fastmcp" : "mcp", "run", script] }]
      : []),
  ];
}

export function pythonLaunchers(
  { folder, project, name = "" }: PythonPackage,
  entryFiles: readonly string[],
): Launcher[] {
  const sources = folder
    .files()
    .filter((file) => file.endsWith(".py") && file !== "setup.py" && !isTestFile(file, ""))
    .toSorted((a, b) => a.length - b.length);
  const scripts = { ...tableAt(project, "tool", "poetry", "scripts"), ...tableAt(project, "project", "scripts") };
  const declared = Object.entries(scripts).map(([program, target]): Launcher => {
    const path = target.replace(/:.*/, "").replaceAll(".", "/");
    const file = sources.find((each) =>
      [".py", "/__init__.py"].some((ending) => `/${each}`.endsWith(`/${path}${ending}`)),
    );
    return { command: [program], file, aliases: [program, name], source: "scripts in pyproject.toml" };
  });
  // Any script may have a main guard, and only these are meant to start something.
  const mains = sources.filter((file) => /(^|\/)(__main__|main|run|app|cli|[^/]*server)\.py$/.test(file));
  const found = [...new Set([...entryFiles, ...mains])].flatMap((file) =>
    fileLaunchers(folder, file, entryFiles.includes(file)).map((launcher) => ({ ...launcher, source: file })),
  );
  return [...declared, ...found];
}

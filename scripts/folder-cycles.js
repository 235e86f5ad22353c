// Fails if two folders import each other, however indirectly. oxlint's `import/no-cycle` sees only files.
import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";

const sources = ["src", "transforms"]
  .flatMap((root) => readdirSync(root, { recursive: true, encoding: "utf8" }).map((name) => `${root}/${name}`))
  .map((path) => path.replaceAll("\\", "/"))
  .filter((path) => path.endsWith(".ts"));

/** `transforms` stands among the folders of `src`: the engine imports it, and it imports the analyses. */
const stepsTo = (path) => path.replace(/^src\//, "").split("/");

/** For each file or folder, the siblings that it imports, each with one import that shows it. */
const imports = new Map();
for (const file of sources) {
  for (const [, specifier] of readFileSync(file, "utf8").matchAll(/(?:from |import\()"(\.[^"]+\.ts)"/g)) {
    const target = posix.join(posix.dirname(file), specifier);
    const [from, to] = [stepsTo(file), stepsTo(target)];
    const depth = from.findIndex((step, index) => step !== to[index]) + 1;
    const [importer, imported] = [from, to].map((steps) => steps.slice(0, depth).join("/"));
    imports.set(importer, (imports.get(importer) ?? new Map()).set(imported, `${file} imports ${target}`));
  }
}

function shortestCycle(start) {
  const trails = new Map([[start, []]]);
  for (const [at, trail] of trails) {
    for (const [next, evidence] of imports.get(at) ?? []) {
      if (next === start) return [...trail, evidence];
      if (!trails.has(next)) trails.set(next, [...trail, evidence]);
    }
  }
  return undefined;
}

for (const folder of [...imports.keys()].filter((path) => !path.endsWith(".ts"))) {
  const cycle = shortestCycle(folder);
  if (!cycle) continue;
  console.error(`${folder} is part of an import cycle:\n  ${cycle.join("\n  ")}`);
  process.exitCode = 1;
}

#!/usr/bin/env node
import module from "node:module";

// From Node 22 on, this spares later runs the compiling, if the build was made with another version.
module.enableCompileCache?.();

function load() {
  try {
    return module
      .createRequire(import.meta.url)("../dist/launch.cjs")
      .loadCommand();
  } catch (error) {
    const [cause] = error.message.split("\n");
    console.error(`error: mcp-migrate cannot load: ${cause}\nIn a clone, run "npm ci && npm run build" first.`);
    // Node would exit 1, which means "findings".
    process.exit(2);
  }
}

await load().main(process.argv);

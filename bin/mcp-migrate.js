#!/usr/bin/env node
// This folder is CommonJS, since Node's loader of ES modules takes a tenth of a small scan to start.

// From Node 22 on, this spares later runs the compiling, if the build was made with another version.
require("node:module").enableCompileCache?.();

function load() {
  try {
    return require("../dist/launch.cjs").loadCommand();
  } catch (error) {
    const [cause] = error.message.split("\n");
    console.error(`error: mcp-migrate cannot load: ${cause}\nIn a clone, run "npm ci && npm run build" first.`);
    // Node would exit 1, which means "findings".
    process.exit(2);
  }
}

void load().main(process.argv);

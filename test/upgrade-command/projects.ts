import { chmodSync, realpathSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { NODE_SERVER } from "../cli/servers.ts";
import { type Files, REPOSITORY, temporaryFolder } from "../support/files.ts";
import { repository } from "../support/git.ts";

export function withManifest(fields: object): Files {
  const manifest = { ...JSON.parse(NODE_SERVER["package.json"]), ...fields };
  return { ...NODE_SERVER, "package.json": `${JSON.stringify(manifest, null, 2)}\n` };
}

/** Stands in for npm: it "locks" and "installs" by copying the manifest, and runs scripts as npm does. */
const NPM = `#!/bin/sh
case "$1" in
  install) [ ! -f package-lock.json ] || cp package.json package-lock.json; cp package.json installed.log ;;
  run) exec sh -c "$(node -p "require('./package.json').scripts['$2']")" ;;
esac
`;

/** A committed project that has our packages, and the environment in which its installs need no registry. */
export function project(files: Files): { root: string; env: NodeJS.ProcessEnv } {
  const root = repository({ ...files, ".gitignore": "node_modules\n*.log\n" });
  symlinkSync(realpathSync(join(REPOSITORY, "node_modules")), join(root, "node_modules"));
  const tools = temporaryFolder({ npm: NPM });
  chmodSync(join(tools, "npm"), 0o755);
  return { root, env: { PATH: [tools, process.env.PATH].join(delimiter), TMPDIR: temporaryFolder() } };
}

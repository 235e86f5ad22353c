import type { Rule } from "./rule.ts";

export const outdatedHelper: Rule = {
  id: "outdated-helper",
  severity: "warning",
  summary: "A helper file with a known fault",
  explanation: [
    "An earlier `apply` wrote this file, and a fault has been found in it since. Its first comment tells its " +
      "edition, and whether it has been edited. A formatter's changes are no edit.",
    "`apply` writes an unedited helper anew. It leaves an edited one alone: move your own code out of it, " +
      "restore the rest from version control, and run `apply` again.",
  ],
  examples: [
    {
      language: "typescript",
      file: "mcp-compat.js",
      before: `\
// What this server needs to serve MCP clients of 2025 and of 2026-07-28 alike.
export function useForModern(server, methods, middleware) {
  for (const method of methods) server.use(method, middleware);
}
`,
      after: `\
// For MCP clients of both eras. mcp-migrate helper 2 0123456789ab
export function useForModern(server, methods, middleware) {
  if (!server.use) throw new Error("This version of the MCP SDK has no Server.use, which mcp-compat needs");
  for (const method of methods) server.use(method, middleware);
}
`,
    },
  ],
};

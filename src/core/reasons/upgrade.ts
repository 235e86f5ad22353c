import type { Reason } from "./reason.ts";

export const UPGRADE_REASONS = {
  "unreadable-file": {
    title: "a file that could not be analysed",
    effort: "setting",
    advice: "Fix the file or save it as UTF-8. If it is generated or vendored, ignore its path in the configuration.",
    example: {
      typescript: '{ "version": 1, "ignore": ["vendor/**"] }',
      python: '{ "version": 1, "ignore": ["vendor/**"] }',
    },
  },
  "failed-check": {
    title: "a rewrite that did not pass its own checks",
    advice: "Nothing was changed. Migrate this place by hand, and please report the shape of the code.",
    example: { typescript: (serving) => serving, python: 'mcp = MCPServer("name")' },
  },
  "removed-api": {
    title: "a part of the SDK that version 2 no longer has",
    advice: "Write this without it, then run `apply` again. A timeout, for example, is now an `SdkError`.",
    example: {
      typescript: "if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout) retry();",
    },
  },
  "untraced-sdk-use": {
    title: "a use of the SDK that is decided at run time",
    advice: "Call the SDK directly, with named imports, plain arguments and a parameter that is typed as the server.",
    example: {
      typescript: [
        "export function addTools(server: McpServer) {",
        '  server.registerTool("add", { description, inputSchema }, add);',
        "}",
      ].join("\n"),
    },
  },
  "sdk-internals": {
    title: "code that reaches into the SDK's server",
    advice: "Wrap a callback before you register it, and keep your own list of tools and schemas.",
    example: { typescript: 'server.registerTool("add", settings, withAudit(add));' },
  },
  "server-in-dependency": {
    title: "a dependency that is handed the server",
    advice:
      "Move the dependency to a release for @modelcontextprotocol/server, or take the call out, run `apply`, " +
      "and put it back once you have checked that it works with version 2.",
    example: { typescript: 'import { McpServer } from "@modelcontextprotocol/server";\n\ninstrument(server);' },
  },
  "forced-dependency": {
    title: "an override or a patch that version 2 of the SDK cannot work with",
    effort: "setting",
    advice:
      "Remove it, or limit an override to the versions that it was meant for, and run `apply` again. " +
      "The SDK can have its own zod 4 beside the project's zod 3.",
    example: { typescript: '{ "pnpm": { "overrides": { "zod@3": "3.25.76" } } }' },
  },
  "conflicting-peer": {
    title: "a tool or a dependency that rules out the new SDK",
    effort: "setting",
    advice: "Move it to a release that does not, or remove the setting. Then run `apply` again.",
    example: { typescript: "// npm install --save-dev typescript@5 ts-jest@29" },
  },
  "sdk-only": {
    title: "the choice to move only the SDK",
    effort: "flag",
    advice: "Once this change is merged, run `apply` again to switch 2026-07-28 on.",
    example: { typescript: "// mcp-migrate apply" },
  },
  "no-sdk-step": {
    title: "a server whose SDK cannot move by itself",
    effort: "flag",
    advice:
      "Its new SDK or framework serves 2026-07-28 as soon as it is installed, or it has none. Migrate it in one step.",
    example: { typescript: "// mcp-migrate apply", python: "# mcp-migrate apply", go: "// mcp-migrate apply" },
  },
  "edited-helper": {
    title: "a helper file that has been edited",
    advice: "Move your own code out of the helper file, restore the rest from version control, and run `apply` again.",
    example: {
      typescript: 'import { connectEitherEra } from "./mcp-compat.js";\nimport { audit } from "./audit.js";',
      python: "from mcp_compat import MCPServer\nfrom audit import audit",
    },
  },
  "worker-agent": {
    title: "a Worker that needs more than a stateless route",
    effort: "redesign",
    advice:
      "Let the agent only register tools, and keep state in storage under a key of the user's. Or build the server " +
      "for each request yourself. Removing an `McpAgent` takes a Durable Object migration, which deletes its data.",
    example: {
      typescript: [
        "async init() {",
        '  this.server.registerTool("note", settings, ({ text }) => save(this.env.NOTES, this.props.userId, text));',
        "}",
      ].join("\n"),
    },
  },
  "framework-sse": {
    title: "a framework's HTTP+SSE route, which cannot move to the new SDK",
    effort: "setting",
    advice: "Move its clients to Streamable HTTP, then turn the route off or delete it, and run `apply` again.",
    example: { typescript: '// was: { "url": "https://example.com/sse" }\n{ "url": "https://example.com/mcp" }' },
  },
  "npm-framework": {
    title: "a framework that has to be upgraded or replaced by hand",
    effort: "redesign",
    advice: "Move to a version of the framework that serves 2026-07-28, or to the official SDK.",
    example: {
      typescript: (serving) =>
        [
          "function buildServer() {",
          '  const server = new McpServer({ name: "tides", version: "1.0.0" });',
          '  server.registerTool("add", { inputSchema }, add);',
          "  return server;",
          "}",
          serving,
        ].join("\n"),
    },
  },
} satisfies Record<string, Reason>;

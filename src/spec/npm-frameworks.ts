/** All that is known of a package which builds or hosts servers. No other file names one. */
export interface Framework {
  readonly name: string;
  /** The modules that build or host a server. Without them, any import of the package counts. */
  readonly serverModules?: RegExp;
  /** Of a package that has a client too, the exports that make a server. */
  readonly serverExports?: RegExp;
  /** A file that makes a package a server on it, though no source need import it, and what that file must say. */
  readonly configuration?: { readonly files: readonly string[]; readonly says?: RegExp };
  /** The first version that serves the revision, if one is known. */
  readonly serves?: string;
  /** The newest version that is known not to. */
  readonly newestChecked?: string;
  /** It builds its servers itself, so the project's own use of the SDK does not tell what it serves. */
  readonly hasOwnSdk?: boolean;
  /** An export that serves 2025 only, in every version. */
  readonly legacyExport?: string;
  /** Before this version, it serves the revision only if the source names it. */
  readonly optInBefore?: string;
  /** Its routes are given a Fetch `Request`. */
  readonly takesFetch?: boolean;
  /** `factory(setUp, options, settings)` makes a route. `apply` moves it to the package `successor`, at `floor`. */
  readonly route?: { readonly factory: string; readonly successor: string; readonly floor: string };
  /** A class that does what the SDK's Fetch transport does, but is given Hono's context. `apply` replaces it. */
  readonly transport?: string;
  /** The base class of a session's Durable Object, and the functions that make a route of a server. `apply` replaces them. */
  readonly worker?: { readonly agent: string; readonly handlers: RegExp };
  /** From each of these releases on, it installs only beside one exact version of the server package. */
  readonly exactPeers?: readonly { readonly from: string; readonly server: string }[];
  /** What the maintainer has to do. */
  readonly steps: string;
}

const USE_THE_SDK = "Wait for a release that does, or move the tools to `McpServer` from @modelcontextprotocol/server.";
const MCP_HANDLER = { factory: "createMcpHandler", successor: "mcp-handler", floor: "2.4.0" };

export const FRAMEWORKS: readonly Framework[] = [
  { name: "fastmcp", newestChecked: "4.20.16", steps: USE_THE_SDK },
  { name: "mcp-framework", newestChecked: "0.2.22", steps: USE_THE_SDK },
  {
    name: "@hono/mcp",
    newestChecked: "0.3.5",
    takesFetch: true,
    transport: "StreamableHTTPTransport",
    steps: "Only its `StreamableHTTPTransport` can be replaced for you. Replace its other exports first.",
  },
  {
    name: "mcp-handler",
    serves: "2.0.0",
    takesFetch: true,
    route: MCP_HANDLER,
    steps: "It needs @modelcontextprotocol/server and `registerTool`, takes one options object, and has no SSE route.",
  },
  {
    name: "@vercel/mcp-adapter",
    newestChecked: "1.0.0",
    takesFetch: true,
    route: MCP_HANDLER,
    steps: "It was renamed: move to mcp-handler 2.0.0 or later.",
  },
  {
    name: "agents",
    serverModules: /^agents\/mcp(\/server)?$/,
    serverExports: /^(McpAgent|(experimental_)?create(Legacy)?McpHandler|WorkerTransport)\b/,
    serves: "0.20.1",
    legacyExport: "McpAgent",
    worker: { agent: "McpAgent", handlers: /^(experimental_)?create(Legacy)?McpHandler$/ },
    takesFetch: true,
    exactPeers: [
      { from: "0.20.0", server: "2.0.0-beta.5" },
      { from: "0.20.1", server: "2.0.0" },
      { from: "0.29.0", server: "2.3.1" },
      { from: "0.32.0", server: "2.4.0" },
    ],
    steps:
      "Pass a factory of @modelcontextprotocol/server servers to its `createMcpHandler`. " +
      "Removing an `McpAgent` takes a Durable Object migration, which deletes its data.",
  },
  {
    name: "@rekog/mcp-nest",
    serves: "2.0.0",
    steps: "It needs zod 4 and the version 2 SDK packages, and sets the server up as a Nest microservice.",
  },
  {
    name: "xmcp",
    configuration: { files: ["xmcp.config.ts", "xmcp.config.json"] },
    serves: "1.1.3",
    hasOwnSdk: true,
    steps: "Raise it, and test the server with `verify`.",
  },
  {
    name: "@mastra/mcp",
    serverExports: /^MCPServer\b/,
    serves: "1.17.1",
    optInBefore: "2.0.0",
    hasOwnSdk: true,
    steps:
      'From 1.17.1, give the server `protocolVersion: "2026-07-28"`. ' +
      'Version 2 turns 2025 clients away, unless HTTP is given `legacy: "stateless"`.',
  },
  {
    name: "@smithery/cli",
    configuration: { files: ["smithery.yaml"], says: /^runtime:\s*["']?typescript/m },
    steps: "Smithery starts the exported factory itself. Test the hosted URL with `verify`, or serve the factory too.",
  },
];

interface Export {
  readonly module: string;
  readonly path: string;
}

export function frameworkNamed(name: string): Framework | undefined {
  return FRAMEWORKS.find((framework) => framework.name === name);
}

/** Whether an export builds a server, and passes it to the callback that is its first argument. */
export function isRouteFactory({ module, path }: Export): boolean {
  return frameworkNamed(module)?.route?.factory === path;
}

export function isFrameworkTransport({ module, path }: Export): boolean {
  return frameworkNamed(module)?.transport === path;
}

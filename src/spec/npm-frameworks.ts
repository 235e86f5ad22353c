/** All that is known of a package which builds or hosts servers. No other file names one. */
export interface Framework {
  readonly name: string;
  /** The modules that build or host a server. Without them, any import of the package counts. */
  readonly serverModules?: RegExp;
  /** The first version that serves the revision, if one is known. */
  readonly serves?: string;
  /** The newest version that is known not to. */
  readonly newestChecked?: string;
  /** Its routes are given a Fetch `Request`. */
  readonly takesFetch?: boolean;
  /** Set where the upgrade can be mechanical: `factory(setUp, options, settings)` makes a route, and `floor` is tested. */
  readonly route?: { readonly factory: string; readonly floor: string };
  /** From each of these releases on, it installs only beside one exact version of the server package. */
  readonly exactPeers?: readonly { readonly from: string; readonly server: string }[];
  /** What the maintainer has to do. */
  readonly steps: string;
}

const USE_THE_SDK = "Wait for a release that does, or move the tools to `McpServer` from @modelcontextprotocol/server.";

export const FRAMEWORKS: readonly Framework[] = [
  { name: "fastmcp", newestChecked: "4.20.16", steps: USE_THE_SDK },
  { name: "mcp-framework", newestChecked: "0.2.22", steps: USE_THE_SDK },
  {
    name: "@hono/mcp",
    takesFetch: true,
    newestChecked: "0.3.5",
    steps: "Replace its transport with `createMcpHandler(factory).fetch(c.req.raw)` from @modelcontextprotocol/server.",
  },
  {
    name: "mcp-handler",
    takesFetch: true,
    serves: "2.0.0",
    route: { factory: "createMcpHandler", floor: "2.4.0" },
    steps: "It needs @modelcontextprotocol/server and `registerTool`, takes one options object, and has no SSE route.",
  },
  {
    name: "@vercel/mcp-adapter",
    takesFetch: true,
    newestChecked: "1.0.0",
    steps: "It was renamed: move to mcp-handler 2.0.0 or later.",
  },
  {
    name: "agents",
    takesFetch: true,
    serverModules: /^agents\/mcp(\/server)?$/,
    serves: "0.20.1",
    exactPeers: [
      { from: "0.20.0", server: "2.0.0-beta.5" },
      { from: "0.20.1", server: "2.0.0" },
      { from: "0.29.0", server: "2.3.1" },
      { from: "0.32.0", server: "2.4.0" },
    ],
    steps:
      "Pass a factory of @modelcontextprotocol/server servers to its `createMcpHandler`; `McpAgent` serves 2025 only.",
  },
  {
    name: "@rekog/mcp-nest",
    serves: "2.0.0",
    steps: "It needs zod 4 and the version 2 SDK packages, and sets the server up as a Nest microservice.",
  },
];

export function frameworkNamed(name: string): Framework | undefined {
  return FRAMEWORKS.find((framework) => framework.name === name);
}

/** Whether an export builds a server, and passes it to the callback that is its first argument. */
export function isRouteFactory({ module, path }: { readonly module: string; readonly path: string }): boolean {
  return frameworkNamed(module)?.route?.factory === path;
}

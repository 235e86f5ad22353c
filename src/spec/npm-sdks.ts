export const SDK_V1 = "@modelcontextprotocol/sdk";
export const SERVER_PACKAGE = "@modelcontextprotocol/server";

/** The first version of the server package that serves the revision. */
export const FIRST_SERVING_VERSION = "2.0.0";

/** The oldest Node that version 2 runs on. */
export const NODE_FLOOR = "20.0.0";

/** The oldest version of each package that the rewritten code is known to work with. */
export const FLOORS: ReadonlyMap<string, string> = new Map([
  [SERVER_PACKAGE, "2.6.0"],
  ["@modelcontextprotocol/core", "2.6.0"],
  ["@modelcontextprotocol/client", "2.6.0"],
  ["@modelcontextprotocol/node", "2.1.2"],
  ["@modelcontextprotocol/express", "2.0.2"],
  ["@modelcontextprotocol/server-legacy", "2.5.0"],
]);

/** Rewritten code runs on this release of the server package too, unless its helper needs `Server.use`. */
export const OLDEST_WITHOUT_MIDDLEWARE = "2.4.0";

/** The first compilers that parse the declarations of version 2 and its zod, and that check them without an error. */
export const TYPESCRIPT = { parses: "5.0.0", checks: "5.4.0", floor: "5.4.5" } as const;

/** The SDK's Node adapter takes any release of this package, and the newest need a later Node than the SDK. */
export const NODE_BRIDGE = {
  name: "@hono/node-server",
  usedBy: "@modelcontextprotocol/node",
  floor: "1.19.9",
  newestNeeds: "22.12.0",
} as const;

/** The first zod that describes its schemas to the SDK by itself. */
export const ZOD_4_FLOOR = "4.2.0";
/** A zod 3 that has the `zod/v3` and `zod/v4` entry points, which the adapter and its converter import. */
export const ZOD_3_FLOOR = "3.25.76";
/** Version 1 accepts zod 4 from here on, and so installs it for a project that names none. */
export const FIRST_V1_WITH_ZOD_4 = "1.23.0";

/** What version 1 installs, which a project may import without declaring it. */
export const INSTALLED_BY_V1: ReadonlyMap<string, string> = new Map([
  ["@hono/node-server", "^1.19.9"],
  ["ajv", "^8.17.1"],
  ["ajv-formats", "^3.0.1"],
  ["content-type", "^1.0.5"],
  ["cors", "^2.8.5"],
  ["cross-spawn", "^7.0.5"],
  ["eventsource", "^3.0.2"],
  ["eventsource-parser", "^3.0.0"],
  ["express", "^5.2.1"],
  ["express-rate-limit", "^8.2.1"],
  ["hono", "^4.11.4"],
  ["jose", "^6.1.3"],
  ["pkce-challenge", "^5.0.0"],
  ["raw-body", "^3.0.0"],
  ["zod-to-json-schema", "^3.25.1"],
]);

/** Modules of version 2 that load express, and leave it to the project to install. */
export const NEEDS_EXPRESS: ReadonlySet<string> = new Set([
  "@modelcontextprotocol/express",
  "@modelcontextprotocol/server-legacy",
  "@modelcontextprotocol/server-legacy/auth",
]);

/** Helpers for MCP Apps, which take the project's server. Their version 2 goes with the SDK's, and needs zod 4. */
export const APPS_EXTENSION = { name: "@modelcontextprotocol/ext-apps", floor: "2.2.0" } as const;

/** Functions that instrument a server and hand it back, each with the oldest release that is known to take version 2's. */
const INSTRUMENTERS = [{ module: /^@sentry\//, path: "wrapMcpServerWithSentry", takesV2: "10.54.0" }];

export function instrumenterOf(value: { module: string; path: string }): { takesV2: string } | undefined {
  return INSTRUMENTERS.find(({ module, path }) => path === value.path && module.test(value.module));
}

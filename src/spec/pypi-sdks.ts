export type SdkName = "mcp" | "fastmcp";

export interface PypiSdk {
  /** The first version that serves the revision. */
  readonly serves: string;
  /** The oldest version that the helper code is tested on. */
  readonly floor: string;
  readonly ceiling: string;
  /** The minor version after the newest that is tested. Helper code that uses a private member is held below it. */
  readonly untested: string;
  /** The lowest version that it accepts of packages which projects often pin too. */
  readonly needs: Readonly<Record<string, string>>;
  /** Import names that came with the old version and no longer do, with their distributions. */
  readonly noLongerBrings: Readonly<Record<string, string>>;
}

export const MINIMUM_PYTHON = "3.10";

const MCP_NEEDS = {
  anyio: "4.9",
  jsonschema: "4.20",
  "opentelemetry-api": "1.28",
  "opentelemetry-sdk": "1.28",
  pydantic: "2.12",
  "pydantic-core": "2.41",
  pyjwt: "2.10.1",
  "python-multipart": "0.0.9",
  "sse-starlette": "3",
  starlette: "0.27",
  "typing-extensions": "4.14.1",
  "typing-inspection": "0.4.2",
  uvicorn: "0.31.1",
};

const HTTPX = { httpx: "httpx", httpx_sse: "httpx-sse", httpcore: "httpcore" };

export const PYPI_SDKS: Readonly<Record<SdkName, PypiSdk>> = {
  mcp: {
    serves: "2",
    floor: "2.3",
    ceiling: "3",
    untested: "2.5",
    needs: MCP_NEEDS,
    noLongerBrings: { ...HTTPX, certifi: "certifi", pydantic_settings: "pydantic-settings", dotenv: "python-dotenv" },
  },
  fastmcp: {
    serves: "4",
    floor: "4.1.8",
    ceiling: "5",
    untested: "4.3",
    needs: {
      ...MCP_NEEDS,
      certifi: "2026.10.19",
      cyclopts: "4",
      fastapi: "0.133",
      packaging: "24",
      "py-key-value-aio": "0.4.6",
      "python-dotenv": "1.1",
      "python-multipart": "0.0.26",
      pyyaml: "6",
      rich: "13.9.4",
      starlette: "1.0.1",
      uvicorn: "0.35",
      websockets: "15.0.1",
    },
    noLongerBrings: {
      ...HTTPX,
      authlib: "authlib",
      cloudpickle: "cloudpickle",
      diskcache: "diskcache",
      keyring: "keyring",
      more_itertools: "more-itertools",
      pathvalidate: "pathvalidate",
      prometheus_client: "prometheus-client",
      pythonjsonlogger: "python-json-logger",
      redis: "redis",
      requests: "requests",
      typer: "typer",
    },
  },
};

/** What fastmcp needs from 4.2 on, beyond what its floor does. */
export const FASTMCP_4_2_NEEDS: Readonly<Record<string, string>> = {
  "opentelemetry-api": "1.45.2",
  "opentelemetry-sdk": "1.45.2",
};

/** When behaviour that the port has to keep came in. */
export const SINCE = {
  /** Before these, a resource with no name was named by its URI, not by its function. */
  namesResources: { mcp: "1.9", fastmcp: "2.7" },
  mcpUsesSchemas: "1.10",
  mcpIgnoresEnvironment: "1.12.3",
  mcpChecksHost: "1.23",
  mcpLimitsBodies: "1.29",
  mcpLimitsSessions: "1.30",
  /** When `get_http_headers()` began to leave each out. */
  fastmcpHidesHeader: { authorization: "3.0.2", "content-type": "3", cookie: "3.4.16" },
  fastmcpRejectsUnknownOptions: "2.8",
  fastmcpUsesSchemas: "2.10",
  fastmcpUsesThreads: "3",
  fastmcpParsesDocstrings: "3.2.4",
  fastmcpChecksHost: "3.4.15",
  /** The check is not in 4.1, the last that runs on Python 3.10. */
  fastmcp4ChecksHost: "4.2.10",
  fastmcpNotifies: "4.2",
} as const;

/** Packages that depend on the SDK without saying so in their name. */
const SDK_DEPENDENTS = new Set([
  "claude-agent-sdk",
  "claude-code-sdk",
  "fast-agent",
  "google-adk",
  "mcpo",
  "openai-agents",
  "strands-agents",
]);

/** Whether a package is one of the SDKs, or one that an upgrade may have to raise or declare. */
export function concernsUpgrade(name: string): boolean {
  return (
    isSdk(name) ||
    Object.values(PYPI_SDKS).some(
      ({ needs, noLongerBrings }) => name in needs || Object.values(noLongerBrings).includes(name),
    )
  );
}

export function isSdk(name: string): name is SdkName {
  return name === "mcp" || name === "fastmcp";
}

/** Whether a dependency has a requirement of its own on the SDK, which we cannot see. */
export function dependsOnSdk(name: string): boolean {
  return SDK_DEPENDENTS.has(name) || (!isSdk(name) && name !== "mcp-types" && /(^|-)(fast)?mcp(-|$)/.test(name));
}

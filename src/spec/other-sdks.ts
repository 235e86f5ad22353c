export type Registry = "crates" | "maven" | "nuget" | "rubygems" | "packagist";

/** An SDK in a language whose source is not analysed. */
export interface OtherSdk {
  readonly language: string;
  readonly registry: Registry;
  /** Matches the name of each of its packages. */
  readonly name: RegExp;
  /** The first version that serves the revision. Undefined where none is known to. */
  readonly since?: string;
  /** What else it takes, as a sentence. */
  readonly caveat?: string;
  readonly sources: RegExp;
  /** Words of the SDK's two halves. Source with the client's and none of the server's is only a client. */
  readonly client: RegExp;
  readonly server: RegExp;
}

const JVM_SOURCES = /\.(java|kt|scala|groovy)$/;

export const OTHER_SDKS: readonly OtherSdk[] = [
  {
    language: "Rust",
    registry: "crates",
    name: /^rmcp$/,
    since: "3.0.0",
    caveat: "Its macros give cache hints from 3.1.1.",
    sources: /\.rs$/,
    client: /\b(RoleClient|ClientHandler|TokioChildProcess|StreamableHttpClientTransport)\b/,
    server: /\b(RoleServer|ServerHandler|tool_router)\b/,
  },
  {
    language: "Java",
    registry: "maven",
    name: /^io\.modelcontextprotocol\.sdk:|^org\.springframework\.ai:spring-ai-(starter-)?mcp-server/,
    sources: JVM_SOURCES,
    client: /io\.modelcontextprotocol\.client\b/,
    server: /io\.modelcontextprotocol\.server\b|@(Mcp)?Tool\b/,
  },
  {
    language: "Kotlin",
    registry: "maven",
    name: /^io\.modelcontextprotocol:kotlin-sdk(?!-client)/,
    sources: JVM_SOURCES,
    client: /kotlin\.sdk\.client\b/,
    server: /kotlin\.sdk\.server\b/,
  },
  {
    language: "C#",
    registry: "nuget",
    name: /^ModelContextProtocol(\.(AspNetCore|Core))?$/i,
    since: "2.0.0",
    sources: /\.[cf]s$/,
    client: /ModelContextProtocol\.Client\b/,
    server: /McpServer|ModelContextProtocol\.Server\b/,
  },
  {
    language: "Ruby",
    registry: "rubygems",
    name: /^mcp$/,
    since: "1.2.0",
    sources: /\.(rb|ru)$/,
    client: /\bMCP::Client\b/,
    server: /\bMCP::(Server|Tool)\b/,
  },
  {
    language: "PHP",
    registry: "packagist",
    name: /^mcp\/sdk$/,
    since: "0.8.0",
    sources: /\.php$/,
    client: /\bMcp\\Client\b/,
    server: /\bMcp\\(Server|Capability)\b/,
  },
];

export type Registry = "crates" | "maven" | "nuget" | "rubygems" | "packagist" | "swift";

/** An SDK in a language whose source is not analysed. */
export interface OtherSdk {
  readonly language: string;
  readonly registry: Registry;
  /** Matches the name of each of its packages. */
  readonly name: RegExp;
  /** The first version that serves the revision. Undefined where none is known to. */
  readonly since?: string;
  /** The first that does so without a known fault. */
  readonly soundFrom?: string;
  /** The newest that is known not to, where none is known to. */
  readonly notUpTo?: string;
  /** Where only a new API serves it: what source that uses this API has. */
  readonly modernApi?: RegExp;
  /** What else it takes, as a sentence. */
  readonly caveat?: string;
  readonly sources: RegExp;
  /** Words of the SDK's two halves. Source with the client's and none of the server's is only a client. */
  readonly client: RegExp;
  readonly server: RegExp;
}

const JVM_SOURCES = /\.(java|kt|scala|groovy)$/;

const JAVA_SOURCES = {
  sources: JVM_SOURCES,
  client: /io\.modelcontextprotocol\.client\b/,
  server: /io\.modelcontextprotocol\.(modern\.)?server\b|@(Mcp)?Tool\b/,
};

export const OTHER_SDKS: readonly OtherSdk[] = [
  {
    language: "Rust",
    registry: "crates",
    name: /^rmcp$/,
    since: "3.0.0",
    soundFrom: "3.15.0",
    sources: /\.rs$/,
    client: /\b(RoleClient|ClientHandler|TokioChildProcess|StreamableHttpClientTransport)\b/,
    server: /\b(RoleServer|ServerHandler|tool_router)\b/,
  },
  {
    language: "Java",
    registry: "maven",
    name: /^io\.modelcontextprotocol\.sdk:/,
    since: "2.2.0",
    modernApi: /io\.modelcontextprotocol\.modern\.server\b/,
    caveat: "Only `io.modelcontextprotocol.modern.server` serves it, and that turns 2025 clients away.",
    ...JAVA_SOURCES,
  },
  {
    language: "Java",
    registry: "maven",
    name: /^org\.springframework\.ai:spring-ai-(starter-)?mcp-server/,
    ...JAVA_SOURCES,
  },
  {
    language: "Kotlin",
    registry: "maven",
    name: /^io\.modelcontextprotocol:kotlin-sdk(?!-client)/,
    notUpTo: "0.14.0",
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
  {
    language: "Swift",
    registry: "swift",
    name: /^modelcontextprotocol\/swift-sdk$/,
    sources: /(?<!Package)\.swift$/,
    client: /\bClient\(\s*name:/,
    server: /\bServer\(\s*name:|withMethodHandler/,
  },
];

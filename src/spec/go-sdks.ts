// A name is an import path and the way from it, with "()" for a call: "net/http.Request.Header.Get()". The SDKs' paths
// are cut to their ids, and a value has the name of its type where that is known.

export type GoSdkId = "mcp-go" | "go-sdk";

export interface GoSdk {
  readonly id: GoSdkId;
  readonly module: string;
  /** The first version that serves the whole revision. */
  readonly since: string;
  /** What `apply` requires, and the `go` line which that needs. */
  readonly target: string;
  readonly go: string;
  /** The API of earlier versions is too different to port. */
  readonly oldest: string;
  /** Names that only a server uses. */
  readonly server: RegExp;
}

export const GO_SDKS: readonly GoSdk[] = [
  {
    id: "mcp-go",
    module: "github.com/mark3labs/mcp-go",
    since: "1.2.0",
    target: "1.10.0",
    go: "1.25.5",
    oldest: "0.8.0",
    server: /^mcp-go\/server\./,
  },
  {
    id: "go-sdk",
    module: "github.com/modelcontextprotocol/go-sdk",
    since: "1.7.0",
    target: "1.9.1",
    go: "1.25.0",
    oldest: "0.6.0",
    server: /^go-sdk\/mcp\.(NewServer|Server|AddTool)$/,
  },
];

export const SDK_NAME = /^(mcp-go|go-sdk)\//;

export const SERVER_TYPE = /^(mcp-go\/server\.MCPServer|go-sdk\/mcp\.Server)$/;
export const SESSION_TYPE = /^(mcp-go\/server\.ClientSession|go-sdk\/mcp\.ServerSession)$/;

/** The types of some calls and fields, and of the interfaces that stand for them. */
export const GO_TYPES: readonly (readonly [string, RegExp])[] = [
  ["mcp-go/server.MCPServer", /^mcp-go\/server\.(NewMCPServer|ServerFromContext)\(\)$/],
  ["mcp-go/server.ClientSession", /^mcp-go\/server\.(ClientSessionFromContext\(\)|SessionWith\w+)$/],
  ["mcp-go/server.SSEServer", /^mcp-go\/server\.NewSSEServer\(\)$/],
  ["mcp-go/server.Hooks", /^mcp-go\/server\.MCPServer\.GetHooks\(\)$/],
  ["mcp-go/mcp.CallToolResult", /^mcp-go\/.*\.(NewToolResult\w+|ToolHandlerFunc|CallTool)\(\)$/],
  ["go-sdk/mcp.Server", /^go-sdk\/mcp\.NewServer\(\)$/],
  [
    "go-sdk/mcp.ServerSession",
    /^go-sdk\/mcp\.(Session|Server\.(Connect\(\)|Sessions\(\)\[\])|(?!Elicit|CreateMessage|\w+ChangedRequest|LoggingMessage|\w+Client)\w*Request\.(Session|GetSession\(\)))$/,
  ],
  ["net/http.ServeMux", /^net\/http\.(NewServeMux\(\)|DefaultServeMux)$/],
  ["net/http.Request", /^net\/http\.Request\.(WithContext|Clone)\(\)$/],
];

/** Structs that have gained a slice or a map, so that `==` and keys of maps no longer take them. */
export const INCOMPARABLE_GO_TYPES =
  /^(mcp-go|go-sdk)\/mcp\.(Resource|ResourceTemplate|Implementation|(Text|Blob)ResourceContents)$/;

/** An API that versions from `from` up to, but not including, `until` have in another form than the target. */
export interface ApiChange {
  readonly name: RegExp;
  readonly from?: string;
  readonly until: string;
}

/** These have no sure port. They come from a comparison of the exported names of each version with the target's. */
export const UNPORTED_GO_APIS: readonly ApiChange[] = [
  { name: /^mcp-go\/mcp\.(ResourceContents|\w+ResourceContents\.ResourceContents)$/, until: "0.11.0" },
  {
    name: /^mcp-go\/mcp\.(CallToolResult\.Content|ReadResourceResult\.Contents|PromptMessage\.Content)$/,
    until: "0.11.0",
  },
  { name: /^mcp-go\/server\.(MCPServer\.)?(AddResource\w*|Resource\w*HandlerFunc)$/, until: "0.11.0" },
  {
    name: /^mcp-go\/server\.(ServerNotification|NotificationContext|MCPServer\.SendNotificationToClient)$/,
    until: "0.14.0",
  },
  { name: /^mcp-go\/mcp\..*\.URITemplate$/, until: "0.14.0" },
  { name: /^mcp-go\/server\.(Hooks|MCPServer\.RegisterSession)$/, until: "0.18.0" },
  {
    name: /^mcp-go\/client\.(\w+MCPClient(\(\))?\.(Stderr|GetEndpoint)|(SSE|Stdio)MCPClient|RPCResponse|ClientOption|WithSSEReadTimeout)$/,
    until: "0.21.0",
  },
  {
    name: /^mcp-go\/(mcp\.NewProgressNotification|client\.GetStderr|server\.(UnparseableMessageError|MCPServer\.UnregisterSession))$/,
    until: "0.23.0",
  },
  { name: /^mcp-go\/server\.SSEServer\.(Complete\w+Endpoint|GetMessageEndpointForClient)$/, until: "0.25.0" },
  { name: /^mcp-go\/(mcp\.RequestId|(mcp|client\/transport)\.JSONRPC\w+\.ID)$/, until: "0.28.0" },
  {
    name: /^mcp-go\/server\.(\w*HTTPServerOption|HTTPTransportOption|WithHTTPContextFunc)$/,
    from: "0.27.0",
    until: "0.30.0",
  },
  { name: /^mcp-go\/mcptest\..*(\.Start|ServerResourceTemplate)$/, until: "0.35.0" },
  { name: /^mcp-go\/client(\/transport)?\.(\w*TokenStore(\(\))?(\.(Get|Save)Token)?)$/, until: "0.40.0" },
  { name: /^mcp-go\/mcp\.\w+ResourceContents\.Meta$/, from: "0.37.0", until: "0.42.0" },
  { name: /^mcp-go\/server\.NewInProcessSessionWithHandlers$/, until: "0.43.0" },
  { name: /^mcp-go\/server\.MCPServer\.List(Prompts|Resources)$/, until: "0.53.0" },
  { name: /^mcp-go\/(util\.\w+|client\/transport\.With\w*Logger)$/, until: "0.55.0" },
  { name: /^go-sdk\/mcp\.Code(InvalidParams|ResourceNotFound|UnsupportedMethod)$/, until: "0.8.0" },
  { name: /^go-sdk\/oauthex\.(GetAuthServerMeta|ResourceMetadataURL)$/, until: "1.4.0" },
  { name: /^go-sdk\/oauthex\.GetProtectedResourceMetadataFrom(Header|ID)$/, until: "1.5.0" },
  {
    name: /^go-sdk\/auth\.(\w*HTTPTransport\w*|OAuthHandler\w*|ClientSecretAuthConfig|PreregisteredClientConfig)$/,
    until: "1.5.0",
  },
];

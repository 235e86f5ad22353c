import { expect } from "vitest";
import { type Files, migrate } from "../support/index.ts";

export const MCP_GO = "github.com/mark3labs/mcp-go";
export const GO_SDK = "github.com/modelcontextprotocol/go-sdk";
export const goMod = (requirement, name = "tides") => `module ${name}\n\ngo 1.24.0\n\nrequire ${requirement}\n`;
const STANDARD = [
  "bytes",
  "context",
  "database/sql",
  "errors",
  "fmt",
  "log",
  "log/slog",
  "net/http",
  "os",
  "strings",
  "sync",
  "sync/atomic",
  "time",
];
export const source = (imports, code) =>
  `package main\n\nimport (\n${[...STANDARD, ...imports].map((path) => `\t"${path}"\n`).join("")})\n\n${code}\n`;

const HTTP = 'server.NewStreamableHTTPServer(s).Start(":80")';
export const STDIO = "server.ServeStdio(s)";

export function mcpGo({ setup = "", tool = "", top = "", serve = HTTP, version = "0.43.2" }): Files {
  const code = `${top}
func tool(ctx context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	${tool}
	return nil, nil
}

func main() {
	hooks := &server.Hooks{}
	s := server.NewMCPServer("tides", "1", server.WithHooks(hooks))
	s.AddTool(mcp.NewTool("tool"), tool)
	${setup}
	${serve}
}`;
  return {
    "go.mod": goMod(`${MCP_GO} v${version}`),
    "main.go": source([`${MCP_GO}/mcp`, `${MCP_GO}/server`, "example.org/kit"], code),
  };
}

export function goSdk({
  setup = "",
  tool = "",
  top = "",
  options = "nil",
  factory = "return s",
  serve = "",
  version = "1.1.0",
}): Files {
  const code = `${top}
func tool(ctx context.Context, req *mcp.CallToolRequest, in any) (*mcp.CallToolResult, any, error) {
	${tool}
	return nil, nil, nil
}

func main() {
	s := mcp.NewServer(nil, ${options})
	mcp.AddTool(s, nil, tool)
	${setup}
	get := func(r *http.Request) *mcp.Server {
		${factory}
	}
	${serve || 'http.Handle("/mcp", mcp.NewStreamableHTTPHandler(get, nil))'}
}`;
  return { "go.mod": goMod(`${GO_SDK} v${version}`), "main.go": source([`${GO_SDK}/mcp`, "example.org/kit"], code) };
}

/** The reasons that block a project, or "migrates". A blocked one must stay as it is. */
export async function outcome(files: Files, options = {}): Promise<string> {
  const { scan, changed } = await migrate(files, options);
  const reasons = new Set(scan.findings.flatMap(({ refusal }) => refusal?.reason ?? []));
  expect("go.mod" in changed).toBe(reasons.size === 0);
  return [...reasons].toSorted().join() || "migrates";
}

export const ID = "server.ClientSessionFromContext(ctx).SessionID()";
export const ON_INITIALIZE = (body) =>
  `hooks.AddAfterInitialize(func(ctx context.Context, _ any, r *mcp.InitializeRequest, out *mcp.InitializeResult) { ${body} })`;
export const ASK = "answer, err := server.ServerFromContext(ctx).RequestElicitation(ctx, mcp.ElicitationRequest{})";
export const SSE = (guard) => ({
  top: `func guard(next http.Handler) http.Handler { return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { ${guard}; next.ServeHTTP(w, r) }) }`,
  serve: 'http.ListenAndServe(":80", guard(server.NewSSEServer(s)))',
});

export const MIDDLEWARE = (body) => `s.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		${body}
		return next(ctx, method, req)
	}
})`;
export const FRESH = (before, body) => `${before}
s := mcp.NewServer(nil, nil)
s.AddTool(nil, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { ${body}; return nil, nil })
return s`;
export const CART =
  'type cart struct{ items []string }\nfunc (c *cart) add() { c.items = append(c.items, "") }\nvar shared = &cart{}';
export const RUN = "s.Run(nil, &mcp.StdioTransport{})";

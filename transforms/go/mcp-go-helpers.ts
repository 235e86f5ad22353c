import type { Helper } from "../../src/go/writer/writer.ts";
import { REVISION } from "../../src/spec/revision.ts";
import { MCP_GO } from "./step.ts";

const SERVER = `${MCP_GO}/server`;

/** `options` are those that keep the old limits. */
export function newStreamable(options: readonly string[]): Helper {
  const lines = ["server.WithHTTPContextFunc(contextFunc)", ...options].map((option) => `\t\t${option},\n`);
  return {
    name: "newStreamableEndpoint",
    imports: ["context", "net/http", SERVER],
    code: `
// newStreamableEndpoint serves Streamable HTTP with the context and the limits of the HTTP+SSE server.
func newStreamableEndpoint(s *server.MCPServer, contextFunc func(context.Context, *http.Request) context.Context) http.Handler {
	return server.NewStreamableHTTPServer(s,
${lines.join("")}	)
}`,
  };
}

export const WITH_ENDPOINT: Helper = {
  name: "withStreamableEndpoint",
  imports: ["net/http"],
  code: `
// withStreamableEndpoint adds /mcp to the routes of an HTTP+SSE server.
func withStreamableEndpoint(sse, streamable http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", sse)
	mux.Handle("/mcp", streamable)
	return mux
}`,
};

export const SSE_AND_HTTP: Helper = {
  name: "newSSEAndStreamableServer",
  imports: ["net/http", SERVER],
  needs: [WITH_ENDPOINT],
  code: `
// newSSEAndStreamableServer is server.NewSSEServer, whose Start serves /mcp too.
func newSSEAndStreamableServer(s *server.MCPServer, streamable http.Handler, options ...server.SSEOption) *server.SSEServer {
	listener := &http.Server{}
	sse := server.NewSSEServer(s, append(options, server.WithHTTPServer(listener))...)
	listener.Handler = withStreamableEndpoint(sse, streamable)
	return sse
}`,
};

export const ELICIT: Helper = {
  name: "elicitInEitherEra",
  imports: ["context", `${MCP_GO}/mcp`, SERVER],
  code: `
// elicitInEitherEra asks the user. A ${REVISION} client is asked through the tool's result, and then calls again.
func elicitInEitherEra(ctx context.Context, question mcp.ElicitationRequest, s *server.MCPServer, call mcp.CallToolRequest) (*mcp.ElicitationResult, *mcp.CallToolResult, error) {
	if !server.IsModernRequest(ctx) {
		answer, err := s.RequestElicitation(ctx, question)
		return answer, nil, err
	}
	if can := server.RequestProtocolInfoFromContext(ctx).ClientCapabilities; can == nil || can.Elicitation == nil {
		return nil, nil, server.ErrElicitationNotSupported
	}
	if answer := server.ElicitationResponse(call.Params.InputResponses, "answer"); answer != nil {
		return answer, nil, nil
	}
	return nil, server.NewInputRequestBuilder("").Elicit("answer", question.Params).ToolResult(), nil
}`,
};

export const SLOG: Helper = {
  name: "slogTo",
  imports: ["log/slog", "strings"],
  code: `
type printfLogger interface {
	Infof(format string, v ...any)
	Errorf(format string, v ...any)
}

type printfWriter struct{ printfLogger }

func (w printfWriter) Write(record []byte) (int, error) {
	_, line, _ := strings.Cut(strings.TrimSpace(string(record)), " ") // The logger adds its own time.
	if strings.HasPrefix(line, "level=ERROR") {
		w.Errorf("%s", line)
	} else {
		w.Infof("%s", line)
	}
	return len(record), nil
}

// slogTo passes the records of the SDK, which now logs through slog, to a logger of the older kind.
func slogTo(logger printfLogger) *slog.Logger {
	return slog.New(slog.NewTextHandler(printfWriter{logger}, nil))
}`,
};

export const POINTER: Helper = {
  name: "float64Pointer",
  imports: [],
  code: "func float64Pointer(value float64) *float64 { return &value }",
};

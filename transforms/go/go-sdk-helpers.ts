import type { MigrationOptions } from "../../src/core/plan.ts";
import type { Helper } from "../../src/go/writer/writer.ts";
import { REVISION } from "../../src/spec/revision.ts";
import { GO_SDK } from "./step.ts";

const MCP = `${GO_SDK}/mcp`;

const LATE_HANDSHAKE = `
	// On stdio, a client that has begun with server/discover cannot go back to the handshake.
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if handshake, ok := req.(*mcp.ServerRequest[*mcp.InitializeParams]); ok {
				if p := handshake.Session.InitializeParams(); p != nil && p.ProtocolVersion >= "${REVISION}" {
					return nil, &jsonrpc.Error{Code: mcp.CodeUnsupportedProtocolVersion, Message: "unsupported protocol version"}
				}
			}
			return next(ctx, method, req)
		}
	})`;

export function newServer({ legacy, cacheScope, cacheTtlMs }: MigrationOptions, servesStdio: boolean): Helper {
  const guardsHandshake = servesStdio && legacy !== "drop";
  const ttl = `
			if _, isRead := req.(*mcp.ReadResourceRequest); !isRead {
				c.TTLMs = ${cacheTtlMs}
			}`;
  const versions = `\n\toptions.SupportedProtocolVersions = []string{"${REVISION}"}`;
  return {
    name: "newDualEraServer",
    imports: ["context", MCP, ...(guardsHandshake ? [`${GO_SDK}/jsonrpc`] : [])],
    code: `
// newDualEraServer is mcp.NewServer with the settings for protocol ${REVISION}.
func newDualEraServer(info *mcp.Implementation, given *mcp.ServerOptions) *mcp.Server {
	var options mcp.ServerOptions
	if given != nil {
		options = *given
	}
	if options.SetCacheable == nil {
		// The SDK's default lets a shared cache give one caller's results to another.
		options.SetCacheable = func(_ context.Context, ${cacheTtlMs ? "req" : "_"} mcp.Request, c *mcp.Cacheable) {
			c.CacheScope = "${cacheScope}"${cacheTtlMs ? ttl : ""}
		}
	}${legacy === "drop" ? versions : ""}
	${guardsHandshake ? `server := mcp.NewServer(info, &options)${LATE_HANDSHAKE}\n\treturn server` : "return mcp.NewServer(info, &options)"}
}`,
  };
}

export const BOTH_ERAS: Helper = {
  name: "newDualEraHandler",
  imports: ["net/http", MCP],
  code: `
// newDualEraHandler keeps sessions for 2025 clients, and serves later ones without.
func newDualEraHandler(getServer func(*http.Request) *mcp.Server, options *mcp.StreamableHTTPOptions) http.Handler {
	var stateless mcp.StreamableHTTPOptions
	if options != nil {
		stateless = *options
	}
	stateless.Stateless = true
	stateless.PropagateRequestCancellation = true
	sessions := mcp.NewStreamableHTTPHandler(getServer, options)
	modern := mcp.NewStreamableHTTPHandler(getServer, &stateless)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Protocol-Version") >= "${REVISION}" {
			modern.ServeHTTP(w, r)
		} else {
			sessions.ServeHTTP(w, r)
		}
	})
}`,
};

export const SSE_AND_HTTP: Helper = {
  name: "newSSEAndStreamableHandler",
  imports: ["net/http", "path", MCP],
  needs: [BOTH_ERAS],
  code: `
// newSSEAndStreamableHandler serves Streamable HTTP at /mcp, and HTTP+SSE wherever it is mounted.
func newSSEAndStreamableHandler(getServer func(*http.Request) *mcp.Server, options *mcp.SSEOptions) http.Handler {
	var limits mcp.StreamableHTTPOptions
	if options != nil {
		limits.DisableLocalhostProtection = options.DisableLocalhostProtection
		limits.MaxRequestBodyBytes = options.MaxRequestBodyBytes
	}
	sse := mcp.NewSSEHandler(getServer, options)
	streamable := newDualEraHandler(getServer, &limits)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		opensStream := r.Method == http.MethodGet && r.Header.Get("Mcp-Protocol-Version") == "" && r.Header.Get("Mcp-Session-Id") == ""
		if path.Base(r.URL.Path) != "mcp" || opensStream || r.URL.Query().Has("sessionid") {
			sse.ServeHTTP(w, r)
		} else {
			streamable.ServeHTTP(w, r)
		}
	})
}`,
};

export const REQUEST_PARAMS: Helper = {
  name: "requestClientParams",
  imports: [MCP],
  code: `
// requestClientParams tells who sent a request. A ${REVISION} client need not name itself.
func requestClientParams[P mcp.Params](req *mcp.ServerRequest[P]) *mcp.InitializeParams {
	if req.ProtocolVersion() < "${REVISION}" {
		return req.Session.InitializeParams()
	}
	info := req.ClientInfo()
	if info == nil {
		info = &mcp.Implementation{}
	}
	return &mcp.InitializeParams{ProtocolVersion: req.ProtocolVersion(), Capabilities: req.ClientCapabilities(), ClientInfo: info}
}`,
};

export const SESSION_PARAMS: Helper = {
  name: "sessionClientParams",
  imports: [MCP],
  code: `
// sessionClientParams tells who is connected. A ${REVISION} client need not name itself.
func sessionClientParams(session *mcp.ServerSession) *mcp.InitializeParams {
	params := session.InitializeParams()
	if params == nil || params.ClientInfo != nil || params.ProtocolVersion < "${REVISION}" {
		return params
	}
	named := *params
	named.ClientInfo = &mcp.Implementation{}
	return &named
}`,
};

export const ELICIT: Helper = {
  name: "elicitInEitherEra",
  imports: ["context", "encoding/json", "errors", "github.com/google/jsonschema-go/jsonschema", MCP],
  code: `
// elicitInEitherEra asks the user. A ${REVISION} client is asked through the tool's result, and then calls again.
func elicitInEitherEra(ctx context.Context, params *mcp.ElicitParams, req *mcp.CallToolRequest) (*mcp.ElicitResult, *mcp.CallToolResult, error) {
	if req.ProtocolVersion() < "${REVISION}" {
		answer, err := req.Session.Elicit(ctx, params)
		return answer, nil, err
	}
	if can := req.ClientCapabilities(); can == nil || can.Elicitation == nil {
		return nil, nil, errors.New("client does not support elicitation")
	}
	answer, ok := req.Params.InputResponses["answer"].(*mcp.ElicitResult)
	if !ok {
		return nil, &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"answer": params}}, nil
	}
	if answer.Action != "accept" || answer.Content == nil || params.RequestedSchema == nil {
		return answer, nil, nil
	}
	// The SDK checks only the answers that it waits for itself.
	var schema jsonschema.Schema
	encoded, err := json.Marshal(params.RequestedSchema)
	if err = errors.Join(err, json.Unmarshal(encoded, &schema)); err != nil {
		return nil, nil, err
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return nil, nil, err
	}
	if err := errors.Join(resolved.Validate(answer.Content), resolved.ApplyDefaults(&answer.Content)); err != nil {
		return nil, nil, err
	}
	return answer, nil, nil
}`,
};

// Package tools holds the harbour's server.
package tools

import (
	"context"
	"fmt"
	"log"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// UserKey finds the caller in a context.
type UserKey struct{}

func height(ctx context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	port, _ := req.Params.Arguments["port"].(string) // as on the chart
	unit := "m"                                      // always
	if port == "" {
		return nil, fmt.Errorf("no port, in " + unit)
	}
	user, _ := ctx.Value(UserKey{}).(string)
	result := mcp.NewToolResultText("2 " + unit + " at " + port + user)
	result.Meta = map[string]any{"gauge": "north"}
	return result, nil
}

func table(_ context.Context, req mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
	return []mcp.ResourceContents{mcp.TextResourceContents{URI: req.Params.URI, Text: "high at noon"}}, nil
}

func greet(_ context.Context, req mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	return mcp.NewGetPromptResult(req.Params.Arguments["name"], []mcp.PromptMessage{}), nil
}

func resources() map[mcp.Resource]server.ResourceHandlerFunc {
	return map[mcp.Resource]server.ResourceHandlerFunc{
		mcp.NewResource("tides://table", "table", mcp.WithAnnotations([]mcp.Role{mcp.RoleUser}, 1)): table,
	}
}

// New builds the server.
func New() *server.MCPServer {
	hooks := &server.Hooks{}
	hooks.AddAfterInitialize(func(_ context.Context, _ any, req *mcp.InitializeRequest, _ *mcp.InitializeResult) {
		log.Println("hello", req.Params.ClientInfo.Name)
	})
	hooks.AddAfterCallTool(func(_ context.Context, _ any,
		_ *mcp.CallToolRequest, result *mcp.CallToolResult) {
		result.Content = append(result.Content, mcp.NewTextContent("checked"))
	})
	s := server.NewMCPServer("harbour", "1.0.0", server.WithHooks(hooks))
	s.AddTool(mcp.NewTool("height", mcp.WithString("port"), mcp.WithToolAnnotation(mcp.ToolAnnotation{
		Title:        "Height",
		ReadOnlyHint: true,
	})), height)
	for resource, handler := range resources() {
		s.AddResource(resource, handler)
	}
	s.AddPrompt(mcp.NewPrompt("greet"), greet)
	return s
}

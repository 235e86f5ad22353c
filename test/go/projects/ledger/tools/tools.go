// Package tools holds the ledger's server.
package tools

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

var erased int

func erase(ctx context.Context, _ mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	slog.Info("erase", "session", server.ClientSessionFromContext(ctx).SessionID())
	answer, err := server.ServerFromContext(ctx).RequestElicitation(ctx, mcp.ElicitationRequest{
		Params: mcp.ElicitationParams{
			Message:         "Erase the ledger?",
			RequestedSchema: map[string]any{"type": "object", "properties": map[string]any{}},
		},
	})
	if err != nil || answer.Action != mcp.ElicitationResponseActionAccept {
		return mcp.NewToolResultText("kept"), nil
	}
	erased++
	return mcp.NewToolResultText(fmt.Sprint("erased ", erased)), nil
}

func size(_ context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	return mcp.NewToolResultText(fmt.Sprint(len(req.GetString("text", "")))), nil
}

// New builds the server.
func New() *server.MCPServer {
	s := server.NewMCPServer("ledger", "1.0.0", server.WithElicitation())
	s.AddTool(mcp.NewTool("erase"), erase)
	s.AddTool(mcp.NewTool("size", mcp.WithString("text")), size)
	return s
}

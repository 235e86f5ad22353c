package tools

import (
	"context"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

func TestHeight(t *testing.T) {
	request := mcp.CallToolRequest{
		Params: struct {
			Name      string                 `json:"name"`
			Arguments map[string]interface{} `json:"arguments,omitempty"`
			Meta      *struct {
				ProgressToken mcp.ProgressToken `json:"progressToken,omitempty"`
			} `json:"_meta,omitempty"`
		}{
			Arguments: map[string]any{},
		},
	}
	request.Params.Arguments["port"] = "Dover"
	if _, err := height(context.Background(), request); err != nil {
		t.Fatalf(err.Error())
	}
	server.NewTestServer(New()).Close()
}

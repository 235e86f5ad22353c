// Package tools holds the desk's tools.
package tools

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// Receipt is what became of a letter.
type Receipt struct {
	Outcome string `json:"outcome"`
}

func greet(_ context.Context, req *sdk.CallToolRequest, _ struct{}) (*sdk.CallToolResult, any, error) {
	text := "Welcome " + req.Session.InitializeParams().ClientInfo.Name + "/" + nameOf(req.Session)
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}, nil, nil
}

func nameOf(session *sdk.ServerSession) string {
	return session.InitializeParams().ClientInfo.Name
}

func shred(ctx context.Context, req *sdk.CallToolRequest, _ struct{}) (*sdk.CallToolResult, Receipt, error) {
	schema := map[string]any{"type": "object", "properties": map[string]any{"copies": map[string]any{"type": "number"}}}
	answer, err := req.Session.Elicit(ctx, &sdk.ElicitParams{Message: "Shred it?", RequestedSchema: schema})
	if err != nil {
		return nil, Receipt{Outcome: "unasked"}, nil
	}
	return nil, Receipt{Outcome: answer.Action}, nil
}

// Add puts the tools on a server.
func Add(server *sdk.Server) *sdk.Server {
	sdk.AddTool(server, &sdk.Tool{Name: "greet"}, greet)
	sdk.AddTool(server, &sdk.Tool{Name: "shred"}, shred)
	return server
}

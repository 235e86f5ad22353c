package main

import (
	"context"
	"log"
	"time"

	"example.com/desk/tools"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func main() {
	server := mcp.NewServer(&mcp.Implementation{Name: "desk"}, &mcp.ServerOptions{
		PageSize:  10,
		KeepAlive: 30 * time.Second,
		HasTools:  true,
	})
	log.Println(tools.Add(server).Run(context.Background(), &mcp.StdioTransport{}))
}

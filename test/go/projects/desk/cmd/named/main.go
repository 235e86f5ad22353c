package main

import (
	"log"
	"net/http"
	"os"

	"example.com/desk/tools"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func main() {
	http.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server {
		return tools.Add(mcp.NewServer(&mcp.Implementation{Name: "desk"}, nil))
	}, &mcp.StreamableHTTPOptions{
		SessionTimeout: 0, // never
	}))
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}

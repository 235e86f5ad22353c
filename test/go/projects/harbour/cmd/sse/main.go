package main

import (
	"context"
	"log"
	"net/http"
	"os"

	"example.com/harbour/tools"
	"github.com/mark3labs/mcp-go/server"
)

func main() {
	sse := server.NewSSEServer(tools.New(),
		server.WithSSEContextFunc(func(ctx context.Context, r *http.Request) context.Context {
			return context.WithValue(ctx, tools.UserKey{}, " for "+r.Header.Get("X-User"))
		}),
	)
	log.Fatal(sse.Start("127.0.0.1:" + os.Getenv("PORT")))
}

package main

import (
	"log"
	"net/http"
	"os"

	"example.com/desk/tools"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func main() {
	server := tools.Add(mcp.NewServer(&mcp.Implementation{Name: "desk"}, nil))
	http.Handle("/sse", guard(mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return server }, nil)))
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}

func guard(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer tide" {
			http.Error(w, "who is there?", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	}
}

package main

import (
	"log"
	"net/http"
	"os"

	"example.com/harbour/tools"
	"github.com/mark3labs/mcp-go/server"
)

func main() {
	s := tools.New()
	sse := server.NewSSEServer(s)
	mux := http.NewServeMux()
	mux.Handle("/sse", tools.Guard(sse))
	mux.Handle("/message", tools.Guard(sse))
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), mux))
}

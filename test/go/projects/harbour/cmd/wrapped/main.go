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
	guarded := tools.Guard(server.NewSSEServer(s))
	listener := &http.Server{Addr: "127.0.0.1:" + os.Getenv("PORT"), Handler: guarded}
	log.Fatal(listener.ListenAndServe())
}

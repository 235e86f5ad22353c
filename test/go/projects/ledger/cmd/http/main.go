package main

import (
	"log"
	"net/http"
	"os"

	"example.com/ledger/tools"
	"github.com/mark3labs/mcp-go/server"
)

func main() {
	options := []server.StreamableHTTPOption{server.WithLogger(logger{})}
	handler := server.NewStreamableHTTPServer(tools.New(), options...)
	http.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Headers", "Content-Type, Mcp-Session-Id")
		handler.ServeHTTP(w, r)
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}

type logger struct{}

func (logger) Infof(format string, v ...any)  { log.Printf(format, v...) }
func (logger) Errorf(format string, v ...any) { log.Printf(format, v...) }

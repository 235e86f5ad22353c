package main

import (
	"log"

	"example.com/harbour/tools"
	"github.com/mark3labs/mcp-go/server"
)

func main() {
	if err := server.ServeStdio(tools.New()); err != nil {
		log.Fatal(err)
	}
}

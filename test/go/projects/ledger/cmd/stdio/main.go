package main

import (
	"log"

	"example.com/ledger/tools"
	"github.com/mark3labs/mcp-go/server"
)

func main() {
	log.Println(server.ServeStdio(tools.New()))
}

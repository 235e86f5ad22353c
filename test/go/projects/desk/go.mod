module example.com/desk

go 1.23.0

require (
	github.com/modelcontextprotocol/go-sdk v1.1.0
)

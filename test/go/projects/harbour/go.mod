module example.com/harbour

go 1.23

toolchain go1.23.4

require github.com/mark3labs/mcp-go v0.25.0

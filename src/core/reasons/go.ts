/** How the reasons that Go shares with the other languages are lifted there. Without advice, the general one holds. */
export const GO_REMEDIES: Readonly<Record<string, { readonly advice?: string; readonly example?: string }>> = {
  "session-state": {
    example: `basket := rand.Text() // open_basket returns this
baskets[request.GetString("basket", "")].Add(item) // add_item takes it`,
  },
  "session-resource": {
    example: `db := mustOpen(dsn) // once
handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return newServer(db) }, nil)`,
  },
  "session-guard": {
    example: 'mux.Handle("/mcp", requireToken(server.NewStreamableHTTPServer(s)))',
  },
  "handshake-hook": {
    example: `// in a handler, or in middleware that runs for every method
if params := req.Session.InitializeParams(); params != nil && params.ClientInfo != nil {
	ctx = withUserAgent(ctx, params.ClientInfo.Name)
}`,
  },
  "unsafe-question": {
    advice:
      "In 2026-07-28 a tool returns its question, and runs again from the top with the answer. " +
      "Ask once, in the tool's handler, before anything that must not happen twice.",
    example: `answer, err := req.Session.Elicit(ctx, question) // first, before any effect
if err != nil || answer.Action != "accept" {
	return text("kept"), nil, nil
}`,
  },
  "per-connection-list": {
    example: `server.WithToolFilter(func(ctx context.Context, tools []mcp.Tool) []mcp.Tool {
	return allowedFor(userOf(ctx), tools)
})`,
  },
  "unreachable-clients": {
    advice:
      "A 2026-07-28 client hears only of what it has subscribed to, and of its own request. " +
      "Send the notice while you answer a request, or let the client ask for the news.",
    example: 's.SendNotificationToClient(ctx, "notifications/progress", params)',
  },
  "legacy-transport": {
    advice: "Serve stdio and HTTP through the SDK's own transports, which handle both eras.",
    example: 'mux.Handle("/mcp", authenticate(server.NewStreamableHTTPServer(s)))',
  },
  "sse-route": {
    example: 'mux.Handle("/mcp", authenticate(server.NewStreamableHTTPServer(s)))',
  },
  "no-entry-point": {
    advice: "Run `apply` on a folder that also holds the program which starts this server, with a go.work over both.",
  },
  "untraced-sdk-use": {
    advice:
      "Call the SDK directly, by its package's name and with options in a literal. " +
      "Where a dependency is handed the server, check that it works with the new SDK.",
    example: "mcp.NewStreamableHTTPHandler(getServer, &mcp.StreamableHTTPOptions{JSONResponse: true})",
  },
  "conflicting-pin": {
    advice: "Remove the `replace` line, or move your fork to the new version. Then run `apply` again.",
  },
  "always-both-eras": { advice: "mcp-go always serves both eras. Run without `--legacy drop`." },
};

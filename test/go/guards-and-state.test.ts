import { describe, expect, test } from "vitest";
import { ASK, FRESH, goSdk, mcpGo, MIDDLEWARE, outcome, SSE } from "./shapes.ts";

const guarded = (guard, top = "") => ({
  top: `${top}\n${SSE(guard).top}`,
  serve: 'http.ListenAndServe(":80", guard(server.NewStreamableHTTPServer(s)))',
});
const sseWith = (option) => ({ serve: `server.NewSSEServer(s, server.${option}).Start(":80")` });
const sseSpreading = (setup) => ({ setup, serve: 'server.NewSSEServer(s, all...).Start(":80")' });
const appending = (option) => sseSpreading(`var all []server.SSEOption\nall = append(all, server.${option})`);
const askedBehind = (body) => ({
  top: "var credit int",
  tool: ASK,
  setup: `server.WithToolHandlerMiddleware(func(next server.ToolHandlerFunc) server.ToolHandlerFunc {
	return func(ctx context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		${body}
		return next(ctx, req)
	}
})`,
});

describe("mcp-go", () => {
  test.each([
    [
      "the session header named by a variable",
      guarded("kit.Check(r.Header.Get(name))", 'var name = "Mcp-Session-Id"'),
      "session-state",
    ],
    [
      "the session header read by a helper",
      guarded(
        'kit.Check(header(r, "Mcp-Session-Id"))',
        "func header(r *http.Request, name string) string { return r.Header.Get(name) }",
      ),
      "session-state",
    ],
    ["the session header handed to a library", guarded('kit.LimitBy(r, "Mcp-Session-Id")'), "session-state"],
    [
      "the session header found in a loop",
      guarded('for name, value := range r.Header { if name == "Mcp-Session-Id" { kit.Check(value) } }'),
      "session-state",
    ],
    [
      "the session header, logged and exposed",
      guarded(
        'log.Println(r.Header.Get(name))\nw.Header().Set("Access-Control-Expose-Headers", name)',
        'var name = "Mcp-Session-Id"',
      ),
      "migrates",
    ],
    [
      "the handshake named by a variable",
      guarded("if kit.Method(r) == first { kit.Check(r) }", 'var first = "initialize"'),
      "handshake-hook",
    ],
    ["a secret in the base path", sseWith('WithStaticBasePath("/" + os.Getenv("KEY"))'), "sse-route"],
    ["a secret in the endpoint", sseWith('WithSSEEndpoint("/sse/" + os.Getenv("KEY"))'), "sse-route"],
    ["a slice of plain options", appending("WithBaseURL(kit.URL)"), "migrates"],
    ["a slice with a secret path", appending('WithStaticBasePath(os.Getenv("KEY"))'), "sse-route"],
    ["a slice with a context function", appending("WithSSEContextFunc(kit.User)"), "sse-route"],
    ["a slice that a library fills", sseSpreading("all := []server.SSEOption{}\nkit.Fill(&all)"), "sse-route"],
    ["a slice from a library", sseSpreading("all, err := kit.Options()"), "sse-route"],
    ["a fixed base path", sseWith('WithStaticBasePath("/tides")'), "migrates"],
    ["a question behind middleware that charges", askedBehind("credit--"), "unsafe-question"],
    ["a question behind middleware that checks", askedBehind("kit.Check(ctx)"), "migrates"],
  ])("%s", async (_, shape, expected) => expect(await outcome(mcpGo(shape))).toBe(expected));

  test.each([
    ['if r.Header.Get("Mcp-Session-Id") == "" { check(r) }', "session-state"],
    ['if methodOf(r) == "initialize" { check(r) }', "handshake-hook"],
    ["check(r)", "migrates"],
  ])("a guard two packages away: %s", async (guard, expected) => {
    const files = mcpGo({ serve: "kit.Serve(server.NewStreamableHTTPServer(s))" });
    const project = {
      ...files,
      "main.go": files["main.go"]!.replace("example.org/kit", "tides/kit"),
      "kit/kit.go": 'package kit\n\nimport "tides/auth"\n\nfunc Serve(h any) { auth.Serve(h) }\n',
      "auth/auth.go": `package auth\n\nimport "net/http"\n\n${SSE(guard).top}\n`,
    };
    expect(await outcome(project)).toBe(expected);
  });
});

const CARTS = "var carts = map[any]int{}\nvar last atomic.Int64";

describe("go-sdk", () => {
  test.each([
    [
      "a counter changed by its address",
      { factory: FRESH("n := int64(0)", "atomic.AddInt64(&n, 1)") },
      "session-state",
    ],
    [
      "a counter changed by a helper",
      { top: "func count(n *int) { *n++ }", factory: FRESH("n := 0", "count(&n)") },
      "session-state",
    ],
    ["a value that a library fills", { factory: FRESH("var user string", "kit.Login(&user)") }, "session-state"],
    ["a channel of the session", { factory: FRESH("turns := make(chan int, 3)", "<-turns") }, "session-state"],
    ["a key that a library mints", { top: CARTS, factory: FRESH("id := kit.NewID()", "carts[id]++") }, "session-state"],
    ["a key that is counted up", { top: CARTS, factory: FRESH("id := last.Add(1)", "carts[id]++") }, "session-state"],
    [
      "a key from the clock",
      { top: CARTS, factory: FRESH("id := time.Now().UnixNano()", "carts[id]++") },
      "session-state",
    ],
    [
      "a key that is counted by hand",
      { top: `${CARTS}\nvar n int`, factory: FRESH("n++\nid := n", "carts[id]++") },
      "session-state",
    ],
    ["the server as a key", { top: CARTS, factory: FRESH("", "carts[s]++") }, "session-state"],
    [
      "a key from the caller's header",
      { top: CARTS, factory: FRESH('user := r.Header.Get("User")', "carts[user]++") },
      "migrates",
    ],
    [
      "a key that a library finds for the caller",
      { top: CARTS, factory: FRESH("user := kit.UserOf(r)", "carts[user]++") },
      "migrates",
    ],
    ["a minted id that is logged", { factory: FRESH("id := kit.NewID()", "log.Println(id)") }, "migrates"],
    [
      "a guard on subscriptions",
      { setup: MIDDLEWARE('if method == "resources/subscribe" { kit.Check(req) }') },
      "subscription-handler",
    ],
    [
      "a guard on subscriptions by their type",
      { setup: MIDDLEWARE("if p, ok := req.GetParams().(*mcp.SubscribeParams); ok { kit.Check(p) }") },
      "subscription-handler",
    ],
  ])("%s", async (_, shape, expected) => expect(await outcome(goSdk(shape))).toBe(expected));
});

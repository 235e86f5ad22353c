import { describe, expect, test } from "vitest";
import { migrate } from "../support/index.ts";
import {
  ASK,
  CART,
  FRESH,
  goSdk,
  ID,
  MCP_GO,
  mcpGo,
  MIDDLEWARE,
  ON_INITIALIZE,
  outcome,
  RUN,
  source,
  SSE,
  STDIO,
} from "./shapes.ts";

describe("mcp-go", () => {
  test.each([
    ["a map by the id", { top: "var seen = map[string]int{}", tool: `seen[${ID}]++` }, "session-state"],
    ["the same on stdio", { top: "var seen = map[string]int{}", tool: `seen[${ID}]++`, serve: STDIO }, "migrates"],
    [
      "an id in a key",
      { top: "var m sync.Map", tool: `key := fmt.Sprintf("u:%s", ${ID}); m.Load(key)` },
      "session-state",
    ],
    [
      "an id in a struct",
      { top: "type key struct{ id string }\nvar m map[key]int", tool: `m[key{${ID}}]++` },
      "session-state",
    ],
    ["an id for a library", { tool: `kit.Save(${ID})` }, "session-state"],
    ["an id in the context", { tool: `ctx = context.WithValue(ctx, 1, ${ID})` }, "session-state"],
    ["an id in the answer", { tool: `return mcp.NewToolResultText(${ID}), nil` }, "session-state"],
    ["an id that decides", { tool: `if ${ID} == "" { return nil, errors.New("no") }` }, "session-state"],
    [
      "an id behind an interface",
      {
        top: "type named interface{ SessionID() string }\nfunc save(n named) { kit.Save(n.SessionID()) }",
        tool: "save(server.ClientSessionFromContext(ctx))",
      },
      "session-state",
    ],
    ["an id from the header", { tool: 'kit.Save(req.Header.Get("Mcp-Session-Id"))' }, "session-state"],
    [
      "a session as a key",
      { top: "var m map[server.ClientSession]int", tool: "m[server.ClientSessionFromContext(ctx)]++" },
      "session-state",
    ],
    [
      "a logged id",
      {
        top: `func idOf(ctx context.Context) string { return ${ID} }`,
        tool: 'if id := idOf(ctx); id != "" { slog.Info("call", "id", id) }',
      },
      "migrates",
    ],
    ["a logged part of the id", { tool: `slog.Info(${ID}[:8])` }, "session-state"],
    [
      "a logged part of an id that is long enough",
      { tool: `if id := ${ID}; len(id) > 8 { slog.Info(id[:8]) }` },
      "migrates",
    ],
    [
      "a logger by name only",
      {
        top: "type book struct{ m map[string]int }\nfunc (b book) Info(id string) { b.m[id]++ }",
        tool: `log := book{}; log.Info(${ID})`,
      },
      "session-state",
    ],
    [
      "another type's SessionID",
      { top: 'type db struct{}\nfunc (db) SessionID() string { return "" }', tool: "kit.Save(db{}.SessionID())" },
      "migrates",
    ],
    ["a hook that logs", { setup: ON_INITIALIZE("name := r.Params.ClientInfo.Name; log.Println(name)") }, "migrates"],
    ["a hook that sets instructions", { setup: ON_INITIALIZE('out.Instructions = "hi"') }, "handshake-hook"],
    [
      "an accepted hook",
      { setup: ON_INITIALIZE("\n// mcp-migrate-accept handshake-hook: warms a cache\nkit.Warm()\n") },
      "migrates",
    ],
    [
      "a second line of it",
      { setup: ON_INITIALIZE("\n// mcp-migrate-accept handshake-hook: warms a cache\nkit.Warm()\nkit.Check()\n") },
      "handshake-hook",
    ],
    ["a hook that ends the process", { setup: ON_INITIALIZE('log.Fatal("no")') }, "handshake-hook"],
    [
      "a hook whose callee writes",
      { top: "var n int\nfunc count() { n++ }", setup: ON_INITIALIZE("count()") },
      "handshake-hook",
    ],
    [
      "a library's hook",
      { setup: "hooks.OnBeforeInitialize = append(hooks.OnBeforeInitialize, kit.Hook)" },
      "handshake-hook",
    ],
    [
      "a session hook",
      { setup: "hooks.AddOnRegisterSession(func(context.Context, server.ClientSession) { kit.Open() })" },
      "handshake-hook",
    ],
    [
      "the same on stdio",
      { setup: "hooks.AddOnRegisterSession(func(context.Context, server.ClientSession) { kit.Open() })", serve: STDIO },
      "migrates",
    ],
    [
      "a notice of the handshake",
      {
        setup:
          's.AddNotificationHandler("notifications/initialized", func(context.Context, mcp.JSONRPCNotification) { kit.Open() })',
      },
      "handshake-hook",
    ],
    [
      "a branch for the handshake",
      {
        setup:
          "hooks.AddBeforeAny(func(_ context.Context, _ any, m mcp.MCPMethod, _ any) { if m == mcp.MethodInitialize { kit.Open() } })",
      },
      "handshake-hook",
    ],
    [
      "a search of the body",
      {
        top: 'func guard(w http.ResponseWriter, r *http.Request) { if bytes.Contains(kit.Body(r), []byte(`"initialize"`)) { kit.Check(r) } }',
      },
      "handshake-hook",
    ],
    ...[
      ['send("hover")', "migrates"],
      ["send(kit.Read())", "handshake-hook"],
      ["kit.OnMessage(send)", "handshake-hook"],
    ].map(([tool, expected]) => [
      `a test of the method that is given by ${tool}`,
      {
        top: 'func send(method string) { if method != "initialize" { kit.Wait() } }',
        setup: 'send("initialize")',
        tool,
      },
      expected,
    ]),
    [
      "a message of its own that is tested for another method",
      {
        top: 'const pingMethod = "ping"\ntype note struct{ Method string }\nfunc read(n note) { if n.Method == pingMethod { kit.Open() } }',
        tool: 'kit.Send(note{Method: "initialize"})',
      },
      "migrates",
    ],
    ["a tool's own word", { tool: 'if req.GetString("action", "") == "initialize" { kit.Open() }' }, "migrates"],
    [
      "a session's tool",
      { tool: 'server.ServerFromContext(ctx).AddSessionTool("a", mcp.Tool{}, nil)' },
      "per-connection-list",
    ],
    [
      "a manager of ids",
      { serve: "server.NewStreamableHTTPServer(s, server.WithSessionIdManager(kit.Manager{}))" },
      "session-guard",
    ],
    [
      "a lost notice",
      { setup: "s.SendNotificationToAllClients(mcp.MethodNotificationResourceUpdated, nil)" },
      "unreachable-clients",
    ],
    [
      "a changed list",
      { setup: "s.SendNotificationToAllClients(mcp.MethodNotificationToolsListChanged, nil)" },
      "migrates",
    ],
    ["a question after a read", { tool: `name := req.GetString("name", "")\n\t${ASK}` }, "migrates"],
    ["a question after an effect", { tool: `kit.Charge()\n\t${ASK}` }, "unsafe-question"],
    ["a question in a loop", { tool: `for {\n${ASK}\n}` }, "unsafe-question"],
    ["a question in a helper", { top: `func ask(ctx context.Context) {\n${ASK}\n}` }, "unsafe-question"],
    [
      "sampling",
      { tool: "a, err := server.ServerFromContext(ctx).RequestSampling(ctx, mcp.CreateMessageRequest{})" },
      "unsafe-question",
    ],
    ["a server in a dependency", { setup: "kit.Instrument(s)" }, "untraced-sdk-use"],
    ["a transport of its own", { serve: "s.HandleMessage(nil, nil)" }, "legacy-transport"],
    ["no entry point", { serve: "" }, "no-entry-point"],
    ["an SSE guard for all", SSE("kit.Check(r.Header)"), "migrates"],
    ["an SSE guard by path", SSE('if r.URL.Path == "/sse" { kit.Check(r.Header) }'), "sse-route"],
    ["an SSE guard by prefix", SSE('if strings.HasPrefix(r.URL.Path, "/s") { kit.Check(r.Header) }'), "sse-route"],
    ["an SSE guard by method", SSE("if r.Method == http.MethodGet { kit.Check(r.Header) }"), "sse-route"],
    [
      "a guard on one SSE route",
      {
        serve:
          'sse := server.NewSSEServer(s)\nhttp.Handle("/sse", kit.Guard(sse.SSEHandler()))\nhttp.Handle("/message", sse.MessageHandler())',
      },
      "sse-route",
    ],
    [
      "an SSE option that guards",
      { serve: 'server.NewSSEServer(s, server.WithSessionIDGenerator(kit.Login)).Start(":80")' },
      "sse-route",
    ],
    [
      "a read of the old Meta",
      { tool: 'out := mcp.NewToolResultText("")\nout.Meta["a"] = 1', version: "0.32.0" },
      "unported-api",
    ],
    [
      "arguments through a copy",
      { tool: 'p := req.Params\nkit.Use(p.Arguments["a"])', version: "0.27.0" },
      "unported-api",
    ],
    ["a resource as a key", { top: "var handlers map[mcp.Resource]int", version: "0.27.0" }, "unported-api"],
    ["a pointer to one as a key", { top: "var handlers map[*mcp.Resource]int", version: "0.27.0" }, "migrates"],
    ["a comparison with an empty one", { tool: "kit.Use(kit.Find() == (mcp.Resource{}))" }, "unported-api"],
    ["a value after new", { tool: 'kit.Use(new("a"), new(kit.Of(1)), new([]byte))' }, "migrates"],
    ["a syntax error", { tool: "if {" }, "unreadable-file"],
  ])("%s", async (_, shape, expected) => expect(await outcome(mcpGo(shape))).toBe(expected));

  const RANGE = "for r, n := range all() { kit.Use(r, r.URI, n) }";
  const [A, B] = ['mcp.NewResource("a", "")', 'mcp.NewResource("b", "")'];
  test.each([
    ["that is only ranged over", `${A}: 1, ${B}: 2`, RANGE, "migrates"],
    ["with one key of any kind", "kit.Find(): 1", RANGE, "migrates"],
    ["whose keys may be equal", `${A}: 1, kit.Find(): 2`, RANGE, "unported-api"],
    ["that is looked into", `${A}: 1`, `kit.Use(all()[${A}])`, "unported-api"],
    ["whose function is handed on", `${A}: 1`, "kit.Use(all)", "unported-api"],
    ["whose key is kept", `${A}: 1`, "for r := range all() { kit.Last = r }", "unported-api"],
    ["whose key is an older variable", `${A}: 1`, "r := kit.Find()\nfor r = range all() {}", "unported-api"],
  ])("a map of resources %s", async (_, entries, setup, expected) => {
    const top = `func all() map[mcp.Resource]int { return map[mcp.Resource]int{${entries}} }`;
    expect(await outcome(mcpGo({ top, setup, version: "0.22.0" }))).toBe(expected);
  });

  test.each([
    ["", "untraced-sdk-use"],
    ["// mcp-migrate-accept untraced-sdk-use: it only adds tools", "migrates"],
  ])("a server that a dependency makes, under `%s`", async (comment, expected) => {
    const main = `func main() {\n\t${comment}\n\tserver.ServeStdio(kit.New().Server)\n}`;
    const files = { ...mcpGo({}), "main.go": source([`${MCP_GO}/server`, "example.org/kit"], main) };
    expect(await outcome(files)).toBe(expected);
  });

  test("cannot drop 2025", async () => expect(await outcome(mcpGo({}), { legacy: "drop" })).toBe("always-both-eras"));

  test("a new version is ready, and its traps are still errors", async () => {
    expect((await migrate(mcpGo({ version: "1.2.0" }))).scan).toMatchObject({
      findings: [],
      changes: [],
      packages: [{ verdict: "ready" }],
    });
    expect((await migrate(mcpGo({ version: "1.2.0", tool: `kit.Save(${ID})` }))).scan.packages).toMatchObject([
      { verdict: "blocked" },
    ]);
  });
});

describe("go-sdk", () => {
  test.each([
    ["a map by the session", { top: "var m map[*mcp.ServerSession]int", tool: "m[req.Session]++" }, "session-state"],
    ["a map by its id", { top: "var m map[string]int", tool: "m[req.Session.ID()]++" }, "session-state"],
    [
      "a schema that 0.7 is given",
      { setup: "kit.Use(mcp.Tool{InputSchema: &kit.Schema{}})", version: "0.7.0" },
      "migrates",
    ],
    [
      "a schema that is read on 0.7",
      { setup: "t := mcp.Tool{}\nkit.Use(t.InputSchema)", version: "0.7.0" },
      "unported-api",
    ],
    ["progress", { tool: "if req.Session != nil { req.Session.NotifyProgress(ctx, nil) }" }, "migrates"],
    [
      "a refusal at the handshake",
      { setup: MIDDLEWARE('if method == "initialize" && req.GetExtra() == nil { return nil, errors.New("no") }') },
      "handshake-hook",
    ],
    [
      "a check after an early return",
      { setup: MIDDLEWARE('if method != "initialize" { return next(ctx, method, req) }\nkit.Check(req)') },
      "handshake-hook",
    ],
    [
      "a check by the type",
      { setup: MIDDLEWARE("if p, ok := req.GetParams().(*mcp.InitializeParams); ok { kit.Check(p) }") },
      "handshake-hook",
    ],
    [
      "a check in a case",
      { setup: MIDDLEWARE('switch method {\ncase "initialize":\nkit.Check(req)\n}') },
      "handshake-hook",
    ],
    [
      "a log of the handshake",
      { setup: MIDDLEWARE('if method == "initialize" { log.Println("hello") }\nkit.Check(req)') },
      "migrates",
    ],
    [
      "a log beside another case's check",
      {
        setup: MIDDLEWARE(
          'switch method {\ncase "initialize":\nlog.Println("hello")\ncase "tools/call":\nkit.Check(req)\n}',
        ),
      },
      "migrates",
    ],
    [
      "InitializedHandler",
      {
        options:
          "&mcp.ServerOptions{InitializedHandler: func(context.Context, *mcp.InitializedRequest) { kit.Open() }}",
      },
      "handshake-hook",
    ],
    ["KeepAlive over HTTP", { options: "&mcp.ServerOptions{KeepAlive: time.Second}" }, "unported-api"],
    ["KeepAlive on stdio", { options: "&mcp.ServerOptions{KeepAlive: time.Second}", serve: RUN }, "migrates"],
    ["a counter in the factory", { factory: FRESH("n := 0", "n++") }, "session-state"],
    ["an object in the factory", { top: CART, factory: FRESH("c := &cart{}", "c.add()") }, "session-state"],
    ["a sync.Map in the factory", { factory: FRESH("var m sync.Map", "m.Store(1, 2)") }, "session-state"],
    ["a list that one session changes", { factory: FRESH("", 's.RemoveTools("a")') }, "session-state"],
    [
      "a shared object in the factory",
      { top: CART, factory: FRESH("c := shared", "c.add(); n := 0; n++") },
      "migrates",
    ],
    ["a database for each session", { factory: FRESH('db, _ := sql.Open("", "")', "db.Ping()") }, "session-resource"],
    ["options from elsewhere", { serve: "mcp.NewStreamableHTTPHandler(get, kit.Options())" }, "untraced-sdk-use"],
    ["a transport of its own", { serve: "s.Run(nil, kit.Socket())" }, "legacy-transport"],
    [
      "an SSE server by path",
      {
        factory: 'if r.URL.Path == "/a" { return nil }\nreturn s',
        serve: 'http.Handle("/a", mcp.NewSSEHandler(get, nil))',
      },
      "sse-route",
    ],
    ["a version before the API settled", { version: "0.2.0" }, "unported-api"],
  ])("%s", async (_, shape, expected) => expect(await outcome(goSdk(shape))).toBe(expected));

  test.each([
    ["nothing", {}, {}, false],
    ["nothing, when told to keep them", {}, { legacy: "keep" }, true],
    ["the means to cancel", { tool: "kit.Fetch(ctx)" }, {}, true],
    ["logs", { tool: "req.Session.Log(nil, nil)" }, {}, true],
    ["a notice", { setup: "go func() { mcp.AddTool(s, nil, tool) }()" }, {}, true],
    ["what their handshake said", { factory: 'if r.Header.Get("A") == "" { return nil }\nreturn s' }, {}, true],
    ["the means to cancel, when dropped", { tool: "kit.Fetch(ctx)" }, { legacy: "drop" }, false],
  ] as const)("2025 clients would lose %s", async (_, shape, options, keepsSessions) => {
    const { files, apply } = await migrate(goSdk(shape), options);
    expect(apply.passed).toBe(true);
    expect([files["main.go"]!.includes("newDualEraHandler("), /Stateless: +true/.test(files["main.go"]!)]).toEqual([
      keepsSessions,
      !keepsSessions,
    ]);
  });

  test.each([
    ["1.3.1", ["MaxRequestBodyBytes", "DisableLocalhostProtection"]],
    ["1.5.0", ["MaxRequestBodyBytes", "CrossOriginProtection"]],
    ["1.7.0", []],
  ])("the checks of %s stay as they were", async (version, fields) => {
    const { files } = await migrate(goSdk({ version }));
    expect(files["main.go"]!.match(/\w+(?=: )/g)).toEqual(["Stateless", ...fields]);
  });

  test("an unknown library's object in the factory is a warning", async () => {
    const { apply } = await migrate(goSdk({ factory: FRESH("api := kit.New(r)", "api.Get()") }));
    expect(apply).toMatchObject({ passed: true, findings: [{ rule: "session-store", severity: "warning" }] });
  });
});

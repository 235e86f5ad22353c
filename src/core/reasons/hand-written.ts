import type { Reason } from "./reason.ts";

export const HAND_WRITTEN_REASONS = {
  "handshake-check": {
    title: "a check that is only made at the handshake",
    advice:
      "2026-07-28 clients send no handshake, so they would get past this check. " +
      "Make it for every request, before the dispatch, and run `apply` again.",
    example: {
      typescript: `if (!isAuthorized(req)) return res.writeHead(401).end();
if (message.method === "initialize") return reply(onInitialize(message.params));`,
      python: `if not is_authorized(request.headers):
    return "", 401
if method == "initialize":
    return on_initialize(params)`,
    },
  },
  "untraced-dispatch": {
    title: "hand-written JSON-RPC that could not be followed",
    effort: "redesign",
    advice:
      "`apply` must see where a message is parsed, how it reaches its handler and how the result is sent. " +
      "Pass the parsed message to one function that returns the response, and run `apply` again; or move to an SDK.",
    example: {
      typescript: `const message = JSON.parse(line);
const response = await handle(message); // { jsonrpc: "2.0", id, result }
if (response) send(response);`,
      python: `message = json.loads(line)
response = handle(message)  # {"jsonrpc": "2.0", "id": ..., "result": ...}
if response:
    send(response)`,
    },
  },
  "hand-written-push": {
    title: "a message that a hand-written server sends unasked",
    effort: "redesign",
    advice:
      "In 2026-07-28 a server returns its questions as an `input_required` result, and announces changes only on a " +
      "`subscriptions/listen` stream. Write that by hand, or move to an SDK, which does both.",
    example: {
      typescript: `const answer = params.inputResponses?.confirm;
if (!answer) return { resultType: "input_required", inputRequests: { confirm: { method: "elicitation/create", params: form } } };`,
      python: `answer = params.get("inputResponses", {}).get("confirm")
if not answer:
    return {"resultType": "input_required", "inputRequests": {"confirm": {"method": "elicitation/create", "params": form}}}`,
    },
  },
  "hand-written-sse": {
    title: "a hand-written HTTP+SSE transport",
    advice:
      "2026-07-28 clients expect the answer in the response to their POST. Add a route that does so, and run `apply` again.",
    example: {
      typescript: 'app.post("/mcp", async (req, res) => res.json(await handle(req.body)));',
      python: `@app.post("/mcp")
def mcp():
    return handle(request.get_json())`,
    },
  },
  "mirrored-argument": {
    title: "an argument that clients mirror in a header",
    advice:
      "A proxy may route by that header, so the server must refuse a call where the two differ. " +
      "Compare them before the tool runs, or drop `x-mcp-header`, and run `apply` again.",
    example: {
      typescript: `const isModern = req.headers["mcp-method"] !== undefined;
if (isModern && req.headers["mcp-param-region"] !== args.region) return fail(400, -32020, "Header mismatch");`,
      python: `if "Mcp-Method" in headers and headers.get("Mcp-Param-Region") != arguments.get("region"):
    return fail(400, -32020, "Header mismatch")`,
    },
  },
  "meta-filtered": {
    title: "a schema that drops `_meta` from a request's params",
    advice: "A 2026-07-28 client describes itself in `params._meta`. Let the schema keep it, and run `apply` again.",
    example: {
      typescript: "params: z.object({ name: z.string().optional() }).passthrough().optional(),",
      python: "params: dict[str, Any] | None = None",
    },
  },
  "session-leftover": {
    title: "code that would still use the sessions once they are dropped",
    advice: "Delete this use of the sessions and run `apply --legacy drop` again, or keep serving 2025 clients.",
    example: {
      typescript: 'app.get("/health", (_req, res) => res.json({ ok: true })); // without sessions.size',
      python: 'return {"ok": True}  # without len(sessions)',
    },
  },
} satisfies Record<string, Reason>;

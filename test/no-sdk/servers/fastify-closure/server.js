import Fastify from "fastify";
import { createCore } from "./core.js";

const handle = createCore();
const app = Fastify();

app.addHook("onRequest", async (request, reply) => {
  if (request.headers.authorization !== "Bearer secret") return reply.code(401).send();
});

app.post("/mcp", async (request, reply) => {
  const { status, sessionId, body } = await handle(request.body, request.headers["mcp-session-id"]);
  if (sessionId) reply.header("mcp-session-id", sessionId);
  return reply.code(status).send(body);
});

await app.listen({ port: Number(process.env.PORT), host: "127.0.0.1" });

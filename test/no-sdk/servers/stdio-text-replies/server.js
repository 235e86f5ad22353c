import readline from "readline";

const PROTOCOL_VERSIONS = ["2025-11-25", "2025-06-18", "2024-11-05"];
const tools = { who: { description: "Say hello", run: async () => "hello" } };
let queue = Promise.resolve();

function negotiate(requested) {
  return PROTOCOL_VERSIONS.includes(requested) ? requested : PROTOCOL_VERSIONS[0];
}

async function processLine(line) {
  let request;
  try {
    request = JSON.parse(line);
  } catch {
    return JSON.stringify({ jsonrpc: "2.0", id: null, error: { code: -32700, message: "Parse error" } });
  }
  if (!("id" in request)) return undefined;
  const response = { jsonrpc: "2.0", id: request.id };
  switch (request.method) {
    case "initialize":
      response.result = {
        protocolVersion: negotiate(request.params?.protocolVersion),
        capabilities: { tools: { listChanged: true }, logging: {} },
        serverInfo: { name: "queue", version: "1.0.0" },
      };
      break;
    case "ping":
    case "logging/setLevel":
      response.result = {};
      break;
    case "tools/list":
      response.result = {
        tools: Object.entries(tools).map(([name, { description }]) => ({
          name,
          description,
          inputSchema: { type: "object" },
        })),
      };
      break;
    case "tools/call":
      response.result = {
        content: [{ type: "text", text: await tools[request.params.name].run(request.params.arguments) }],
      };
      break;
    default:
      response.error = { code: -32601, message: "Method not found" };
  }
  return JSON.stringify(response);
}

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  queue = queue.then(() => processLine(line)).then((text) => text && process.stdout.write(text + "\n"));
});

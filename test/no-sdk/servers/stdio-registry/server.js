const { RpcServer } = require("./rpc");
const pkg = require("./package.json");

const server = new RpcServer();
let client;

server.on("initialize", (params) => {
  client = params.clientInfo;
  return {
    protocolVersion: "2025-06-18",
    capabilities: { tools: {} },
    serverInfo: { name: pkg.name, version: "1.0.0" },
  };
});
server.on("notifications/initialized", () => console.error("ready"));
server.on("tools/list", () => ({ tools: [{ name: "who", inputSchema: { type: "object" } }] }));
server.on("tools/call", () => ({ content: [{ type: "text", text: `hello ${client.name}` }] }));
server.listen();

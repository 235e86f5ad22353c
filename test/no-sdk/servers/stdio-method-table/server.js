import { createInterface } from "node:readline";

const state = { client: null, capabilities: {} };

const methods = {
  initialize({ clientInfo, capabilities, protocolVersion }) {
    state.client = clientInfo;
    state.capabilities = capabilities ?? {};
    return { protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "table", version: "1.0.0" } };
  },
  ping: () => ({}),
  "tools/list": () => ({ tools: [{ name: "who", inputSchema: { type: "object" } }] }),
  "tools/call": async ({ name }) => ({
    content: [{ type: "text", text: `${name}: ${state.client?.name} ${Boolean(state.capabilities.sampling)}` }],
  }),
};

const write = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params = {} } = JSON.parse(line);
  if (id === undefined) continue;
  const handler = methods[method];
  if (!handler) {
    write({ id, error: { code: -32601, message: "Method not found" } });
    continue;
  }
  Promise.resolve(handler(params)).then(
    (result) => write({ id, result }),
    (error) => write({ id, error: { code: -32603, message: error.message } }),
  );
}

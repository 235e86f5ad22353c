exports.initialize = (params) => ({
  protocolVersion: params.protocolVersion,
  capabilities: { tools: {} },
  serverInfo: { name: "middleware", version: "1.0.0" },
});

exports.listTools = () => ({ tools: [{ name: "who", inputSchema: { type: "object" } }] });

exports.callTool = async (params, session) => ({ content: [{ type: "text", text: `hello ${session.client.name}` }] });

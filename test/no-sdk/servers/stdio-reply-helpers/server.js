#!/usr/bin/env node
"use strict";

const TOOLS = [{ name: "who", description: "Name the caller", inputSchema: { type: "object" } }];
let clientName = "nobody";
let initialized = false;

function send(message) {
  process.stdout.write(JSON.stringify(message) + "\n");
}

function sendResult(id, result) {
  send({ jsonrpc: "2.0", id, result });
}

function sendError(id, code, message) {
  send({ jsonrpc: "2.0", id, error: { code, message } });
}

function handleInitialize(id, params) {
  clientName = (params && params.clientInfo && params.clientInfo.name) || "nobody";
  sendResult(id, {
    protocolVersion: (params && params.protocolVersion) || "2025-06-18",
    capabilities: { tools: {} },
    serverInfo: { name: "buffer", version: "1.0.0" },
  });
}

function handleToolsList(id) {
  sendResult(id, { tools: TOOLS });
}

async function handleToolsCall(id, params) {
  if (params.name !== "who") return sendError(id, -32602, "Unknown tool");
  try {
    sendResult(id, { content: [{ type: "text", text: "hello " + clientName }] });
  } catch (error) {
    sendResult(id, { content: [{ type: "text", text: error.message }], isError: true });
  }
}

function handleMessage(msg) {
  const { id, method, params } = msg;
  if (method !== "initialize" && !method.startsWith("notifications/") && !initialized) {
    return sendError(id, -32002, "Server not initialized");
  }
  switch (method) {
    case "initialize":
      handleInitialize(id, params);
      break;
    case "notifications/initialized":
      initialized = true;
      break;
    case "ping":
      sendResult(id, {});
      break;
    case "tools/list":
      handleToolsList(id);
      break;
    case "tools/call":
      void handleToolsCall(id, params);
      break;
    default:
      if (id !== undefined) sendError(id, -32601, "Method not found: " + method);
  }
}

let buffer = "";
process.stdin.setEncoding("utf8");
process.stdin.on("data", (chunk) => {
  buffer += chunk;
  let newline;
  while ((newline = buffer.indexOf("\n")) !== -1) {
    const line = buffer.slice(0, newline).trim();
    buffer = buffer.slice(newline + 1);
    if (!line) continue;
    try {
      handleMessage(JSON.parse(line));
    } catch {
      sendError(null, -32700, "Parse error");
    }
  }
});

module.exports = { handleMessage };

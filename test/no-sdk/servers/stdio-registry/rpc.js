const readline = require("node:readline");

class RpcServer {
  constructor() {
    this.handlers = new Map();
  }

  on(method, handler) {
    this.handlers.set(method, handler);
    return this;
  }

  async receive(message) {
    const handler = this.handlers.get(message.method);
    if (message.id === undefined) {
      if (handler) await handler(message.params);
      return null;
    }
    if (!handler) return { jsonrpc: "2.0", id: message.id, error: { code: -32601, message: "Method not found" } };
    try {
      return { jsonrpc: "2.0", id: message.id, result: await handler(message.params || {}) };
    } catch (error) {
      return { jsonrpc: "2.0", id: message.id, error: { code: -32603, message: error.message } };
    }
  }

  listen(input = process.stdin, output = process.stdout) {
    readline.createInterface({ input }).on("line", async (line) => {
      const response = await this.receive(JSON.parse(line));
      if (response) output.write(`${JSON.stringify(response)}\n`);
    });
  }
}

module.exports = { RpcServer };

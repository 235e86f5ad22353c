import * as readline from "node:readline";
import { type InitializeParams, type InitializeResult, Method, type Request, type Response } from "./protocol.js";

class Server {
  private client?: InitializeParams["clientInfo"];
  private ready = false;

  async handle(request: Request): Promise<Response | null> {
    try {
      const result = await this.route(request.method, request.params);
      return request.id === undefined ? null : { jsonrpc: "2.0", id: request.id, result };
    } catch (error) {
      return { jsonrpc: "2.0", id: request.id ?? null, error: { code: -32601, message: (error as Error).message } };
    }
  }

  private async route(method: Method, params: unknown): Promise<unknown> {
    switch (method) {
      case Method.Initialize:
        return this.initialize(params as InitializeParams);
      case Method.Initialized:
        this.ready = true;
        return undefined;
      case Method.ListTools:
        this.assertReady();
        return { tools: [{ name: "who", inputSchema: { type: "object" } }] };
      case Method.CallTool:
        this.assertReady();
        return { content: [{ type: "text", text: `hello ${this.client?.name}` }] };
      default:
        throw new Error("Unknown method");
    }
  }

  private initialize(params: InitializeParams): InitializeResult {
    this.client = params.clientInfo;
    const result: InitializeResult = {
      protocolVersion: params.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: "typed", version: "1.0.0" },
    };
    return result;
  }

  private assertReady(): void {
    if (!this.ready) throw new Error("Not initialized");
  }
}

const server = new Server();
readline.createInterface({ input: process.stdin }).on("line", (line) => {
  void server.handle(JSON.parse(line) as Request).then((response) => {
    if (response) process.stdout.write(JSON.stringify(response) + "\n");
  });
});

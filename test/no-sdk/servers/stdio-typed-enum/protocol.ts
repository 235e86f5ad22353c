export enum Method {
  Initialize = "initialize",
  Initialized = "notifications/initialized",
  ListTools = "tools/list",
  CallTool = "tools/call",
}

export interface Request {
  jsonrpc: "2.0";
  id?: number | string;
  method: Method;
  params?: unknown;
}

export interface Response {
  jsonrpc: "2.0";
  id: number | string | null;
  result?: unknown;
  error?: { code: number; message: string };
}

export interface InitializeParams {
  protocolVersion: string;
  clientInfo: { name: string; version: string };
  capabilities: { sampling?: object };
}

export interface InitializeResult {
  protocolVersion: string;
  capabilities: object;
  serverInfo: { name: string; version: string };
}

import type { AuthInfo, ServerContext } from "@modelcontextprotocol/server";

export type IsomorphicHeaders = Record<string, string | string[] | undefined>;

export interface RequestInfo {
  headers: IsomorphicHeaders;
  url?: URL;
}

/** A handler's context, with the flat fields that it had in version 1 of the SDK. */
export type RequestHandlerExtra = ServerContext & {
  signal: AbortSignal;
  requestId: ServerContext["mcpReq"]["id"];
  _meta?: ServerContext["mcpReq"]["_meta"];
  authInfo?: AuthInfo;
  requestInfo?: RequestInfo;
  sendNotification: ServerContext["mcpReq"]["notify"];
  sendRequest: ServerContext["mcpReq"]["send"];
  closeSSEStream?: () => void;
  closeStandaloneSSEStream?: () => void;
};

/** The HTTP request behind a call, with its headers as a plain object. */
export function requestInfoOf(ctx: ServerContext): RequestInfo | undefined {
  const request = ctx.http?.req;
  if (!request) return undefined;
  const headers: IsomorphicHeaders = {};
  request.headers.forEach((value, name) => (headers[name] = value));
  return { headers, url: new URL(request.url) };
}

export function withExtra(ctx: ServerContext): RequestHandlerExtra {
  // A context that has them already, or that a test made up, is left as it is.
  if (ctx?.mcpReq && (ctx as RequestHandlerExtra).requestId === undefined) {
    const { signal, id: requestId, _meta, notify: sendNotification, send: sendRequest } = ctx.mcpReq;
    const { authInfo, closeSSE: closeSSEStream, closeStandaloneSSE: closeStandaloneSSEStream } = ctx.http ?? {};
    Object.assign(ctx, { signal, requestId, _meta, sendNotification, sendRequest });
    Object.assign(ctx, { authInfo, requestInfo: requestInfoOf(ctx), closeSSEStream, closeStandaloneSSEStream });
  }
  return ctx as RequestHandlerExtra;
}

/** Lets a handler read the flat fields of its context. */
export function passingExtra<Input = ReturnType<typeof JSON.parse>, Result = never>(
  handler: (input: Input, extra: RequestHandlerExtra) => Result,
): (input: Input, ctx: ServerContext) => Result {
  return (input, ctx) => handler(input, withExtra(ctx));
}

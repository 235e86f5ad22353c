import type { Notification, Result, ServerContext, StandardSchemaV1 } from "@modelcontextprotocol/server";

/** A result that only the checks at run time judge. The SDK's types ask for exact literals such as `"object"`. */
export type AnyResult = ReturnType<typeof JSON.parse>;

/** Lets a handler return any object. */
export function looselyTyped<A extends unknown[] = AnyResult>(handler: (...args: A) => object): (...args: A) => never {
  return handler as (...args: A) => never;
}

interface Parser<Message> {
  parse(message: unknown): Message;
}

/** Accepts any parameters, for a handler that checks the whole message itself. */
export const ANY_PARAMS: { params: StandardSchemaV1 } = {
  params: { "~standard": { version: 1, vendor: "mcp", validate: (value) => ({ value }) } },
};

/** Gives a handler the whole request, parsed by its own schema. */
export function parsingRequest<Request>(
  schema: Parser<Request>,
  handler: (request: Request, ctx: ServerContext) => object,
): (params: unknown, ctx: ServerContext) => Result {
  return (params, ctx) => handler(schema.parse({ method: ctx.mcpReq.method, params }), ctx) as Result;
}

/** Gives a handler the whole notification, parsed by its own schema. */
export function parsingNotification<Message>(
  schema: Parser<Message>,
  handler: (notification: Message) => void | Promise<void>,
): (params: unknown, notification: Notification) => void | Promise<void> {
  return (_params, notification) => handler(schema.parse(notification));
}

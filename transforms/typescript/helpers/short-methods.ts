import type {
  CallToolResult,
  GetPromptResult,
  McpServer,
  ReadResourceResult,
  RegisteredPrompt,
  RegisteredResource,
  RegisteredResourceTemplate,
  RegisteredTool,
  ResourceMetadata,
  ResourceTemplate,
  ServerContext,
  ToolAnnotations,
  Variables,
} from "@modelcontextprotocol/server";
import { type RequestHandlerExtra, withExtra } from "./request-extra.ts";
import { type ShapeOutput, toolSettings, type ZodRawShapeCompat } from "./zod-schemas.ts";

type ShortCallback<Args extends unknown[], Answer> = (
  ...args: [...Args, RequestHandlerExtra]
) => Answer | Promise<Answer>;

interface ShortMethod<Answer, Registered> {
  (name: string, callback: ShortCallback<[], Answer>): Registered;
  (name: string, description: string, callback: ShortCallback<[], Answer>): Registered;
  <Shape extends ZodRawShapeCompat>(
    name: string,
    shape: Shape | ToolAnnotations,
    callback: ShortCallback<[ShapeOutput<Shape>], Answer>,
  ): Registered;
  <Shape extends ZodRawShapeCompat>(
    name: string,
    description: string,
    shape: Shape | ToolAnnotations,
    callback: ShortCallback<[ShapeOutput<Shape>], Answer>,
  ): Registered;
  <Shape extends ZodRawShapeCompat>(
    name: string,
    shape: Shape,
    annotations: ToolAnnotations,
    callback: ShortCallback<[ShapeOutput<Shape>], Answer>,
  ): Registered;
  <Shape extends ZodRawShapeCompat>(
    name: string,
    description: string,
    shape: Shape,
    annotations: ToolAnnotations,
    callback: ShortCallback<[ShapeOutput<Shape>], Answer>,
  ): Registered;
}

interface ShortResourceMethod {
  (name: string, uri: string, callback: ShortCallback<[URL], ReadResourceResult>): RegisteredResource;
  (
    name: string,
    uri: string,
    metadata: ResourceMetadata,
    callback: ShortCallback<[URL], ReadResourceResult>,
  ): RegisteredResource;
  (
    name: string,
    template: ResourceTemplate,
    callback: ShortCallback<[URL, Variables], ReadResourceResult>,
  ): RegisteredResourceTemplate;
  (
    name: string,
    template: ResourceTemplate,
    metadata: ResourceMetadata,
    callback: ShortCallback<[URL, Variables], ReadResourceResult>,
  ): RegisteredResourceTemplate;
}

/**
 * For code that wraps how things are registered: gives a server the `tool()`, `prompt()` and `resource()` of
 * version 1, and every callback the flat fields of its context.
 */
export function withShortMethods<Target extends McpServer>(
  server: Target,
  convert: (shape: object) => unknown,
): Target {
  if (Reflect.has(server, "tool")) return server;
  const withFlatFields = (method: string) => {
    const register = Reflect.get(server, method) as (...args: unknown[]) => unknown;
    return (...parts: unknown[]): unknown => {
      const callback = parts.pop() as (...args: unknown[]) => unknown;
      return register.call(server, ...parts, (...args: unknown[]) =>
        callback(...args.slice(0, -1), withExtra(args[args.length - 1] as ServerContext)),
      );
    };
  };
  const settingsOf = (parts: unknown[], key: string): object => {
    const { inputSchema: shape, ...settings } = toolSettings(...parts.slice(0, -1));
    return { ...settings, [key]: shape && convert(shape) };
  };
  const registerTool = withFlatFields("registerTool");
  const registerPrompt = withFlatFields("registerPrompt");
  const registerResource = withFlatFields("registerResource");
  // As in version 1, `tool()` does not go through a wrapper that is put around `registerTool()`.
  return Object.assign(
    server,
    { registerTool, registerPrompt, registerResource },
    {
      tool: (name: string, ...parts: unknown[]) => registerTool(name, settingsOf(parts, "inputSchema"), parts.pop()),
      prompt: (name: string, ...parts: unknown[]) => registerPrompt(name, settingsOf(parts, "argsSchema"), parts.pop()),
      resource: (name: string, address: unknown, ...parts: unknown[]) =>
        registerResource(name, address, parts.length > 1 ? parts[0] : {}, parts.pop()),
    },
  );
}
declare module "@modelcontextprotocol/server" {
  interface McpServer {
    tool: ShortMethod<CallToolResult, RegisteredTool>;
    prompt: ShortMethod<GetPromptResult, RegisteredPrompt>;
    resource: ShortResourceMethod;
  }
}

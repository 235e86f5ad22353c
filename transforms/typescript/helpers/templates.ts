import { AsyncLocalStorage } from "node:async_hooks";
import { McpServer, Server } from "@modelcontextprotocol/server";
import { lowLevel } from "./modern-requests.ts";

export type AnyServer = McpServer | Server;
type Method = (...args: unknown[]) => unknown;

interface Copy {
  readonly template: AnyServer;
  readonly server: AnyServer;
  /** For the template, its low-level server and each thing registered on it: the copy's own. */
  readonly twins: Map<unknown, object>;
}

interface Recording {
  readonly template: AnyServer;
  readonly create: () => AnyServer;
  readonly steps: ((copy: Copy) => void)[];
  readonly connected: Set<Copy>;
}

const recordings = new WeakMap<AnyServer, Recording>();
const wrappers = new WeakSet<object>();
const servingCopy = new AsyncLocalStorage<Copy>();

/**
 * 2026-07-28 needs a new server for each request or connection. A template is set up once, as before, and `copyOf`
 * repeats its registrations on a new server. What a handler asks of the template goes to the copy that runs it.
 */
export class McpServerTemplate extends McpServer {
  constructor(...args: ConstructorParameters<typeof McpServer>) {
    super(...args);
    startRecording(this, () => new McpServer(...args));
  }
}

/**
 * 2026-07-28 needs a new server for each request or connection. A template is set up once, as before, and `copyOf`
 * repeats its handlers on a new server. What a handler asks of the template goes to the copy that runs it.
 */
export class ServerTemplate extends Server {
  constructor(...args: ConstructorParameters<typeof Server>) {
    super(...args);
    startRecording(this, () => new Server(...args));
  }
}

export function wrapMethods(owner: object, names: string, wrapper: (own: Method, name: string) => Method): void {
  for (const name of names.split(" ")) {
    const own: unknown = Reflect.get(owner, name);
    if (typeof own !== "function")
      throw new Error(`This version of the MCP SDK has no ${name}(), which mcp-compat needs`);
    const wrapped = wrapper((own as Method).bind(owner), name);
    wrappers.add(wrapped);
    Reflect.set(owner, name, wrapped);
  }
}

export function callMethod(owner: object | undefined, name: string, args: unknown[]): unknown {
  return owner && Reflect.apply(Reflect.get(owner, name) as Method, owner, args);
}

function boundTo(copy: Copy, value: unknown): unknown {
  if (typeof value !== "function") return value;
  return (...args: unknown[]) => servingCopy.run(copy, () => (value as Method)(...args));
}

function startRecording(template: AnyServer, create: () => AnyServer): void {
  const recording: Recording = { template, create, steps: [], connected: new Set() };
  const server = lowLevel(template);
  recordings.set(template, recording).set(server, recording);

  // `registerTool` calls `setRequestHandler` and announces the change. Each copy does that for itself.
  let isSettingUp = false;
  const record = (owner: object, names: string): void =>
    wrapMethods(owner, names, (own, name) => (...args) => {
      if (isSettingUp) return own(...args);
      isSettingUp = true;
      let result: unknown;
      try {
        result = own(...args);
      } finally {
        isSettingUp = false;
      }
      const step = (copy: Copy): void => {
        const twin = callMethod(
          copy.twins.get(owner),
          name,
          args.map((arg) => boundTo(copy, arg)),
        );
        if (result && twin) copy.twins.set(result, twin as object);
      };
      recording.steps.push(step);
      recording.connected.forEach(step);
      if (result) record(result as object, "update");
      return result;
    });
  if (template !== server) record(template, "registerTool registerPrompt registerResource");
  record(server, "setRequestHandler removeRequestHandler setNotificationHandler removeNotificationHandler");
  record(server, "registerCapabilities use");

  // Outside a request, a notification is for every client, and a question for the only one.
  const audience = (): Server[] => {
    const copy = servingCopy.getStore();
    return (copy?.template === template ? [copy] : [...recording.connected]).map((one) => lowLevel(one.server));
  };
  wrapMethods(server, "notification sendLoggingMessage", (own, name) => async (...args) => {
    if (Reflect.get(Server.prototype, "transport", server)) await own(...args);
    else if (audience().length === 0 && name === "sendLoggingMessage") console.error(args[0]);
    else if (!isSettingUp) await Promise.all(audience().map((copy) => callMethod(copy, name, args)));
  });
  const questions = "elicitInput createMessage listRoots ping request createElicitationCompletionNotifier";
  wrapMethods(
    server,
    `getClientVersion getClientCapabilities getNegotiatedProtocolVersion ${questions}`,
    (own, name) =>
      (...args) => {
        const [only, ...others] = audience();
        return only && others.length === 0 ? callMethod(only, name, args) : own(...args);
      },
  );
  Object.defineProperty(server, "transport", {
    get: () => Reflect.get(Server.prototype, "transport", server) ?? audience()[0]?.transport,
  });
  wrapMethods(server, "close", (own) => async () => {
    await Promise.all([...recording.connected].map((copy) => copy.server.close()));
    await own();
  });
}

/** A wrapper around registering has had its effect. Any other would be lost, and may be a guard. */
function refusePatches(template: object, copy: object): void {
  for (const [name, value] of Object.entries(template)) {
    const isPatch =
      typeof Reflect.get(Object.getPrototypeOf(copy), name, copy) === "function" && !wrappers.has(value as Method);
    if (isPatch && !/^(register|set\w+Handler$|close$)/.test(name))
      throw new Error(`The template's ${name}() is replaced, and its copies would not be. Use onEachCopy().`);
  }
}

/** A new server with everything that was registered on a template. Its end is not the template's. */
export function copyOf(template: AnyServer): AnyServer {
  const recording = recordings.get(template);
  if (!recording) throw new TypeError("This server was not constructed as a template");
  const server = recording.create();
  const [source, target] = [lowLevel(template), lowLevel(server)];
  const owner = recording.template;
  refusePatches(owner, server);
  refusePatches(source, target);
  const copy: Copy = {
    template: owner,
    server,
    twins: new Map<unknown, object>([
      [owner, server],
      [source, target],
    ]),
  };
  for (const step of recording.steps) step(copy);
  for (const hook of ["onerror", "oninitialized", "fallbackRequestHandler", "fallbackNotificationHandler"]) {
    const value: unknown = Reflect.get(source, hook);
    if (value) Reflect.set(target, hook, boundTo(copy, value));
  }
  wrapMethods(target, "connect", (own) => (transport) => {
    recording.connected.add(copy);
    return own(transport);
  });
  target.onclose = () => void recording.connected.delete(copy);
  return server;
}

/** Like `copyOf`, for a template that is made for one connection, and so ends with it. */
export function onlyCopyOf(template: AnyServer): AnyServer {
  const server = copyOf(template);
  const target = lowLevel(server);
  const { onclose } = target;
  target.onclose = () => {
    onclose?.();
    lowLevel(template).onclose?.();
  };
  return server;
}

/** Does something to each copy of a template, in its turn among the registrations. */
export function onEachCopy<Template extends AnyServer>(
  template: Template,
  adapt: (copy: Template) => unknown,
): Template {
  recordings.get(template)?.steps.push(({ twins }) => adapt(twins.get(template) as Template));
  return template;
}

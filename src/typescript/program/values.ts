import type { FunctionNode } from "./syntax.ts";
import type { ts } from "./ts.ts";

export type SdkRole =
  /** An `McpServer`. */
  | "server"
  /** A low-level `Server`, alone or as `mcpServer.server`. */
  | "protocol"
  | "transport"
  | "client"
  /** A `ResourceTemplate`. */
  | "template"
  /** What registering a tool, prompt or resource returns. */
  | "registration"
  /** A handler's last parameter: `extra` in v1, `ctx` in v2. */
  | "context"
  /** What `createMcpHandler` returns. */
  | "http-handler"
  /** What `serveStdio` returns. */
  | "stdio-handle"
  /** The id of a 2025 session, or a string that is built from it. */
  | "session-id"
  /** The string "Mcp-Session-Id", in any case. */
  | "session-header";

/** Something of MCP's, or a member of it. */
export interface SdkValue {
  readonly kind: "sdk";
  readonly role: SdkRole;
  /** The member, such as "mcpReq.log" or "getClientVersion().name". Empty for the thing itself. */
  readonly path: string;
  /** The expression or parameter that it comes from. Undefined if only a type says what it is. */
  readonly site: ts.Node | undefined;
  /** The SDK's class, for what was constructed or typed. */
  readonly className?: string;
}

/** An export of another package, or something reached from one. Globals have the module "global". */
export interface ExternalValue {
  readonly kind: "external";
  /** As it was imported, without "node:". */
  readonly module: string;
  /** Such as "z.object()" or "process.env". Empty for the module and its default export; "*" once it is too long. */
  readonly path: string;
}

export interface FunctionValue {
  readonly kind: "function";
  readonly node: FunctionNode;
  /** How many arguments `bind` has supplied. */
  readonly bound: number;
}

/** All instances of one of the project's classes are one value. */
export interface ClassValue {
  readonly kind: "class" | "instance";
  readonly node: ts.ClassLikeDeclaration;
}

/** Everything made by one literal or one `new` of a foreign class, or everything of one interface. */
export interface ObjectValue {
  readonly kind: "object";
  readonly node: ts.Node;
}

export interface ModuleValue {
  readonly kind: "module";
  readonly file: string;
}

/** Stands for whatever was passed, so that `first(x)` gives each caller its own `x` back. Never leaves the analysis. */
export interface ArgumentValue {
  readonly kind: "argument";
  readonly node: FunctionNode;
  readonly index: number;
}

/** What an expression may hold at run time. Values are unique, so `===` compares them. */
export type Value = SdkValue | ExternalValue | FunctionValue | ClassValue | ObjectValue | ModuleValue | ArgumentValue;

const MAX_PATH_STEPS = 6;
const LONGEST_PATH = new RegExp(`^(?:[^.(]*[.(]){${MAX_PATH_STEPS - 1}}`);

/** Adds ".name" or "()" to a path. A loop such as `node = node.next` would make paths without end. */
export function extendPath(path: string, step: string): string {
  if (path === "*" || LONGEST_PATH.test(path)) return "*";
  return path === "" || step === "()" ? path + step : `${path}.${step}`;
}

/** Makes each value once. */
export class ValuePool {
  readonly sessionIdSites = new Set<ts.Node | undefined>();
  // Few variants and many owners, so that most values need no map of their own.
  readonly #byVariant = new Map<string | number, Map<unknown, Value>>();
  readonly #byModule = new Map<string | number, Map<unknown, Value>>();
  readonly #extended = new Map<ExternalValue, Map<string, ExternalValue>>();

  /** What ".name" or "()" leads to. Most calls in a program repeat a few, such as `console.log()`. */
  extend(value: ExternalValue, step: string): ExternalValue {
    let steps = this.#extended.get(value);
    if (!steps) this.#extended.set(value, (steps = new Map()));
    let next = steps.get(step);
    if (!next) steps.set(step, (next = this.intern({ ...value, path: extendPath(value.path, step) })));
    return next;
  }

  intern<Made extends Value>(value: Made): Made {
    const variant = variantOf(value);
    const variants = value.kind === "external" ? this.#byModule : this.#byVariant;
    const values = variants.get(variant) ?? new Map<unknown, Value>();
    const owner = ownerOf(value);
    const known = values.get(owner);
    if (known) return known as Made;
    if (values.size === 0) variants.set(variant, values);
    values.set(owner, value);
    if (value.kind === "sdk" && value.role === "session-id") this.sessionIdSites.add(value.site);
    return value;
  }
}

/** With its owner, it tells a value from every other. */
function variantOf(value: Value): string | number {
  switch (value.kind) {
    case "sdk":
      return `${value.role} ${value.className} ${value.path}`;
    case "external":
      return value.module;
    case "function":
      return -1 - value.bound;
    case "argument":
      return value.index;
    default:
      return value.kind;
  }
}

function ownerOf(value: Value): unknown {
  if (value.kind === "external") return value.path;
  if (value.kind === "module") return value.file;
  return value.kind === "sdk" ? value.site : value.node;
}

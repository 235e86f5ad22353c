import { flatMap } from "../../core/flat-map.ts";
import { groupBy } from "../../core/group-by.ts";
import { isTestFile } from "../../core/test-files.ts";
import type { Module } from "../program/module.ts";
import type { Node } from "../program/node.ts";
import type { Program } from "../program/program.ts";
import { argumentOf, argumentsOf, callOf, decoratorsOf, functionOf, nameOf } from "../program/syntax.ts";
import { importedFiles } from "./workspace.ts";
import { helperSectionOf, isHelperCode } from "../writer/helper-section.ts";
import { type Entry, entriesOf } from "./entries.ts";
import { tableEntryOf } from "./handler-table.ts";
import { HIGH_LEVEL, INNER, LOW_LEVEL, STANDALONE } from "./sdk-facts.ts";

export type ServerKind = typeof HIGH_LEVEL | typeof LOW_LEVEL | typeof STANDALONE;

export interface Server {
  readonly kind: ServerKind;
  /** The call that makes it, which may be of a subclass. */
  readonly call: Node;
}

export interface Handler {
  readonly server: ServerKind;
  /** The registering method or keyword, such as "tool", "call_tool" or "on_call_tool", or a method's wire name. */
  readonly role: string;
  readonly fn: Node;
  /** The decorator or call that registers it. */
  readonly registration: Node;
}

const ASIDE_FOLDER = /^\/?(examples?|samples?|demos?|docs?|benchmarks?)\//;
const KINDS = [HIGH_LEVEL, LOW_LEVEL, STANDALONE] as const;
const REGISTERS = /^(mcp\.MCPServer\(\)|mcp\.Server\(\)|fastmcp\.FastMCP\(\))\.(?:add_)?(\w+)(?:\(\))?$/;
const INSIDE = /^mcp\.MCPServer\(\)\._(mcp|lowlevel)_server/;
const FROM_FUNCTION =
  /^(fastmcp|mcp)\..*\.(?:Function)?(Tool|Prompt|Resource)(?:Template)?\.from_function$|^(fastmcp)\.\w+\.(tool|prompt|resource)(?:\(\))?$/;
const HANDLER_ROLES =
  /^(tool|prompt|resource|completion|request_handler|(list|get|read|call|set|(un)?subscribe|progress)_\w+)$/;

/** The servers of a package, what is registered on them and where they are served. Tests and helper code hold none. */
export class Model {
  readonly servers: readonly Server[];
  /** In a package that makes no server, the names of the server classes that it offers to others. */
  readonly unmadeClasses: readonly Node[];
  readonly handlers: readonly Handler[];
  readonly entries: readonly Entry[];
  readonly #program: Program;
  /** The few calls of something from an SDK or the helper code. */
  readonly #sdkCalls: readonly Node[];
  readonly #nodes = new Map<string, readonly Node[]>();
  #handlersByFunction: Map<Node | undefined, Handler[]> | undefined;
  readonly #root: string;

  constructor(program: Program, root: string) {
    this.#program = program;
    this.#root = root;
    this.#sdkCalls = this.nodes("call").filter((call) => program.is(call.field("function"), /^(fast)?mcp/));
    this.servers = this.nodes("call").flatMap((call) => {
      const kind = kindMadeBy(program, call);
      return kind ? [{ kind, call }] : [];
    });
    this.handlers = this.#findHandlers();
    const classes = this.servers.length > 0 ? [] : this.nodes("class_definition");
    this.unmadeClasses = classes
      .flatMap((definition) => definition.field("name") ?? [])
      .filter((name) => kindOfClass(program, name) !== undefined);
    const makers = [...this.servers.map(({ call }) => call), ...this.unmadeClasses];
    this.entries = entriesOf(program, this.#sdkCalls, makers);
  }

  get mayServeHttp(): boolean {
    return this.entries.some(({ transport }) => transport !== "stdio");
  }

  isTest(file: string): boolean {
    return isTestFile(file, this.#root);
  }

  /** An example or a benchmark that neither holds a server nor is imported by other code. */
  isAside(file: string): boolean {
    const { modules, layout } = this.#program;
    const isInAsideFolder = (path: string): boolean => ASIDE_FOLDER.test(path.slice(this.#root.length));
    if (!isInAsideFolder(file)) return false;
    const serves = [...this.servers, ...this.entries].some(({ call }) => call.file === file);
    const isImported = modules.some(
      ({ file: importer, text }) =>
        !isInAsideFolder(importer) && !this.isTest(importer) && importedFiles(text, importer, layout).includes(file),
    );
    return !serves && !isImported && !this.handlers.some(({ fn }) => fn.file === file);
  }

  /** The nodes of these types in the server's own code. */
  nodes(...types: string[]): Node[] {
    const found = this.#nodes.get(types.join()) ?? this.nodesIn(this.#program.modules, ...types);
    this.#nodes.set(types.join(), found);
    return found.slice();
  }

  /** The same, in some modules only. */
  nodesIn(modules: readonly Module[], ...types: string[]): Node[] {
    return flatMap(modules, (module) => {
      const nodes = this.isTest(module.file) ? [] : module.nodes(...types);
      return helperSectionOf(module.root) ? nodes.filter((node) => !isHelperCode(node)) : nodes;
    });
  }

  /** Every `x.name` in the server's own code where x may be one of these library objects. */
  members(owners: string | readonly string[], ...names: string[]): Node[] {
    return membersOf(this.#program, owners, names).filter(({ file }) => !this.isTest(file));
  }

  /** The calls of those members. */
  calls(owners: string | readonly string[], ...names: string[]): Node[] {
    return this.members(owners, ...names).flatMap((member) => callOf(member) ?? []);
  }

  /** The calls in the server's own code of a function or class of the SDKs, or of the helper code. */
  callsOf(...paths: (string | RegExp)[]): Node[] {
    return this.#sdkCalls.filter((call) => paths.some((path) => this.#program.is(call.field("function"), path)));
  }

  /** Whether each server is handed to this function of the helper code as it is made. */
  isWrappedIn(helper: string): boolean {
    const wraps = (node: Node): boolean => {
      const outer = node.parent?.type === "argument_list" ? node.parent.parent : undefined;
      return outer !== undefined && (this.#program.is(outer.field("function"), `mcp_compat.${helper}`) || wraps(outer));
    };
    return this.servers.length > 0 && this.servers.every(({ call }) => wraps(call));
  }

  /** The handlers that may run a node. */
  handlersOf(node: Node): Handler[] {
    const byFunction = (this.#handlersByFunction ??= groupBy(this.handlers, ({ fn }) => fn));
    const reached = new Set([functionOf(node)]);
    for (const fn of reached) {
      if (!fn) continue;
      const isHandler = byFunction.has(fn);
      for (const user of [...this.#program.callersOf(fn), ...(isHandler ? [] : [fn])]) reached.add(functionOf(user));
    }
    const found = [...reached].flatMap((fn) => byFunction.get(fn) ?? []);
    return found.length > 1 ? this.handlers.filter(({ fn }) => reached.has(fn)) : found;
  }

  #findHandlers(): Handler[] {
    const program = this.#program;
    const decorated = this.nodes("function_definition").flatMap((fn) =>
      decoratorsOf(fn).flatMap((registration) =>
        rolesOf(program, registration).map((role) => ({ ...role, fn, registration })),
      ),
    );
    const passed = this.#sdkCalls.flatMap((registration) =>
      rolesOf(program, registration.field("function")).flatMap(({ server, role }) => {
        const method =
          role === "request_handler" ? program.constantOf(argumentOf(registration, "method", 0)) : undefined;
        const functions = argumentsOf(registration).all.flatMap((given) =>
          program.functionsOf(given.field("value") ?? given),
        );
        return functions.map((fn) => ({ server, role: String(method ?? role), fn, registration }));
      }),
    );
    const served = this.callsOf("mcp_compat.serve_tools").flatMap((registration) =>
      ["list_tools", "call_tool"].flatMap((role, index) =>
        program
          .functionsOf(argumentOf(registration, role, index + 1))
          .map((fn): Handler => ({ server: LOW_LEVEL, role, fn, registration })),
      ),
    );
    const keywords = this.servers.flatMap(({ kind, call }) =>
      [...argumentsOf(call).keywords].flatMap(([role, registration]) => {
        const functions = role.startsWith("on_") ? program.functionsOf(registration.field("value")) : [];
        return functions.map((fn) => ({ server: kind, role, fn, registration }));
      }),
    );
    const tabled = this.members([LOW_LEVEL, INNER], "request_handlers").flatMap((registration) =>
      program
        .functionsOf(tableEntryOf(program, registration)?.value)
        .map((fn): Handler => ({ server: LOW_LEVEL, role: "set_handler", fn, registration })),
    );
    return [...decorated, ...passed, ...served, ...keywords, ...tabled];
  }
}

function rolesOf(program: Program, expression: Node | undefined): Pick<Handler, "server" | "role">[] {
  return program.pathsOf(expression).flatMap((path) => {
    const [, owner, role = ""] = REGISTERS.exec(path.replace(INSIDE, LOW_LEVEL)) ?? [];
    const server = KINDS.find((kind) => kind === owner);
    if (server) return HANDLER_ROLES.test(role) ? [{ server, role }] : [];
    const [sdk, component] = FROM_FUNCTION.exec(path)?.slice(1).filter(Boolean) ?? [];
    return component ? [{ server: sdk === "mcp" ? HIGH_LEVEL : STANDALONE, role: component.toLowerCase() }] : [];
  });
}

/** The kind of server that a class is, or derives from. */
export function kindOfClass(program: Program, expression: Node | undefined): ServerKind | undefined {
  const classes = program
    .valuesOf(expression)
    .flatMap((value) => (value.kind === "class" ? program.ancestryOf(value.node) : [value]));
  return KINDS.find((kind) => classes.some((value) => value.kind === "external" && `${value.path}()` === kind));
}

function kindMadeBy(program: Program, call: Node): ServerKind | undefined {
  const callee = call.field("function");
  const isFactory = program.is(
    callee,
    /^fastmcp\.(FastMCP\.(from_openapi|from_fastapi|as_proxy)|server\.create_proxy)$/,
  );
  return isFactory ? STANDALONE : kindOfClass(program, callee);
}

/** Every `x.name`, in tests too, where x may be one of these library objects and the project does not define it. */
export function membersOf(program: Program, owners: string | readonly string[], names: readonly string[]): Node[] {
  const wanted = [owners].flat();
  return names
    .flatMap((name) => program.attributesNamed(name))
    .filter((member) => !isHelperCode(member) && isMemberOf(program, member, wanted));
}

export function isMemberOf(program: Program, member: Node, owners: readonly string[]): boolean {
  const object = member.field("object");
  const isSuper = program.valuesOf(object).some(({ kind }) => kind === "super");
  if (isSuper) return owners.some((owner) => program.is(member, `${owner}.${nameOf(member)}`));
  // A test may pass a fake of its own, and in production the object is still the library's.
  const isFake = ({ file }: Node): boolean => isTestFile(file, "") && !isTestFile(member.file, "");
  return program.pathsOf(object).some((path) => owners.includes(path)) && program.functionsOf(member).every(isFake);
}

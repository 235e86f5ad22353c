import { doubt, Refused } from "../../core/refusal.ts";
import type { Framework } from "../../spec/npm-frameworks.ts";
import type { Analysis } from "../model/analysis.ts";
import { optionOf } from "../model/options.ts";
import { thisContainer } from "../program/flow/classes.ts";
import type { Program } from "../program/program.ts";
import { bindingOf, isWritten } from "../program/scopes.ts";
import {
  descendants,
  fileOf,
  type FunctionNode,
  isFunctionNode,
  memberName,
  methodCall,
  ownDescendants,
  spanOf,
  unwrap,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";

/** A call that makes a Worker's route, with what the new route must be told. */
export interface WorkerRoute {
  readonly call: ts.CallExpression;
  /** Undefined for the default, "/mcp". */
  readonly path: ts.Node | undefined;
  readonly origin: ts.Node | undefined;
}

/** A Durable Object class that does nothing but make a server and register things on it. */
export interface Agent {
  readonly declaration: ts.ClassDeclaration & { readonly name: ts.Identifier };
  readonly base: ts.ExpressionWithTypeArguments;
  readonly server: ts.PropertyDeclaration & { readonly initializer: ts.Expression };
  readonly init: FunctionNode & { readonly body: ts.Block };
  /** Each `this.server`, `this.env` and `this.props`. */
  readonly reads: readonly ts.PropertyAccessExpression[];
  readonly routes: readonly WorkerRoute[];
}

/** All that a package does with a framework for Workers. */
export interface WorkerHosting {
  readonly agents: readonly Agent[];
  /** Those that are given a server, and never had sessions. */
  readonly handlers: readonly WorkerRoute[];
}

type Names = NonNullable<Framework["worker"]>;

const DEFAULT_BINDING = "MCP_OBJECT";

const blocked = (at: ts.Node, detail: string): Refused => new Refused("worker-agent", spanOf(at), detail);

/** Throws `Refused` unless each use of the framework is one that a plain route can stand in for. */
export function workerHostingOf(analysis: Analysis, loads: readonly ts.Node[], names: Names): WorkerHosting {
  const agents: Agent[] = [];
  const handlers: WorkerRoute[] = [];
  for (const { parent: statement } of loads) {
    const list = ts.isImportDeclaration(statement) ? statement.importClause?.namedBindings : undefined;
    if (!list || !ts.isNamedImports(list)) throw blocked(statement, "Import what is needed of this by name.");
    for (const { name, propertyName = name } of list.elements) {
      for (const use of bindingOf(name)?.references ?? []) {
        const { parent } = use;
        const isCalled = ts.isCallExpression(parent) && parent.expression === use;
        if (propertyName.text === names.agent && ts.isExpressionWithTypeArguments(parent))
          agents.push(agentOn(analysis, parent));
        else if (names.handlers.test(propertyName.text) && isCalled) handlers.push(handlerAt(analysis.program, parent));
        else throw blocked(use, `A route without the framework has nothing in the place of \`${use.text}\`.`);
      }
    }
  }
  return { agents, handlers };
}

function handlerAt(program: Program, call: ts.CallExpression): WorkerRoute {
  const [server, options] = call.arguments;
  const isNamedOrBuilt = server && (ts.isIdentifier(server) || ts.isCallExpression(server));
  if (!isNamedOrBuilt || program.sdkValuesOf(server, "server", "protocol").length === 0)
    throw blocked(server ?? call, "This is not known to be a server that this package builds.");
  checkKeys(options, /^(route|corsOptions)$/);
  return { call, path: optionOf(program, options, "route"), origin: originIn(program, options) };
}

function agentOn(analysis: Analysis, base: ts.ExpressionWithTypeArguments): Agent {
  const declaration = base.parent.parent;
  const isPlain =
    ts.isClassDeclaration(declaration) &&
    declaration.name !== undefined &&
    ts.isSourceFile(declaration.parent) &&
    declaration.heritageClauses?.length === 1 &&
    !declaration.modifiers?.some(({ kind }) => kind !== ts.SyntaxKind.ExportKeyword);
  if (!isPlain) throw blocked(base, "Only a plain, named class at the top of its file can become a function.");
  if (analysis.options.legacy === "keep") throw blocked(base, "Its sessions cannot stay: it runs only on version 1.");

  const members = declaration.members.filter((member) => !ts.isSemicolonClassElement(member));
  const server = members.filter(ts.isPropertyDeclaration).find((member) => memberName(member) === "server");
  const init = members.filter(ts.isMethodDeclaration).find((member) => memberName(member) === "init");
  const other = members.find((member) => member !== server && member !== init);
  if (other) throw blocked(other.name ?? other, "The class has more than its `server` and `init()`.");
  if (!server?.initializer || !init || !isFunctionNode(init) || !ts.isBlock(init.body))
    throw blocked(base, "The class must make its `server` in that field, and set it up in `init()`.");
  const [exit] = ownDescendants(init.body, ts.isReturnStatement);
  if (exit) throw blocked(exit, "The set-up must run to its end, where it will return the server.");
  const routes = routesTo(analysis, declaration.name);
  return { declaration, base, server, init, reads: [server, init].flatMap(readsIn), routes } as Agent;
}

function readsIn(member: ts.ClassElement): ts.PropertyAccessExpression[] {
  const isOwnObject = (node: ts.Node): node is ts.Expression =>
    (node.kind === ts.SyntaxKind.ThisKeyword || node.kind === ts.SyntaxKind.SuperKeyword) &&
    thisContainer(node) === member;
  return descendants(member, isOwnObject).map(({ parent }) => {
    const isRead = ts.isPropertyAccessExpression(parent) && /^this\.(server|env|props)$/.test(parent.getText());
    if (isRead && !isWritten(parent)) return parent;
    throw blocked(parent, "This needs the session's Durable Object, where each request will have a new server.");
  });
}

function routesTo(analysis: Analysis, name: ts.Identifier): WorkerRoute[] {
  const { program, isTest } = analysis;
  const binding = bindingOf(name);
  const isOnlyNamed = (use: ts.Node): boolean =>
    ts.isExportSpecifier(use.parent) || ts.isTypeReferenceNode(use.parent) || isTest(fileOf(use));
  const uses = (binding ? program.referencesOf(binding) : []).filter((use) => !isOnlyNamed(use));
  if (uses.length === 0) throw blocked(name, "Nothing in this package serves this class.");
  return uses.map((use) => {
    const call = use.parent.parent;
    const method = ts.isCallExpression(call) && methodCall(call)?.receiver === use ? methodCall(call)?.name : undefined;
    if (method === "serveSSE" || method === "mount")
      throw new Refused("framework-sse", spanOf(call), "This needs the Durable Object, which runs only on version 1.");
    if (method !== "serve" || !ts.isCallExpression(call)) throw blocked(use, "This needs the class to stay an agent.");
    return routeAt(analysis, call);
  });
}

function routeAt({ program, options: { waivers }, snapshot }: Analysis, call: ts.CallExpression): WorkerRoute {
  const [path, options] = call.arguments;
  if (!path || !/^(\/[\w.~-]+)+\/?$/.test(String(program.constantOf(path))))
    throw blocked(path ?? call, "This may be a pattern. Give the one path that is served, as a constant.");
  checkKeys(options, /^(binding|corsOptions)$/);
  const named = optionOf(program, options, "binding");
  const binding = named ? program.constantOf(named) : DEFAULT_BINDING;
  const direct = program.accesses.find((access) => memberName(access) === binding);
  const reached = direct && doubt("worker-agent", spanOf(direct), "This may reach the agent without its route.");
  if (reached && !waivers?.waives(snapshot, reached)) throw new Refused(reached.reason, reached, reached.detail);
  return { call, path, origin: originIn(program, options) };
}

function originIn(program: Program, options: ts.Node | undefined): ts.Node | undefined {
  const cors = optionOf(program, options, "corsOptions");
  checkKeys(cors, /^origin$/);
  return optionOf(program, cors, "origin");
}

function checkKeys(options: ts.Node | undefined, known: RegExp): void {
  if (!options) return;
  const object = ts.isExpression(options) ? unwrap(options) : options;
  const isKnown = (member: ts.Node): boolean => !isFunctionNode(member) && known.test(memberName(member) ?? "");
  const unknown = ts.isObjectLiteralExpression(object) ? object.properties.find((one) => !isKnown(one)) : object;
  if (unknown) throw blocked(unknown, "The new route has no such setting.");
}

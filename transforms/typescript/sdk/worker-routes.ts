import { workerHostings } from "../../../src/typescript/frameworks/frameworks.ts";
import type { Agent, WorkerRoute } from "../../../src/typescript/frameworks/worker-routes.ts";
import { bindingOf, scopesOf } from "../../../src/typescript/program/scopes.ts";
import { contains, descendants, fileOf, hasModifier } from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import { type Code, code, joined, literal, type Range, rangeOf } from "../../../src/typescript/writer/code.ts";
import { withComments } from "../../../src/typescript/writer/layout.ts";
import { member, objectOf } from "../hosting/statements.ts";
import type { Step, StepContext } from "../step.ts";

/** Serves a Worker's servers with the SDK's own handler, so that no version of the framework is in the way. */
export const replaceWorkerHosting: Step = (context) => {
  const { writer } = context;
  for (const { agents, handlers } of workerHostings(context)) {
    for (const agent of agents) replaceAgent(context, agent);
    for (const route of handlers) {
      const [server = ""] = route.call.arguments;
      writer.replace(route.call, code`${routeCode(context, route, code`() => ${server}`)}.fetch`);
    }
  }
};

function routeCode({ writer, options }: StepContext, { call, path, origin }: WorkerRoute, factory: Code): Code {
  const settings = [
    path ? member("path", path) : `path: ${literal("/mcp")}`,
    ...(origin ? [member("origin", origin)] : []),
    ...(options.legacy === "drop" ? ['legacy: "reject"'] : []),
  ];
  return code`${writer.helper(call, "workerRoute")}(${factory}, ${objectOf(settings)})`;
}

function replaceAgent(context: StepContext, agent: Agent): void {
  const { writer, note } = context;
  const { declaration, routes } = agent;
  const { text: name } = declaration.name;
  const factory = writer.freshName(declaration, "buildServer", `build${name}`);
  const isAway = ({ call }: WorkerRoute): boolean => fileOf(call) !== fileOf(declaration);
  const exported = hasModifier(declaration, ts.SyntaxKind.ExportKeyword) ? "export " : "";
  const durable = writer.importName(declaration, "cloudflare:workers", "DurableObject");
  writer.replace(declaration, [
    routes.some(isAway) ? "export " : "",
    factoryCode(context, agent, factory),
    "\n\n/** No longer used. It must stay exported until a migration deletes it, and its data with it. */\n",
    `${exported}class ${name} extends ${durable} {}`,
  ]);
  for (const route of routes) {
    const local = isAway(route) ? writer.importFromFile(route.call, fileOf(declaration), factory) : factory;
    writer.replace(route.call, routeCode(context, route, local));
  }
  note(
    `The Durable Object ${name} is now empty, and 2025 clients are served without sessions. To remove it, delete the class and its binding, and add a migration with \`deleted_classes\` to wrangler's configuration. That deletes its data, so it is left to you.`,
  );
}

function factoryCode({ writer }: StepContext, agent: Agent, factory: string): Code {
  const { declaration, base, server, init, reads } = agent;
  const used = new Set(reads.map(({ name }) => name.text));
  const names = new Map(["server", "env", "props"].map((field) => [field, localName(declaration, field)]));
  for (const read of reads) writer.replace(read, names.get(read.name.text) ?? "");
  const [env = "Cloudflare.Env", , props = "Record<string, unknown>"] = base.typeArguments ?? [];
  const typed = (type: Code): Code => writer.typed(declaration, () => code`: ${type}`);
  const parameters = [
    ...(used.has("env") ? [code`${names.get("env") ?? ""}${typed(env)}`] : []),
    ...(used.has("props") && !used.has("env") ? [code`_env${typed("unknown")}`] : []),
    ...(used.has("props") ? [code`${names.get("props") ?? ""}${typed(props)}`] : []),
  ];
  const isAsync = hasModifier(init, ts.SyntaxKind.AsyncKeyword);
  const made = server.type ?? (ts.isNewExpression(server.initializer) && server.initializer.expression.getText());
  const result = made ? typed(isAsync ? code`Promise<${made}>` : made) : "";
  const local = names.get("server") ?? "";
  const setUp = trimmed({ ...rangeOf(init.body), start: init.body.getStart() + 1, end: init.body.end - 1 });
  const steps = [
    code`${commentsOn(server)}const ${local} = ${server.initializer};`,
    ...(setUp ? [[commentsOn(init), setUp]] : []),
    `return ${local};`,
  ];
  const head = code`${isAsync ? "async " : ""}function ${factory}(${joined(parameters, ", ")})${result}`;
  return code`${head} {\n  ${joined(steps, "\n\n  ")}\n}`;
}

function commentsOn(member: ts.Node): Code {
  const comments = trimmed({ ...withComments(member), end: member.getStart() });
  return comments ? [comments, "\n  "] : "";
}

function trimmed({ source, start, end }: Range): Range | undefined {
  const text = source.text.slice(start, end);
  const first = text.search(/\S/);
  return first < 0 ? undefined : { source, start: start + first, end: start + text.trimEnd().length };
}

/** The field's own name, unless the class declares or uses another thing of that name. */
function localName(declaration: ts.Node, field: string): string {
  const { unresolved } = scopesOf(declaration.getSourceFile());
  const names = [
    ...descendants(declaration, ts.isIdentifier).filter(bindingOf),
    ...unresolved.filter((one) => contains(declaration, one)),
  ];
  let name = field;
  while (names.some(({ text }) => text === name)) name = `agent${name.replace(/^./, (first) => first.toUpperCase())}`;
  return name;
}

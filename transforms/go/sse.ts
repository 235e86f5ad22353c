import { Refused } from "../../src/core/refusal.ts";
import type { Entry } from "../../src/go/model/entries.ts";
import { argumentsOf, memberName, type Node, quoted, statementAround } from "../../src/go/program/syntax.ts";
import { proveSharedGuards } from "../../src/go/proofs/sse-mounts.ts";
import { indentOf } from "../../src/go/writer/layout.ts";
import { keptLimits } from "./limits.ts";
import { newStreamable, SSE_AND_HTTP, WITH_ENDPOINT } from "./mcp-go-helpers.ts";
import type { StepContext } from "./step.ts";

const NOTE =
  "The HTTP+SSE routes stay, and Streamable HTTP is served at /mcp behind the same checks. A proxy in front needs that route too.";

/** The text of a route for this path, with its guards as they are written. `served` takes the handler's place. */
function routeText(route: Node, path: string, handler: Node, served: string): string {
  const { source, start, end, text } = argumentsOf(route)[1] ?? handler;
  const guarded = route.contains(handler)
    ? source.slice(start, handler.start) + served + source.slice(handler.end, end)
    : text;
  return `${route.field("function")?.text}(${path}, ${guarded})`;
}

/** A name for a value that is now needed twice. Anything but a variable or a field is put into one first. */
function nameFor({ writer }: StepContext, value: Node, wanted: string): string {
  if (/^[\w.]+$/.test(value.text)) return value.text;
  const statement = statementAround(value);
  const isMovable =
    statement &&
    /^(short_var_declaration|(assignment|expression|return|if)_statement)$/.test(statement.type) &&
    !/`[^`]*\n/.test(value.text);
  if (!isMovable || statement.field("alternative")?.contains(value))
    throw new Refused("sse-route", value, `Put ${quoted(value)} into a variable.`);
  const name = writer.freeName(value, wanted);
  const moved = value.text.replaceAll(`\n${indentOf(value)}`, `\n${indentOf(statement)}`);
  writer.insert(value.file, statement.start, `${name} := ${moved}\n${indentOf(statement)}`);
  writer.replace(value, name);
  return name;
}

export function addMcpGoEndpoint(context: StepContext, entry: Entry): void {
  const { analysis, entries, writer, note } = context;
  const { call } = entry;
  const { mount, contextOption } = proveSharedGuards(analysis, entries, entry);
  const [callee, [server], [contextFunc]] = [
    call.field("function"),
    argumentsOf(call),
    contextOption ? argumentsOf(contextOption) : [],
  ];
  if (!callee || !server) return;
  if (mount && !statementAround(call)?.parent?.contains(mount.handler))
    throw new Refused("sse-route", mount.handler, "The handler is served away from where it is made.");
  const limits = keptLimits(analysis, { sdk: "mcp-go", transport: "http" }).map((option) => `server.${option}`);
  const given = [
    nameFor(context, server, "mcpServer"),
    contextFunc ? nameFor(context, contextFunc, "contextFunc") : "nil",
  ];
  const streamable = `${writer.helper(call, newStreamable(limits))}(${given.join(", ")})`;
  note(NOTE);
  if (!mount) {
    writer.replace(callee, writer.helper(call, SSE_AND_HTTP));
    return writer.insert(call.file, server.end, `, ${streamable}`);
  }
  const { route, handler } = mount;
  if (route)
    writer.addAfter(route, [
      routeText(route, '"/mcp"', handler, memberName(handler) === "ServeHTTP" ? `${streamable}.ServeHTTP` : streamable),
    ]);
  if (route?.contains(handler)) return;
  writer.insert(call.file, handler.start, `${writer.helper(call, WITH_ENDPOINT)}(`);
  writer.insert(call.file, handler.end, `, ${streamable})`);
}

/** go-sdk's new handler serves both transports, so it only has to be reached at /mcp. */
export function addGoSdkRoute({ analysis, entries, writer, note }: StepContext, entry: Entry): void {
  const { route, handler = entry.call } = proveSharedGuards(analysis, entries, entry).mount ?? {};
  const [path] = route ? argumentsOf(route) : [];
  note(NOTE);
  if (!route || !path || analysis.program.constantOf(path) === "/mcp") return;
  if (!route.contains(entry.call)) return writer.addAfter(route, [routeText(route, '"/mcp"', handler, handler.text)]);

  // The handler is made inside its route, and needs a name to be shared.
  if (indentOf(handler) !== indentOf(route))
    throw new Refused("sse-route", handler, "Put the handler into a variable, so that /mcp can share it.");
  const name = writer.freeName(route, "mcpHandler");
  const routes = [path.text, '"/mcp"'].map((each) => `\n${indentOf(route)}${routeText(route, each, entry.call, name)}`);
  writer.replace({ ...route.span, end: entry.call.start }, `${name} := `);
  writer.replace({ ...route.span, start: entry.call.end }, routes.join(""));
}

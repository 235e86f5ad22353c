import { isRefusal } from "../../../src/analysis/proof.ts";
import type { Analysis } from "../../../src/python/model/analysis.ts";
import type { Node } from "../../../src/python/program/node.ts";
import { argumentOf, argumentsOf, nameOf } from "../../../src/python/program/syntax.ts";
import { entriesChoosingSse, proveEndpoint, sseOnlyEntries, type SseRoute } from "../../../src/python/proofs/sse.ts";
import { lineStart } from "../../../src/python/writer/text.ts";
import type { StepContext } from "../step.ts";

/** These name or describe the old route, and guard nothing. */
const OWN_KEYWORDS = /^(methods|name|operation_id|response_class|summary|description)$/;

/** Whether an app that the SDK builds for HTTP+SSE gains a Streamable HTTP endpoint. */
export function gainsEndpoint(analysis: Analysis): boolean {
  const hasFixedSse = analysis.model.entries.some(({ transport }) => transport === "sse");
  const entries = hasFixedSse ? sseOnlyEntries(analysis) : entriesChoosingSse(analysis);
  const proofs = entries.map((entry) => proveEndpoint(analysis, entry));
  return proofs.every((proof) => !isRefusal(proof)) && proofs.some((proof) => !isRefusal(proof) && !proof.route);
}

/** A handler that opens the stream by hand takes the new endpoint's POSTs too, so that its checks run for them. */
export function addEndpoints(context: StepContext): void {
  const proofs = sseOnlyEntries(context).map((entry) => proveEndpoint(context, entry));
  const routes = proofs.flatMap((proof) => (isRefusal(proof) ? [] : (proof.route ?? [])));
  if (proofs.some(isRefusal)) return;
  for (const route of new Map(routes.map((one) => [one.opening, one])).values()) {
    answerPosts(context, route);
    copyRoute(context, route);
  }
  for (const path of new Set([...routes.map((route) => route.path), ...(gainsEndpoint(context) ? ["/mcp"] : [])]))
    context.note(
      `The HTTP+SSE server now answers at ${path} too. A proxy that guards /sse by its path must guard ${path}.`,
    );
}

function marginOf({ source, start }: Node): string {
  return /^[ \t]*/.exec(source.slice(lineStart(source, start), start))?.[0] ?? "";
}

function answerPosts({ program, writer }: StepContext, { opening, connect, run, security }: SseRoute): void {
  const asgi = argumentsOf(connect).all.map((argument) => (argument.field("value") ?? argument).text);
  const server = run.field("function")?.field("object");
  const isInner = nameOf(server ?? run) === "_mcp_server";
  const options = argumentOf(run, "initialization_options", 2);
  const made = options && program.resolve(options);
  const isDefault =
    !made ||
    (nameOf(made.field("function") ?? made) === "create_initialization_options" && argumentsOf(made).all.length === 0);
  const given = [
    isInner ? `${server?.field("object")?.text}._lowlevel_server` : server?.text,
    ...asgi,
    ...(security ? [`security=${security.text}`] : []),
    ...(isDefault || !options ? [] : [`options=${options.text}`]),
  ];
  const helper = writer.helper(opening, { part: "endpoint", name: "serve_streamable_http" });
  const [margin, inner] = [marginOf(opening), marginOf(run)];
  const test = `${asgi[0]}[${writer.string(opening, "method")}] == ${writer.string(opening, "POST")}`;
  const list = given.join(", ");
  const isLong = `${inner}return await ${helper}(${list})`.length > 88;
  const step = inner.slice(margin.length);
  const call = `${helper}(${isLong ? `\n${inner}${step}${list}\n${inner}` : list})`;
  writer.wrap(opening, `if ${test}:\n${inner}return await ${call}\n${margin}`);
}

function copyRoute({ writer }: StepContext, { route, routePath, path }: SseRoute): void {
  const callee = route.field("function");
  const isGet = callee && nameOf(callee) === "get";
  const kept = argumentsOf(route).all.filter(
    (argument) => !(argument.type === "keyword_argument" && OWN_KEYWORDS.test(nameOf(argument) ?? "")),
  );
  const given = kept.map((argument) =>
    argument.contains(routePath)
      ? argument.source.slice(argument.start, routePath.start) + writer.string(route, path)
      : argument.text,
  );
  const methods = isGet ? [] : [`methods=[${writer.string(route, "POST")}]`];
  const copy = `${isGet ? callee.text.replace(/get$/, "post") : callee?.text}(${[...given, ...methods].join(", ")})`;
  const startsLine = lineStart(route.source, route.start) + marginOf(route).length === route.start;
  if (route.parent?.type === "decorator") writer.wrap(route, `${copy}\n${marginOf(route)}@`);
  else if (route.parent?.type === "expression_statement") writer.insertAfter(route, copy);
  else writer.wrap(route, `${copy},${startsLine ? `\n${marginOf(route)}` : " "}`);
}

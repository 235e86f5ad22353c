import { doubt } from "../../core/refusal.ts";
import type { Finding } from "../../core/finding.ts";
import { type Analysis, finding } from "../model/analysis.ts";
import { callTaking, containerKeyedBy, takesRequest } from "../model/uses.ts";
import type { Node } from "../program/node.ts";
import { isTarget } from "../program/scopes.ts";
import { assignedTo, functionOf, nameOf, stringOf } from "../program/syntax.ts";

/** The function that is given the request, of those around a node. */
function middlewareOf({ model }: Analysis, node: Node): Node | undefined {
  const fn = functionOf(node);
  if (!fn || model.handlersOf(node).length > 0) return undefined;
  for (let outer: Node | undefined = fn; outer; outer = functionOf(outer)) if (takesRequest(outer)) return outer;
  return undefined;
}

/** `params["_meta"] = {...}` loses the version, and another `name` no longer agrees with the `Mcp-Name` header. */
function requestRewrites(analysis: Analysis): Node[] {
  const { program, model } = analysis;
  return model.nodes("string").flatMap((key) => {
    const container = /^(_meta|name|uri)$/.test(stringOf(key) ?? "") ? containerKeyedBy(key) : undefined;
    if (!container || !/\bparams\b/.test(container.text + program.resolve(container).text)) return [];
    const access = key.role === "subscript" ? key.parent : callTaking(key);
    const value = access && assignedTo(access);
    const isRemoved = access?.parent?.type === "delete_statement" || nameOf(access?.field("function") ?? key) === "pop";
    const keepsOld = stringOf(key) === "_meta" && value && /["']_meta["']/.test(program.resolve(value).text);
    return access && (isRemoved || (isTarget(access) && !keepsOld)) && middlewareOf(analysis, access) ? access : [];
  });
}

/** Code that works on the body of an answer and knows only events. Most 2026-07-28 answers are plain JSON. */
function eventFilters(analysis: Analysis): Node[] {
  const { program, model } = analysis;
  const bodies = [
    ...model.nodes("attribute").filter((member) => nameOf(member) === "body_iterator"),
    ...model
      .nodes("string")
      .filter((string) => stringOf(string) === "http.response.body" && string.parent?.type === "comparison_operator"),
  ];
  return bodies.filter((body) => {
    const middleware = middlewareOf(analysis, body);
    const spelled = [...program.reachableFrom(middleware ? [middleware] : [])]
      .flatMap((fn) => fn.descendants("string"))
      .map((string) => stringOf(string) ?? "");
    return spelled.some((it) => /^(text\/event-stream|data: ?$)/.test(it)) && !spelled.includes("application/json");
  });
}

/** What the project's own HTTP middleware takes for granted of a 2025 client's requests and their answers. */
export function detectMiddleware(analysis: Analysis): Finding[] {
  const { program, model, options } = analysis;
  if (!model.mayServeHttp) return [];
  const rewritten = "A 2026-07-28 request fails if its `_meta` is replaced, or its name and headers disagree.";
  const filtered = "This knows answers as events, and a 2026-07-28 client gets most as plain JSON.";
  return [
    ...requestRewrites(analysis).map((at) => doubt("unported-api", at, rewritten)),
    ...eventFilters(analysis).map((at) => doubt("unported-api", at, filtered)),
  ]
    .filter((refusal) => !options.waivers?.waives(program.snapshot, refusal))
    .map((refusal) => finding("legacy-entry", "error", refusal, refusal.detail, refusal));
}

import { type Refusal, refuse } from "../../core/refusal.ts";
import type { Analysis } from "../model/analysis.ts";
import { callTaking, finalUsesOf, isLogging, takesRequest } from "../model/uses.ts";
import type { Node } from "../program/node.ts";
import type { Program } from "../program/program.ts";
import { argumentOf, argumentsOf, callOf, functionOf, nameOf, operatorOf, stringOf } from "../program/syntax.ts";

/** Middleware whose source is not in sight, and that is no part of the framework, may go by the path. */
export function unknownWrapper({ program }: Analysis, call: Node): Refusal | undefined {
  const listed = argumentOf(call, "middleware");
  const items = listed ? program.resolve(listed).children : [];
  const wrappers = [...items, ...finalUsesOf(program, call).flatMap((use) => callTaking(use) ?? [])];
  const isKnown = (wrapper: Node): boolean => {
    const callee = wrapper.field("function") ?? wrapper;
    return program
      .valuesOf(callee)
      .some(
        (value) => value.kind !== "external" || /^(starlette|fastapi|uvicorn|hypercorn|fastmcp)\b/.test(value.path),
      );
  };
  const unknown = wrappers.find((wrapper) => !isKnown(wrapper));
  return unknown && refuse("sse-route", unknown, "This may guard the old routes by their paths.");
}

/** A look at the request's path or verb that may come out otherwise for the new endpoint than for the old two. */
export function guardByRoute(
  { program, model }: Analysis,
  oldPaths: readonly string[],
  path: string,
): Refusal | undefined {
  const isOfRequest = (node: Node): boolean =>
    !program.is(node, /^(os|sys|pathlib|httpx2?|requests|aiohttp|urllib|(fast)?mcp)\b/) &&
    model.handlersOf(node).length === 0;
  const keyOf = (node: Node): string | undefined =>
    node.type === "attribute"
      ? nameOf(node)
      : stringOf(
          node.field("subscript") ??
            (nameOf(node.field("function") ?? node) === "get" ? argumentsOf(node).positional[0] : undefined),
        );
  const reads = model
    .nodes("attribute", "subscript", "call")
    .filter(
      (node) =>
        /^(path|raw_path|method|url)$/.test(keyOf(node) ?? "") && takesRequest(functionOf(node)) && isOfRequest(node),
    );
  const uneven = reads.flatMap((read) => {
    const values = keyOf(read) === "method" ? ["GET", "POST"] : [...oldPaths, path];
    const isStep = (use: Node): boolean =>
      keyOf(read) === "url" && use.role === "object" && nameOf(use.parent ?? use) === "path";
    return finalUsesOf(program, read).filter((use) => !isStep(use) && !treatsAlike(program, use, values));
  });
  const isOld = (text: string | undefined): boolean =>
    text !== undefined &&
    text.length > 1 &&
    oldPaths.some((old) => old.startsWith(text.replace(/^\^|\/?[.*$]*$/g, ""))) &&
    /^\^?\/\w/.test(text) &&
    !path.startsWith(text);
  const isConfigured = (use: Node): boolean => {
    const call = use.ancestor("call");
    return (
      call !== undefined &&
      /middleware/i.test(call.field("function")?.text ?? "") &&
      !/^(Route|Mount)$/.test(nameOf(call.field("function") ?? call) ?? "")
    );
  };
  const named = model
    .nodes("string")
    .filter((string) => isOld(stringOf(string)))
    .flatMap((string) => finalUsesOf(program, string.parent?.type.match(/^(list|set|tuple)$/) ? string.parent : string))
    .filter(isConfigured);
  const [guard] = [...uneven, ...named];
  return (
    guard &&
    refuse("sse-route", guard, `This goes by the path or the verb, and may treat POST ${path} unlike the old routes.`)
  );
}

/** Whether a use of the path or verb is a log, or a test that comes out the same for each of some values. */
function treatsAlike(program: Program, use: Node, values: readonly string[]): boolean {
  const taker = callTaking(use);
  if (taker && isLogging(program, taker)) return true;
  const { parent } = use;
  const prefixTest = parent && nameOf(parent) === "startswith" ? callOf(parent) : undefined;
  const other = prefixTest
    ? argumentsOf(prefixTest).positional[0]
    : parent?.type === "comparison_operator"
      ? parent.children.find((side) => side !== use)
      : undefined;
  const resolved = other && program.resolve(other);
  if (!parent || !resolved) return false;
  const isListed = /^(list|tuple|set)$/.test(resolved.type);
  const texts = (isListed ? resolved.children : [resolved]).map((item) => program.constantOf(item));
  const isPart = !prefixTest && !isListed && operatorOf(parent).endsWith("in");
  const holds = (value: string): boolean =>
    texts.some((text) =>
      prefixTest ? value.startsWith(String(text)) : isPart ? value.includes(String(text)) : value === text,
    );
  return texts.every((text) => typeof text === "string") && new Set(values.map(holds)).size === 1;
}

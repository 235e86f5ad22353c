import { posix } from "node:path";
import type { Finding } from "../../core/finding.ts";
import { ROUTING_HEADERS, SESSION_HEADER } from "../../spec/revision.ts";
import { frameworkEntries } from "../frameworks/frameworks.ts";
import { routeHandlersOf } from "../frameworks/route-handlers.ts";
import { functionsLeadingTo } from "../program/call-graph.ts";
import { optionOf } from "../model/options.ts";
import type { Program } from "../program/program.ts";
import { descendants, fileOf, memberName, methodCall, nodesOfKind, spanOf } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Analysis, Detector } from "../model/analysis.ts";

/** A fixed list of allowed request headers that a browser's 2026-07-28 request would not pass. */
export interface CorsList {
  /** Where it is given to a response or to a CORS library. */
  readonly use: ts.Node;
  /** The array or string that spells it out, or its last part. */
  readonly literal: ts.ArrayLiteralExpression | ts.StringLiteralLike | ts.TemplateExpression;
  readonly names: readonly string[];
  readonly missing: readonly string[];
}

/** How a kind of list is given: as a response header, or as an option of a CORS library. */
interface ListKind {
  readonly header: string;
  readonly options: readonly string[];
}

const ALLOWED: ListKind = { header: "access-control-allow-headers", options: ["allowedHeaders", "allowHeaders"] };
const EXPOSED: ListKind = { header: "access-control-expose-headers", options: ["exposedHeaders", "exposeHeaders"] };
const METHODS: ListKind = { header: "access-control-allow-methods", options: [] };
/** In Next.js and SvelteKit, such a file is one route. */
const ROUTE_FILE = /(^|\/)(app\/(.*\/)?route|\+server)\.[jt]sx?$/;
const ROUTING = /^(use|all|get|post|put|delete|options|route)$/;

export const detectCorsLists: Detector = (analysis) =>
  corsListsOf(analysis).map(({ use, missing }): Finding => ({
    ...spanOf(use),
    rule: "cors-headers",
    severity: "error",
    message: `This CORS list lacks ${missing.join(", ")}, so a browser's preflight for a 2026-07-28 request fails.`,
  }));

export function corsListsOf(analysis: Analysis): CorsList[] {
  const { program } = analysis;
  const uses = usesOf(analysis, ALLOWED);
  if (uses.size === 0 || !servesHttp(analysis)) return [];
  return [...uses].flatMap((use) =>
    literalsOf(program, use).flatMap(({ literal, names }): CorsList[] => {
      const lower = names.map((name) => name.toLowerCase());
      const missing = ROUTING_HEADERS.filter((header) => !lower.includes(header.toLowerCase()));
      const isForMcp =
        lower.some((name) => name.startsWith("mcp-")) || !(barsPosts(program, use) || guardsOtherRoute(analysis, use));
      return missing.length > 0 && names.length > 0 && !names.includes("*") && isForMcp
        ? [{ use, literal, names, missing }]
        : [];
    }),
  );
}

/** The lists, of allowed or of exposed headers, that name the session header. */
export function sessionListsOf(analysis: Analysis): (Pick<CorsList, "use" | "literal"> & { isExposed: boolean })[] {
  return [ALLOWED, EXPOSED].flatMap((kind) =>
    [...usesOf(analysis, kind)].flatMap((use) =>
      literalsOf(analysis.program, use)
        .filter(({ names }) => names.some((name) => name.toLowerCase() === SESSION_HEADER))
        .map(({ literal }) => ({ use, literal, isExposed: kind === EXPOSED })),
    ),
  );
}

function usesOf({ program, isTest }: Analysis, kind: ListKind): Set<ts.Node> {
  const candidates = program.trees.filter(
    ({ fileName, text }) => !isTest(fileName) && /(allow|expose)(e?d)?[-_]?headers|cors/i.test(text),
  );
  return new Set(
    candidates.flatMap((tree) => [...headerValues(program, tree, kind), ...libraryOptions(program, tree, kind)]),
  );
}

function servesHttp(analysis: Analysis): boolean {
  const { model, program, isTest } = analysis;
  if (frameworkEntries(analysis).some(({ transport }) => transport === "http")) return true;
  if (model.entries.length > 0)
    return model.entries.some(({ transport }) => transport === "http" || transport === "sse");
  const dispatchesByHand = (tree: ts.SourceFile): boolean =>
    !isTest(tree.fileName) &&
    descendants(tree, ts.isStringLiteralLike).some(
      ({ text, parent }) =>
        text === "tools/list" && !(ts.isPropertyAssignment(parent) && memberName(parent) === "method"),
    );
  return frameworkEntries(analysis).length > 0 || (model.servers.length === 0 && program.trees.some(dispatchesByHand));
}

/** What follows the header's name: in a call, a pair, an object or an assignment. */
function headerValues(program: Program, tree: ts.Node, { header }: ListKind): ts.Node[] {
  const isName = (node: ts.Node | undefined): boolean =>
    node !== undefined && String(program.constantOf(node)).toLowerCase() === header;
  const valueAfter = (node: ts.Node): ts.Node | undefined => {
    const list = ts.isCallExpression(node)
      ? node.arguments
      : ts.isArrayLiteralExpression(node)
        ? node.elements
        : undefined;
    if (list) return list.length === 2 && isName(list[0]) ? list[1] : undefined;
    if (ts.isPropertyAssignment(node))
      return isName(ts.isComputedPropertyName(node.name) ? node.name.expression : node.name)
        ? node.initializer
        : undefined;
    const isWrite = ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.EqualsToken;
    return isWrite && ts.isElementAccessExpression(node.left) && isName(node.left.argumentExpression)
      ? node.right
      : undefined;
  };
  const { ArrayLiteralExpression, BinaryExpression, CallExpression, PropertyAssignment } = ts.SyntaxKind;
  return nodesOfKind(tree, CallExpression, ArrayLiteralExpression, PropertyAssignment, BinaryExpression).flatMap(
    (node) => valueAfter(node) ?? [],
  );
}

/** `cors(options)`, `app.register(cors, options)` and `app.enableCors(options)`. */
function libraryOptions(program: Program, tree: ts.SourceFile, kind: ListKind): ts.Node[] {
  const isCors = (node: ts.Node): boolean =>
    program.externalsOf(node).some(({ module, path }) => /(^|[/-])cors$/.test(module) || path.endsWith("enableCors"));
  return descendants(tree, ts.isCallExpression).flatMap((call) => {
    if (![call.expression, ...call.arguments.slice(0, 1)].some(isCors)) return [];
    return call.arguments.flatMap((options) => kind.options.flatMap((name) => optionOf(program, options, name) ?? []));
  });
}

type Spelt = Pick<CorsList, "literal" | "names">;

/** Each list that an expression may be. One with a part that is not known may hold anything, and is left out. */
function literalsOf(program: Program, expression: ts.Node): Spelt[] {
  const node = program.resolve(expression);
  if (ts.isConditionalExpression(node))
    return [node.whenTrue, node.whenFalse].flatMap((branch) => literalsOf(program, branch));
  const { receiver, name } = (ts.isCallExpression(node) && methodCall(node)) || {};
  if (receiver && name === "join") return literalsOf(program, receiver);
  if (ts.isArrayLiteralExpression(node)) {
    const parts = node.elements.map((element) =>
      literalsOf(program, ts.isSpreadElement(element) ? element.expression : element),
    );
    return parts.every((part) => part.length > 0)
      ? [{ literal: node, names: parts.flat().flatMap(({ names }) => names) }]
      : [];
  }
  const text = program.constantOf(node);
  const last = ts.isBinaryExpression(node) ? program.resolve(node.right) : node;
  if (typeof text !== "string" || !(ts.isStringLiteralLike(last) || ts.isTemplateExpression(last))) return [];
  return [
    {
      literal: last,
      names: text
        .split(",")
        .map((part) => part.trim())
        .filter(Boolean),
    },
  ];
}

/** A list that goes with methods among which POST is not: whoever wrote it meant it for reading, not for MCP. */
function barsPosts(program: Program, use: ts.Node): boolean {
  const around = ts.findAncestor(use, (node) => ts.isObjectLiteralExpression(node) || ts.isBlock(node));
  const values = around ? headerValues(program, around, METHODS) : [];
  const lacksPost = (value: ts.Node): boolean => {
    const lists = literalsOf(program, value);
    return lists.length > 0 && !lists.some(({ names }) => names.some((name) => /^(post|\*)$/i.test(name)));
  };
  return values.length > 0 && values.every(lacksPost);
}

/** The path that some code is limited to, by `app.get("/health", ...)` or `if (url.pathname === "/health")`. */
function routeOf(program: Program, node: ts.Node): { path: string; isPrefix: boolean } | undefined {
  for (let inner = node; inner.parent; inner = inner.parent) {
    const { parent } = inner;
    const method = ts.isCallExpression(parent) ? methodCall(parent)?.name : undefined;
    const test = ts.isIfStatement(parent) && parent.thenStatement === inner ? parent.expression : undefined;
    const compared = test && ts.isBinaryExpression(test) && /^===?$/.test(test.operatorToken.getText()) && test.right;
    const given = ts.isCallExpression(parent) && ROUTING.test(method ?? "") ? parent.arguments[0] : compared;
    const path = given ? program.constantOf(given) : undefined;
    if (typeof path !== "string" || !(method || path.startsWith("/"))) continue;
    return { path: path.replace(/\/?[*{:(].*|\/$/, ""), isPrefix: method === "use" || /[*{:(]/.test(path) };
  }
  return undefined;
}

/** A list on a route that no entry point is under. */
function guardsOtherRoute(analysis: Analysis, use: ts.Node): boolean {
  const { program, model } = analysis;
  const places = [
    ...model.entries
      .filter(({ transport }) => transport !== "stdio")
      .flatMap(({ node, handles }): readonly ts.Node[] => (handles.length > 0 ? handles : [node])),
    ...routeHandlersOf(analysis),
  ];
  const file = fileOf(use);
  if (places.length === 0 || /mcp/i.test(routeOf(program, use)?.path ?? "")) return false;
  const callers = [...functionsLeadingTo(program, places)].flatMap((fn) => program.callersOf(fn));
  const serves = [...places, ...callers].some((place) => fileOf(place) === file);
  if (ROUTE_FILE.test(file) && !/mcp|\[/i.test(posix.dirname(file).split("/").at(-1) ?? "") && !serves) return true;

  const own = routeOf(program, use);
  if (!own) return false;
  const routes = places.map(
    (place) => routeOf(program, place) ?? callers.map((call) => routeOf(program, call)).find(Boolean),
  );
  // A router may be mounted anywhere, so a prefix in another file may still lead to the entry point.
  const isElsewhere = (place: ts.Node, index: number): boolean =>
    (fileOf(place) === file || (!own.isPrefix && own.path !== "")) &&
    routes[index]?.path.startsWith(own.path) === false;
  return places.every(isElsewhere) || /^\/(\.well-known|oauth|health)/.test(own.path);
}

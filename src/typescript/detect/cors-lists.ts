import type { Finding } from "../../core/finding.ts";
import { ROUTING_HEADERS, SESSION_HEADER } from "../../spec/revision.ts";
import { frameworkEntries } from "../frameworks/frameworks.ts";
import { optionOf } from "../model/options.ts";
import type { Program } from "../program/program.ts";
import { descendants, fileOf, memberName, methodCall, spanOf } from "../program/syntax.ts";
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
      const isForMcp = lower.some((name) => name.startsWith("mcp-")) || !guardsOtherRoute(analysis, use);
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
function headerValues(program: Program, tree: ts.SourceFile, { header }: ListKind): ts.Node[] {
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
  return descendants(tree, (node): node is ts.Node => valueAfter(node) !== undefined).flatMap(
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

/** A list under `app.use("/admin", ...)`, where every entry point is under another path. */
function guardsOtherRoute({ program, model }: Analysis, use: ts.Node): boolean {
  const routeOf = (node: ts.Node): string | undefined => {
    const pathOf = (call: ts.Node): unknown =>
      ts.isCallExpression(call) &&
      ROUTING.test(methodCall(call)?.name ?? "") &&
      call.arguments[0] &&
      program.constantOf(call.arguments[0]);
    const route = ts.findAncestor(node, (ancestor) => typeof pathOf(ancestor) === "string");
    return route && String(pathOf(route)).replace(/\/?[*{:(].*|\/$/, "");
  };
  const own = routeOf(use);
  const places = model.entries
    .filter(({ transport }) => transport !== "stdio")
    .flatMap(({ node, handles }): readonly ts.Node[] => (handles.length > 0 ? handles : [node]));
  const isElsewhere = (place: ts.Node): boolean =>
    fileOf(place) === fileOf(use) && routeOf(place)?.startsWith(own ?? "") === false;
  return (
    own !== undefined &&
    !/mcp/i.test(own) &&
    (places.every(isElsewhere) || /^\/(\.well-known|oauth|health)/.test(own)) &&
    places.length > 0
  );
}

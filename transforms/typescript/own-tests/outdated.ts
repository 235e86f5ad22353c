import type { OutdatedTest } from "../../../src/core/plan.ts";
import type { Analysis } from "../../../src/typescript/model/analysis.ts";
import { isV1ServerModule } from "../../../src/typescript/model/sdk-exports.ts";
import { loadsOf } from "../../../src/typescript/model/sdk-loads.ts";
import { bindingOf } from "../../../src/typescript/program/scopes.ts";
import { contains, descendants, isAssignment, spanOf, walk } from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import { shortMethodStandIns, standInsFor, testTrees } from "../../../src/typescript/model/stand-ins.ts";

/** Something that a test may rely on, and that the rewrite changes. */
interface Change {
  readonly happens: (before: Analysis, after: Analysis) => boolean;
  /** Matches a name, a member access or a literal of the test. */
  readonly sign: RegExp;
  /** The sign counts only in an assertion. */
  readonly isAsserted?: boolean;
  readonly cause: string;
}

const hasSessions = ({ model }: Analysis): boolean =>
  model.entries.some(({ transport, hasSessions: has }) => transport === "http" && has);
const hasOldTransport = ({ model }: Analysis): boolean =>
  model.entries.some(({ transport, isModern }) => transport === "http" && !isModern);
const runsV1 = ({ program }: Analysis): boolean => loadsOf(program, isV1ServerModule).length > 0;
const upgrades = (before: Analysis, after: Analysis): boolean => runsV1(before) && !runsV1(after);
const upgradesTools = (before: Analysis, after: Analysis): boolean =>
  upgrades(before, after) && before.program.registrations.some(({ kind }) => kind === "tool");

const CHANGES: readonly Change[] = [
  {
    happens: (before, after) => hasSessions(before) && !hasSessions(after),
    sign: /mcp-session-id|transport\w*\.sessionId$|no valid session|missing session/i,
    cause: "It expects a session, and the server no longer keeps any.",
  },
  {
    happens: (before, after) => hasOldTransport(before) && !hasOldTransport(after),
    sign: /\.handleRequest$|StreamableHTTP\w*Transport|\.connect$/i,
    isAsserted: true,
    cause: "It expects the HTTP transport to be used, where `createMcpHandler` now serves each request.",
  },
  {
    happens: (_, { options }) => options.legacy === "drop",
    sign: /^["'`]initialize["'`]$|^(StdioClient|StreamableHTTPClient|SSEClient)Transport$/,
    cause: "It speaks as a 2025 client, which the server now turns away.",
  },
  {
    happens: upgradesTools,
    sign: /^["'`/].*(MCP error -32602|Tool \S+ (not found|disabled))/,
    isAsserted: true,
    cause: "It expects version 1's wording of an error of the SDK.",
  },
  {
    happens: upgradesTools,
    sign: /^["'`](unknown|non[-_]?existent|no[-_]?such|does[-_]?not[-_]?exist|invalid|missing)[-_]?tool["'`]$/i,
    cause: "It calls an unknown tool, which now gets error -32602 and not a failed result.",
  },
  {
    happens: upgrades,
    sign: /\b_requestHandlers\b|\b_registered\w+\b.*\.(callback|inputSchema)$/,
    cause: "It reaches into the SDK's server, which now stores its handlers in another form.",
  },
  {
    happens: (before, after) =>
      upgrades(before, after) && standInsFor(before, new Set(["registerTool", "registerPrompt"])).length > 0,
    sign: /\.(input|output|args)Schema\??\.(?!shape|safeParse|parse|properties|required|type)\w+$/,
    cause: "It reads a schema's fields from what is registered, where they are now under `.shape`.",
  },
];

const TEST = /^(it|test|specify|t\.test|Deno\.test)\b(?!\.(skip|todo))/;
const SUITE = /^(describe|suite|context)\b/;
const HOOK = /^(before|after)(Each|All)?$/;
const ASSERTION = /^(expect|assert|t\.(assert|is|true|deepEqual))\b/;

const isCallOf =
  (pattern: RegExp) =>
  (node: ts.Node): node is ts.CallExpression =>
    ts.isCallExpression(node) && pattern.test(node.expression.getText());
const isTestCall = (node: ts.Node): node is ts.CallExpression =>
  isCallOf(TEST)(node) && node.arguments.length > 1 && ts.isExpressionStatement(node.parent);

/** The single tests that rely on what the rewrite changed and that were not ported, in the files on disk. */
export function outdatedTestsOf(before: Analysis, after: Analysis): OutdatedTest[] {
  const trees = testTrees(before);
  const changes = trees.length > 0 ? CHANGES.filter(({ happens }) => happens(before, after)) : [];
  const signs: [ts.Node, string][] = [];
  for (const tree of changes.length > 0 ? trees : []) {
    walk(tree, (node) => {
      if (ts.isImportDeclaration(node) || isTitle(node)) return false;
      const isSign = ts.isIdentifier(node) || ts.isPropertyAccessExpression(node) || ts.isLiteralExpression(node);
      for (const { sign, isAsserted, cause } of isSign ? changes : [])
        if (sign.test(node.getText()) && (!isAsserted || ts.findAncestor(node, isCallOf(ASSERTION))))
          signs.push([node, cause]);
      return true;
    });
  }
  const keepsShortMethods = after.program.sdkCalls.some(
    ({ expression }) => after.program.helperOf(expression) === "withShortMethods",
  );
  for (const standIn of upgrades(before, after) && !keepsShortMethods ? shortMethodStandIns(before) : [])
    signs.push([standIn, "Its stand-in for the server must now take `registerTool(name, settings, callback)`."]);

  const causes = new Map(signs.toReversed().flatMap(([sign, cause]) => testsUsing(sign).map((test) => [test, cause])));
  return [...causes]
    .map(([test, cause]) => ({ ...spanOf(test), name: titleOf(test), cause }))
    .sort((a, b) => a.file.localeCompare(b.file, "en") || a.start - b.start);
}

function isTitle(node: ts.Node): boolean {
  const { parent } = node;
  return parent !== undefined && (isTestCall(parent) || isCallOf(SUITE)(parent)) && parent.arguments[0] === node;
}

/** The test that holds some code, or those that run it through a function, a variable or a hook. */
function testsUsing(place: ts.Node, seen = new Set<ts.Node>()): ts.Node[] {
  const own = ts.findAncestor(place, isTestCall);
  if (own) return [own];
  const all = descendants(place.getSourceFile(), isTestCall);
  const hook = ts.findAncestor(place, isCallOf(HOOK));
  if (hook) {
    const suite = ts.findAncestor(hook, isCallOf(SUITE)) ?? hook.getSourceFile();
    return all.filter((test) => contains(suite, test));
  }
  const isShared = (node: ts.Node): boolean =>
    (ts.isFunctionDeclaration(node) || ts.isVariableDeclaration(node) || isAssignment(node)) &&
    !ts.findAncestor(node.parent, (outer) => ts.isFunctionDeclaration(outer) || ts.isVariableDeclaration(outer));
  const holder = ts.findAncestor(place, isShared);
  if (all.length === 0) return [place.getSourceFile().statements.find((one) => contains(one, place)) ?? place];
  const name = holder && (isAssignment(holder) ? holder.left : (holder as ts.NamedDeclaration).name);
  if (!name || seen.has(name)) return [];
  seen.add(name);
  return (bindingOf(name)?.references ?? []).flatMap((use) => testsUsing(use, seen));
}

function titleOf(test: ts.Node): string {
  const [title] = ts.isCallExpression(test) ? test.arguments : [];
  if (!title) return test.getText().split("\n", 1)[0] ?? "";
  return ts.isStringLiteralLike(title) ? title.text : title.getText();
}

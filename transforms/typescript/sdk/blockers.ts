import { isBuiltin } from "node:module";
import { posix } from "node:path";
import { orRefusal } from "../../../src/analysis/step.ts";
import { Refused } from "../../../src/core/refusal.ts";
import { frameworkNamed } from "../../../src/spec/npm-frameworks.ts";
import { APPS_EXTENSION, FIRST_V1_WITH_ZOD_4, instrumenterOf } from "../../../src/spec/npm-sdks.ts";
import { frameworkRefusals } from "../../../src/typescript/frameworks/frameworks.ts";
import {
  allowsBelow,
  installedRange,
  mayHaveV1Before,
  zodMajorOf,
} from "../../../src/typescript/manifest/dependencies.ts";
import { effectOf } from "../../../src/typescript/model/effects/library-calls.ts";
import { CORE_PACKAGE } from "../../../src/typescript/model/sdk-exports.ts";
import { optionOf } from "../../../src/typescript/model/options.ts";
import { functionsRunBy } from "../../../src/typescript/program/call-graph.ts";
import { readManifest } from "../../../src/typescript/manifest/package-json.ts";
import { mayBeLoadedWhole } from "../../../src/typescript/program/dead-files.ts";
import { bindingOf, isWritten } from "../../../src/typescript/program/scopes.ts";
import { hasRole, HELPER_MODULE, isSdkModule } from "../../../src/typescript/program/sdk-roles.ts";
import {
  type AccessNode,
  descendants,
  enclosingFunction,
  fileOf,
  isAccess,
  isFunctionNode,
  memberName,
  methodCall,
  outermost,
  spanOf,
} from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import type { Value } from "../../../src/typescript/program/values.ts";
import { packageOf } from "../../../src/typescript/model/sdk-loads.ts";
import { packageRootOf } from "../../../src/typescript/writer/module-system.ts";
import { isOnlyTested, MOVED_FIELDS } from "./context-tracing.ts";
import { usesTasks } from "./imports.ts";
import { specMethodOf } from "./request-handlers.ts";
import { type Adapter, isAllZod4, zodPathsOf } from "./adapter.ts";
import { type Upgrade, v1ExportOf } from "./upgrade.ts";

/** Methods of loggers, containers and web frameworks, which keep or print what they are given and never call it. */
const ONLY_HOLDS =
  /(^|\.)(set|add|push|emit|decorate|child|debug|info|warn|error|trace|log|toConstantValue|registerInstance|asValue)$/;

/** Holds the package back for each thing that would stop working on version 2 and that no rewrite can save. */
export function refuseBlockers(upgrade: Upgrade, adapter: Adapter): void {
  const { program, isTest, holdBack } = upgrade;
  const checkEach = <Node extends ts.Node>(nodes: readonly Node[], check: (node: Node) => void): void => {
    for (const node of nodes) {
      const refusal = isTest(fileOf(node)) ? undefined : orRefusal(() => check(node));
      if (refusal) holdBack(refusal);
    }
  };
  frameworkRefusals(upgrade).forEach(holdBack);
  checkEach(program.accesses, (access) => checkMember(upgrade, access));
  checkEach([...program.calls, ...program.constructions], (call) => checkHandOver(upgrade, adapter, call));
  checkEach(program.calls, (call) => checkReceiver(upgrade, call));
  checkEach(program.calls, (call) => checkNewCallback(upgrade, call));
  checkEach(program.assignments, ({ left }) => checkPrototype(upgrade, left));
  checkEach(program.calls, (call) => checkMixedZod(upgrade, call));
  checkEach(program.trees, (tree) => checkSubclasses(upgrade, tree));
}

function checkMember({ program }: Upgrade, access: AccessNode): void {
  const name = memberName(access) ?? "";
  const roles = program
    .sdkValuesOf(access.expression, "server", "protocol", "context", "registration")
    .map(({ role }) => role);
  if (roles.length === 0) return;
  const isServer = roles.includes("server") || roles.includes("protocol");
  if ((isServer && name === "experimental") || (roles.includes("context") && name.startsWith("task")))
    throw usesTasks(access);

  const { parent } = outermost(access);
  const isCalled = ts.isCallExpression(parent) && parent.expression === outermost(access);
  const takesOldArguments = isServer && /^set(Request|Notification)Handler$/.test(name);
  if (takesOldArguments && !isCalled && !isOnlyTested(access)) {
    throw new Refused(
      "untraced-sdk-use",
      spanOf(access),
      `\`${name}\` is replaced or passed around here, and version 2 has no such method with these arguments.`,
    );
  }
  // A wrapper that is put in the place of the method would be given schemas where it expects shapes.
  const isWrapped = roles.includes("server") && /^register(Tool|Prompt)$/.test(name) && isWritten(access);
  const shapeRead =
    isWrapped &&
    descendants(parent, isAccess).find((read) => /^(input|output|args)Schema$/.test(memberName(read) ?? ""));
  if (shapeRead) throw privateUse(shapeRead);
  // Version 2 binds a callback when it is registered, so a guard that is put around it later would never run.
  const isEntry = program.sdkMembersOf(access.expression, "server").some(({ path }) => path.startsWith("_registered"));
  if ((roles.includes("registration") || isEntry) && /^(handler|callback|inputSchema)$/.test(name) && isWritten(access))
    throw privateUse(access);
  const readsOldContext = (read: AccessNode): boolean => MOVED_FIELDS.has(memberName(read) ?? "");
  if (isServer && name === "executeToolHandler" && descendants(parent, isAccess).some(readsOldContext))
    throw privateUse(access);
  if (isServer && /^_(registered|requestHandlers)/.test(name) && reliesOnInternals(access)) throw privateUse(access);
}

/** A patch of the class stands between the SDK and every handler, where no context is followed. */
function checkPrototype({ program }: Upgrade, target: ts.Expression): void {
  const owner = isAccess(target) ? program.resolve(target.expression) : undefined;
  const named = owner && isAccess(owner) && memberName(owner) === "prototype" && program.sdkExportOf(owner.expression);
  if (named && /^(McpServer|Server|Protocol)$/.test(named.path))
    throw new Refused(
      "sdk-internals",
      spanOf(target),
      "This patches a class of version 1, whose methods have changed.",
    );
}

/** `tool.update({ callback })` gives the SDK a handler whose context is not rewritten. */
function checkNewCallback({ program }: Upgrade, call: ts.CallExpression): void {
  if (!program.sdkMembersOf(call.expression, "registration").some(({ path }) => path === "update")) return;
  const callback = optionOf(program, call.arguments[0], "callback");
  const isMoved = (node: ts.Node): node is ts.Node =>
    (isAccess(node) || ts.isBindingElement(node)) && MOVED_FIELDS.has(memberName(node) ?? "");
  const functions = !callback ? [] : isFunctionNode(callback) ? [callback] : program.functionsOf(callback);
  const [read] = [...functionsRunBy(program, functions)].flatMap((owner) => descendants(owner, isMoved));
  if (read)
    throw new Refused("sdk-internals", spanOf(read), "A callback that `update()` sets reads a field that has moved.");
}

function privateUse(access: ts.Node): Refused {
  return new Refused("sdk-internals", spanOf(access), "This relies on how version 1 stores its handlers and schemas.");
}

/** Listing, enabling and removing entries works as before. Their schemas and callbacks have another form. */
function reliesOnInternals(access: AccessNode): boolean {
  const scope = enclosingFunction(access) ?? ts.findAncestor(access, (node) => ts.isSourceFile(node.parent)) ?? access;
  const changed =
    memberName(access) === "_requestHandlers"
      ? (name: string) => MOVED_FIELDS.has(name)
      : (name: string) => /^(handler|callback|(input|output|args)Schema)$/.test(name);
  return descendants(scope, isAccess).some((other) =>
    other.pos > access.pos
      ? changed(memberName(other) ?? "")
      : other.end > access.end && changed(memberName(other) ?? ""),
  );
}

/** It has a verdict of its own. */
const isFramework = (module: string): boolean => frameworkNamed(packageOf(module)) !== undefined;

/** Another package that is given the server calls it as version 1. */
function checkHandOver(
  { program, snapshot }: Upgrade,
  adapter: Adapter,
  call: ts.CallExpression | ts.NewExpression,
): void {
  const given = (call.arguments ?? []).flatMap((argument) =>
    ts.isObjectLiteralExpression(argument)
      ? argument.properties.flatMap((member): ts.Node | ts.Node[] =>
          ts.isPropertyAssignment(member)
            ? member.initializer
            : ts.isMethodDeclaration(member)
              ? member
              : (member.name ?? []),
        )
      : argument,
  );
  const isServer = (value: Value): boolean => hasRole(value, "server", "protocol");
  const isGiven = given.some((node) => program.valuesOf(node).some(isServer));
  const factories = given.flatMap((node) => (isFunctionNode(node) ? node : program.functionsOf(node)));
  const isMade = factories.some((factory) => program.returnedBy(factory).some(isServer));
  if (!isGiven && !isMade) return;
  const taker = program.externalsOf(call.expression).find((value) => {
    const { module, path } = value;
    // Memoizers, containers and tracers take a factory too, and only pass its result on.
    if (!isGiven && !/mcp|modelcontextprotocol/i.test(`${module} ${path}`)) return false;
    const isOurs = module === "global" || module === HELPER_MODULE || isBuiltin(module) || isSdkModule(module);
    const movesAlong = packageOf(module) === APPS_EXTENSION.name ? isAllZod4(adapter) : isFramework(module);
    return !isOurs && !movesAlong && !ONLY_HOLDS.test(path) && effectOf(value) !== "pure";
  });
  if (!taker) return;
  const name = packageOf(taker.module);
  const { takesV2 } = instrumenterOf(taker) ?? {};
  const installed = installedRange(snapshot, packageRootOf(fileOf(call), snapshot), name);
  if (takesV2 && /\d/.test(installed) && !allowsBelow(installed, takesV2)) return;
  const detail = `${taker.module} is given the server, and may need it to be of version 1.`;
  const hint = takesV2 ? ` From ${takesV2} on it takes either.` : "";
  throw new Refused("server-in-dependency", { ...spanOf(call), isDoubt: true }, detail + hint);
}

/** A registration that the analysis cannot tie to a server would be left with a method that no longer exists. */
function checkReceiver(upgrade: Upgrade, call: ts.CallExpression): void {
  const { program } = upgrade;
  const { receiver, name = "" } = methodCall(call) ?? {};
  const [first] = call.arguments;
  const last = call.arguments.at(-1);
  if (!receiver || !first || !last || first === last) return;
  const values = program.valuesOf(receiver);
  const takesCallback = program.functionsOf(last).length > 0;
  const looksRegistered =
    (takesCallback && /^(tool|prompt|registerTool|registerPrompt)$/.test(name)) ||
    (name === "setRequestHandler" && specMethodOf(upgrade, first) !== undefined);
  if (looksRegistered && values.length === 0 && !isDeadCode(upgrade, call)) {
    throw new Refused(
      "untraced-sdk-use",
      { ...spanOf(call.expression), isDoubt: true },
      `It is not clear whether \`${name}()\` is called on the SDK's server here.`,
    );
  }
}

/** In a function that nothing mentions, and that the package does not offer to others. */
function isDeadCode({ program, snapshot }: Upgrade, call: ts.CallExpression): boolean {
  const file = fileOf(call);
  const { bin, main, exports } = readManifest(snapshot, packageRootOf(file, snapshot))?.data ?? {};
  const owner = enclosingFunction(call);
  const holder = owner && ts.isVariableDeclaration(owner.parent) ? owner.parent : owner;
  const binding = holder?.name && bindingOf(holder.name);
  const offered = JSON.stringify([main, exports]);
  const isOffered = (!bin && !main) || offered.includes("*") || offered.includes(`${posix.parse(file).name}.`);
  const isUnused = !!owner && !!binding && program.callersOf(owner).length + program.referencesOf(binding).length === 0;
  return isUnused && !isOffered && !mayBeLoadedWhole(snapshot, program, file);
}

/** The SDK's schemas were of zod 3 once. They are of zod 4 now, and the two do not compose. */
function checkMixedZod(upgrade: Upgrade, call: ts.CallExpression): void {
  const { program, snapshot } = upgrade;
  const isMoved = (node: ts.Node): boolean => {
    const { module = "", path = "" } = v1ExportOf(upgrade, node) ?? {};
    return (
      /^\w+Schema\b/.test(path) && upgrade.homeFor(node, module, path.replace(/\W.*/, ""))?.module === CORE_PACKAGE
    );
  };
  const isOwn = (node: ts.Node): boolean => zodPathsOf(program, node).length > 0;
  const other = isMoved(call.expression) ? isOwn : isOwn(call.expression) ? isMoved : undefined;
  const parts = other ? call.arguments.flatMap((argument) => descendants(argument, ts.isExpression)) : [];
  if (!other || /parse/i.test(methodCall(call)?.name ?? "") || !parts.some(other)) return;
  const root = packageRootOf(fileOf(call), snapshot);
  if (zodMajorOf(snapshot, root) === 3 && mayHaveV1Before(snapshot, root, FIRST_V1_WITH_ZOD_4))
    throw new Refused("removed-api", spanOf(call), "This joins a schema of zod 3 with one of the SDK, now of zod 4.");
}

function checkSubclasses({ program }: Upgrade, tree: ts.SourceFile): void {
  for (const { heritageClauses, members } of descendants(tree, ts.isClassLike)) {
    const base = heritageClauses?.[0]?.types[0]?.expression;
    const isServer = base && /^(McpServer|Server|Protocol)$/.test(program.sdkExportOf(base)?.path ?? "");
    const overridden =
      isServer &&
      members.find((member) =>
        /^(tool|prompt|resource|register(Tool|Prompt)|set(Request|Notification)Handler)$/.test(
          memberName(member) ?? "",
        ),
      );
    if (overridden)
      throw new Refused(
        "sdk-internals",
        spanOf(overridden.name ?? overridden),
        "This overrides a method whose arguments differ in version 2.",
      );
  }
}

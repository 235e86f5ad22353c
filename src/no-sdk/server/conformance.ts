import { DISCOVER, CACHEABLE_METHODS, ERROR_CODES, RETIRED_CODES, REVISION } from "../../spec/revision.ts";
import { calledName, child, isTopLevel, type Node, nodesIn, ownerOf, positionalArguments } from "../code/tree.ts";
import { isInLog } from "../model/effects.ts";
import type { Entry } from "./entries.ts";
import { keysOf } from "../model/handshake.ts";
import { CHANGE_NOTIFICATIONS, FEATURE_METHODS, LOG_NOTIFICATION, SERVER_REQUESTS } from "../model/methods.ts";
import { rootOf } from "../model/receivers.ts";
import type { Server } from "./server.ts";
import { namesHeader } from "../model/session-ids.ts";
import { World } from "../model/world.ts";

/** The release candidate's numbers for the errors that are now -32020 to -32022. */
const DRAFT_CODES: ReadonlyMap<unknown, number> = new Map([
  [-32001, ERROR_CODES.headerMismatch],
  [-32003, ERROR_CODES.missingCapability],
  [-32004, ERROR_CODES.unsupportedVersion],
]);
const DRAFT_KEYS: ReadonlyMap<unknown, Draft["means"]> = new Map([
  ["client", "clientInfo"],
  ["clientInfo", "clientInfo"],
  ["capabilities", "capabilities"],
  ["clientCapabilities", "capabilities"],
  ["protocolVersion", "protocolVersion"],
] as const);

export interface Draft {
  readonly node: Node;
  readonly means: "clientInfo" | "capabilities" | "protocolVersion" | "serverInfo" | number;
}

/** The keys and constants in all that may run for a method, whatever the era, and in the constants that it uses. */
function mentions(server: Server, roots: readonly Node[], method?: string): Set<unknown> {
  const { modules } = server.flow;
  const nodes = new World(server, { method, isPost: true }).reach(roots);
  for (const node of nodes) {
    const isShared = (node.variable && isTopLevel(node.variable, node.source)) || node.kind === "member";
    const definition = isShared ? modules.definitionOf(node) : undefined;
    if (definition && (["object", "array", "literal"].includes(definition.kind) || calledName(definition) === "dict"))
      for (const part of nodesIn(definition, ({ kind }) => kind !== "function")) nodes.add(part);
  }
  return new Set([...nodes].map((node) => (node.kind === "entry" || node.kind === "member" ? node.name : node.value)));
}

/** For each method, the fields that its result must have and that nothing on its way names. */
export function missingResultFields(server: Server): Map<string, string[]> {
  const methods = [...server.modern.keys()].filter(
    (method) => FEATURE_METHODS.has(method) || CACHEABLE_METHODS.has(method),
  );
  const missing = methods.map((method): [string, string[]] => {
    const named = mentions(server, server.roots, method);
    const wanted = CACHEABLE_METHODS.has(method) ? ["resultType", "ttlMs", "cacheScope"] : ["resultType"];
    return [method, wanted.filter((field) => !named.has(field))];
  });
  return new Map(missing.filter(([, fields]) => fields.length > 0));
}

/** What an entry point does not check of a modern request. */
export function missingChecks(server: Server, entry: Entry): string[] {
  const named = [...mentions(server, [rootOf(entry), ...outerRoots(server, entry)])];
  const checksVersion =
    named.includes(ERROR_CODES.unsupportedVersion) || (named.includes(-32004) && named.includes(REVISION));
  const headers = entry.transport === "http" ? ["Mcp-Method", "Mcp-Name"] : [];
  return [
    ...(checksVersion ? [] : ["the protocol version"]),
    ...headers.filter((header) => !named.some((text) => namesHeader(text, header.toLowerCase()))),
  ];
}

/** The callers of an entry point's function, and the middleware before it. */
function outerRoots({ flow, receivers }: Server, entry: Entry): Node[] {
  const others = new Set(receivers.filter(({ origin }) => origin !== entry.origin).map(rootOf));
  const callers = flow.calls.to(ownerOf(entry.origin)).map(({ call }) => ownerOf(call));
  const mounts = flow.nodes.filter(
    (node) =>
      entry.transport === "http" &&
      /^(use|post|all|addHook|before_request|middleware)$/.test(
        node.role === "decorator" && node.kind === "member" ? (node.name ?? "") : calledName(node),
      ),
  );
  const middleware = mounts.flatMap((mount) =>
    mount.role === "decorator"
      ? [ownerOf(mount)]
      : positionalArguments(mount).flatMap((argument) => flow.functionsOf(argument)),
  );
  return [...callers, ...middleware].filter((root) => root.kind === "function" && !others.has(root));
}

export function looksAtOrigin({ flow }: Server): boolean {
  return flow.nodes.some((node) => {
    const access = flow.accessOf(node);
    const isHeaders = /headers|environ|META/.test(access?.object.name ?? "") || node.kind === "call";
    const key =
      access?.name ??
      (node.kind === "call"
        ? positionalArguments(node)
            .map((argument) => flow.modules.constantOf(argument))
            .find((text) => namesHeader(text, "origin"))
        : undefined);
    const isDestructured = node.kind === "entry" && node.parent?.kind === "pattern" && node.name === "origin";
    return (
      isDestructured ||
      (isHeaders && namesHeader(key, "origin")) ||
      /^(originValidation|validateOrigin\w*|csrf)$/.test(calledName(node))
    );
  });
}

/** The places that send one of these methods to the client. `isLive` tells whether a modern request leads there. */
export function pushesOf(server: Server): { node: Node; method: string; isLive: boolean }[] {
  const { flow, branches, live } = server;
  const labels = new Set(branches.map(({ label }) => label));
  const legacy = new World(server, { isModern: false }).reach(server.roots);
  return flow.nodes.flatMap((node) => {
    const isSent = (node.role === "value" && node.parent?.name === "method") || node.role === "argument";
    const method = isSent && !labels.has(node) ? flow.modules.constantOf(node) : undefined;
    const isPush =
      typeof method === "string" &&
      (SERVER_REQUESTS.has(method) || CHANGE_NOTIFICATIONS.has(method) || method === LOG_NOTIFICATION);
    if (
      !isPush ||
      isInLog(node, flow) ||
      (node.role === "argument" && flow.calls.from(node.parent ?? node).length === 0)
    )
      return [];
    // A question inside `inputRequests` is the revision's own way to ask.
    const isReturned =
      node.role === "value" &&
      node.parent?.parent !== undefined &&
      server.discover !== undefined &&
      !keysOf(node.parent.parent, flow).some((key) => key === "id" || key === "jsonrpc");
    const isUnused =
      flow.calls.to(ownerOf(node)).length === 0 &&
      ownerOf(node).name !== undefined &&
      !ownerOf(node).children.some(({ variable }) => variable?.reads.length);
    return isReturned || isUnused ? [] : [{ node, method, isLive: live.has(node) || !legacy.has(node) }];
  });
}

/** The logs that a modern request leads to, whether it asks for logs or not. */
export function unaskedLogs(server: Server): Node[] {
  const { flow, live } = server;
  const asks = (node: Node): boolean =>
    /^wants_?log$/i.test(calledName(node)) || String(flow.modules.constantOf(node)).endsWith("/logLevel");
  return pushesOf(server)
    .filter(({ node, method }) => method === LOG_NOTIFICATION && live.has(node) && !nodesIn(ownerOf(node)).some(asks))
    .map(({ node }) => node);
}

/** The tools' arguments that a client mirrors in a header, unless something compares the two. */
export function uncheckedMirrors({ flow }: Server): Node[] {
  const isChecked = flow.nodes.some(
    ({ value }) => typeof value === "string" && /^(http_)?mcp[-_]param[-_]/i.test(value),
  );
  return isChecked
    ? []
    : flow.nodes.filter((node) => node.kind === "entry" && flow.modules.keyOf(node) === "x-mcp-header");
}

/** The tools that run only as a 2025 task. */
export function requiredTasks({ flow }: Server): Node[] {
  const mayBeOptional = (value: Node | undefined): boolean =>
    /^(optional|forbidden)$/.test(String(flow.modules.constantOf(value)));
  return flow.nodes.filter(
    (node) =>
      node.kind === "entry" &&
      node.parent?.kind !== "pattern" &&
      flow.modules.keyOf(node) === "taskSupport" &&
      !mayBeOptional(child(node, "value")),
  );
}

/** Where -32002 tells a modern client that a resource is missing. */
export function missingResourceCodes({ flow, modern }: Server): Node[] {
  const elsewhere = modern.get("tools/list") ?? modern.get("resources/list") ?? new Set();
  return [...(modern.get("resources/read") ?? [])].filter((node) => {
    const isUse =
      ["literal", "name", "member"].includes(node.kind) && node.role !== "object" && node.parent?.kind !== "compare";
    return isUse && !elsewhere.has(node) && flow.modules.constantOf(node) === RETIRED_CODES.resourceNotFound;
  });
}

/** Spellings of the release candidate, in a server that was written to it. */
export function draftSpellings(server: Server): Draft[] {
  const { flow, live, discover, modern, pathInParams } = server;
  const keys = [...live].flatMap((node): Draft[] => {
    const access = flow.accessOf(node);
    const means = access?.kind === "read" ? DRAFT_KEYS.get(access.name) : undefined;
    const isInMeta = means && flow.valuesOf(access?.object).some((value) => pathInParams(value)?.join() === "_meta");
    const isFallback = node.role === "right" && node.parent?.operator === "or";
    return means && isInMeta && !isFallback ? [{ node, means }] : [];
  });
  if (!discover) return keys;
  const bodies = [...(modern.get(DISCOVER) ?? [])].filter(
    (node) =>
      node.kind === "object" &&
      ["supportedVersions", "serverInfo"].every((key) => keysOf(node, flow).includes(key)) &&
      !keysOf(node, flow).includes("_meta"),
  );
  const codes = [...new World(server, { isPost: true }).reach(server.roots)].flatMap((node): Draft[] => {
    const means =
      node.role === "argument" || node.parent?.name === "code"
        ? DRAFT_CODES.get(flow.modules.constantOf(node))
        : undefined;
    const around =
      means === undefined
        ? []
        : nodesIn((node.role === "argument" ? node.parent : child(node.parent?.parent, "item")?.parent) ?? node);
    const telling =
      means === ERROR_CODES.headerMismatch
        ? /mismatch/i
        : means === ERROR_CODES.missingCapability
          ? /capabilit/i
          : /^supported$|protocol version/i;
    return means !== undefined && around.some(({ name, value }) => telling.test(String(name ?? value)))
      ? [{ node, means }]
      : [];
  });
  return [...keys, ...bodies.map((node): Draft => ({ node, means: "serverInfo" })), ...codes];
}

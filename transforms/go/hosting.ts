import { demand } from "../../src/analysis/proof.ts";
import { Refused } from "../../src/core/refusal.ts";
import { servesOnly2025 } from "../../src/go/detect/hosting.ts";
import { type Entry, optionsOf } from "../../src/go/model/entries.ts";
import { argumentsOf, keysOf, type Node, quoted, valueGivenTo } from "../../src/go/program/syntax.ts";
import { proveRepeatable } from "../../src/go/proofs/factory.ts";
import { proveNeedsNoSessions } from "../../src/go/proofs/stateless.ts";
import { indentOf } from "../../src/go/writer/layout.ts";
import { BOTH_ERAS, newServer, SSE_AND_HTTP } from "./go-sdk-helpers.ts";
import { keptLimits, noteLimits } from "./limits.ts";
import { addGoSdkRoute, addMcpGoEndpoint } from "./sse.ts";
import { GO_SDK, MCP_GO, type Step, type StepContext } from "./step.ts";

export const switchEntries: Step = (context) => {
  const { analysis, entries } = context;
  for (const entry of entries.all.filter(({ transport }) => transport === "http" || transport === "sse")) {
    if (analysis.program.source(entry.call.file).isHelper) continue;
    noteLimits(context, entry);
    if (entry.sdk === "mcp-go") switchMcpGo(context, entry);
    else switchGoSdk(context, entry);
  }
};

function switchMcpGo(context: StepContext, entry: Entry): void {
  const { analysis, entries, writer } = context;
  const server = writer.qualifier(entry.call, `${MCP_GO}/server`);
  const type = `${server}.${entry.transport === "sse" ? "SSEOption" : "StreamableHTTPOption"}`;
  if (servesOnly2025(analysis, entries, entry)) addMcpGoEndpoint(context, entry);
  writer.addOptions(
    entry.call,
    type,
    keptLimits(analysis, entry).map((option) => `${server}.${option}`),
  );
}

function switchGoSdk(context: StepContext, entry: Entry): void {
  const { analysis, entries, writer, note, keepingSessions } = context;
  const { call, transport } = entry;
  const [callee, [getServer]] = [call.field("function"), argumentsOf(call)];
  const fields = keptLimits(analysis, entry).map((field) =>
    field.replace("&http.", () => `&${writer.qualifier(call, "net/http")}.`),
  );
  if (callee && getServer && servesOnly2025(analysis, entries, entry)) {
    const factory = demand(proveRepeatable(analysis, getServer));
    const { legacy } = analysis.options;
    if (
      transport === "http" &&
      (legacy === "drop" ||
        (legacy === "auto" && proveNeedsNoSessions(analysis, entries.sourcesBehind(entry), factory)))
    ) {
      fields.unshift("Stateless: true", ...(legacy === "drop" ? ["PropagateRequestCancellation: true"] : []));
      note("HTTP is now stateless: GET and DELETE get 405, and streams cannot be resumed.");
    } else {
      const [named] = analysis.uses(
        transport === "sse" ? /^go-sdk\/mcp\.SSEHandler$/ : /^go-sdk\/mcp\.StreamableHTTPHandler$/,
      );
      if (named)
        throw new Refused(
          "untraced-sdk-use",
          named,
          "Serving both eras takes two handlers. Declare this as `http.Handler`.",
        );
      if (transport === "sse") addGoSdkRoute(context, entry);
      writer.replace(callee, writer.helper(call, transport === "sse" ? SSE_AND_HTTP : BOTH_ERAS));
      keepingSessions.add(entry);
    }
  }
  setOptions(context, entry, fields);
}

function setOptions(
  { analysis, entries, writer }: StepContext,
  { call, transport }: Entry,
  fields: readonly string[],
): void {
  const [given, literal] = [argumentsOf(call)[1], optionsOf(analysis, call)];
  if (fields.length === 0 || !given) return;
  const body = literal?.field("body");
  const onOwnLines = (at: Node, items: readonly string[]): string =>
    `{\n${items.map((item) => `${indentOf(at)}\t${item},\n`).join("")}${indentOf(at)}}`;
  if (given.type === "nil") {
    const type = `${writer.qualifier(call, `${GO_SDK}/mcp`)}.${transport === "sse" ? "SSEOptions" : "StreamableHTTPOptions"}`;
    return writer.replace(given, `&${type}${onOwnLines(given, fields)}`);
  }
  if (!literal || !body)
    throw new Refused(
      "untraced-sdk-use",
      given,
      `The options in ${quoted(given)} could not be followed to one literal.`,
    );
  const users = entries.all.filter((other) => other.sdk === "go-sdk" && optionsOf(analysis, other.call) === literal);
  if (users.length > 1) throw new Refused("untraced-sdk-use", given, "These options serve more than one handler.");
  const keys = keysOf(literal);
  const stateless = keys.get("Stateless");
  if (stateless && fields.includes("Stateless: true")) writer.replace(valueGivenTo(stateless) ?? stateless, "true");
  const added = fields.filter((field) => !keys.has(field.split(":", 1)[0] ?? ""));
  const last = body.children.at(-1);
  if (last) writer.append(last, added);
  else writer.replace(body, onOwnLines(body, added));
}

const LISTS = ["ToolsList", "PromptsList", "ResourcesList", "ResourcesTemplatesList"];

/** Cache hints for both SDKs, and what else go-sdk's server needs. */
export const configureServers: Step = ({ analysis, entries, writer }) => {
  const { cacheTtlMs, cacheScope } = analysis.options;
  const servesStdio = entries.all.some(({ transport }) => transport === "stdio");
  for (const use of analysis.uses(/^go-sdk\/mcp\.NewServer$/))
    writer.replace(use, writer.helper(use, newServer(analysis.options, servesStdio)));

  const hasHints = analysis.uses(/^mcp-go\/server\.With(Method)?CacheHints$/).length > 0;
  if (hasHints || (!cacheTtlMs && cacheScope === "private")) return;
  for (const call of analysis.calls(/^mcp-go\/server\.NewMCPServer$/)) {
    const [server, mcp] = ["server", "mcp"].map((name) => writer.qualifier(call, `${MCP_GO}/${name}`));
    const hints = LISTS.map(
      (list) => `${server}.WithMethodCacheHints(${mcp}.Method${list}, ${cacheTtlMs ?? 0}, "${cacheScope}")`,
    );
    writer.addOptions(call, `${server}.ServerOption`, hints);
  }
};

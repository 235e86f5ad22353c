import { isRefusal } from "../../analysis/proof.ts";
import type { Finding } from "../../core/finding.ts";
import { doubt } from "../../core/refusal.ts";
import { type GoSdk, SDK_NAME, SERVER_TYPE } from "../../spec/go-sdks.ts";
import { REVISION } from "../../spec/revision.ts";
import { isBelow } from "../manifest/go-mod.ts";
import { type Analysis, blocker, finding, type Requirement } from "../model/analysis.ts";
import { type Entries, type Entry, isStateless } from "../model/entries.ts";
import { argumentsOf, quoted } from "../program/syntax.ts";
import { proveRepeatable } from "../proofs/factory.ts";

/** The requirements of the SDKs that these modules serve with, and do not only use as a client. */
export function servedRequirements(analysis: Analysis): Requirement[] {
  const { sources, helpers, program } = analysis;
  const mayHide = ({ module }: GoSdk): boolean =>
    program.packages.size === 0 ||
    sources.some(
      ({ file, fault, imports }) =>
        program.snapshot.unreadable(file)?.glimpse?.includes(module) ||
        imports.some(({ alias, path }) => path.startsWith(module) && (fault || alias === ".")),
    );
  return analysis.requirements.filter(
    ({ sdk }) => mayHide(sdk) || analysis.uses(sdk.server, [...sources, ...helpers]).length > 0,
  );
}

export const isOld = ({ sdk, version }: Requirement): boolean => version !== undefined && isBelow(version, sdk.since);

export function requirementFindings(analysis: Analysis): Finding[] {
  return servedRequirements(analysis).flatMap((requirement) => {
    const { sdk, line, replacement, version } = requirement;
    if (version === undefined)
      return finding(
        "legacy-sdk",
        "warning",
        replacement ?? line,
        `This line does not tell the version of ${sdk.module}, which serves ${REVISION} from ${sdk.since}.`,
      );
    const message = `${sdk.module} v${version} cannot serve ${REVISION} in full. Raising it switches the new era on, so mend the other errors first.`;
    return isOld(requirement) ? finding("legacy-sdk", "error", replacement ?? line, message) : [];
  });
}

/** Whether an entry point needs more than a new SDK. */
export function servesOnly2025(analysis: Analysis, entries: Entries, entry: Entry): boolean {
  if (entries.hasModernSibling(entry)) return false;
  return (
    entry.transport === "sse" ||
    (entry.sdk === "go-sdk" && entry.transport === "http" && !isStateless(analysis, entry.call))
  );
}

export function entryFindings(analysis: Analysis, entries: Entries): Finding[] {
  const isOurs = ({ call }: Entry): boolean => analysis.program.source(call.file).isHelper;
  const pinned = analysis
    .calls(/^mcp-go\/server\.WithStreamableHTTPProtocolVersions$/)
    .filter(
      (call) =>
        !argumentsOf(call).some(
          (version) =>
            /20260728$|LATEST_PROTOCOL_VERSION$/.test(analysis.types.nameOf(version)) ||
            analysis.program.constantOf(version) === REVISION,
        ),
    )
    .map((call) => blocker("legacy-entry", call, `This option does not name ${REVISION}.`, "unported-api"));
  return [
    ...entries.all.flatMap((entry) =>
      isOurs(entry) ? doubtsAbout(analysis, entry) : findingsOfEntry(analysis, entries, entry),
    ),
    ...pinned,
    ...dropFindings(analysis, entries),
  ];
}

function findingsOfEntry(analysis: Analysis, entries: Entries, entry: Entry): Finding[] {
  const { call, sdk, transport } = entry;
  if (transport === "custom") {
    const isReady = sdk === "mcp-go" && !analysis.isBefore(sdk, "1.2.0");
    const message = "This transport is the project's own, so it is not known to serve both eras.";
    return [
      isReady
        ? finding("legacy-entry", "warning", call, message)
        : blocker("legacy-entry", call, message, "legacy-transport"),
    ];
  }
  const found =
    transport === "sse"
      ? [finding("sse-transport", "warning", call, "HTTP+SSE is deprecated, and serves only 2025 clients.")]
      : [];
  if (!servesOnly2025(analysis, entries, entry)) return found;
  const message =
    transport === "sse"
      ? "This server has no Streamable HTTP endpoint."
      : "Unless it is stateless, this handler serves only 2025 clients.";
  const legacy = finding("legacy-entry", "error", call, message);
  const [getServer] = argumentsOf(call);
  if (sdk === "mcp-go" || !getServer) return [...found, legacy];
  const proof = proveRepeatable(analysis, getServer);
  if (isRefusal(proof)) {
    const state = proof.reason === "session-state" ? [blocker("session-store", proof, proof.detail, proof.reason)] : [];
    return [...found, { ...legacy, refusal: proof }, ...state];
  }
  return [...found, legacy, ...doubtsAbout(analysis, entry)];
}

/** Our helper runs the project's factory for each request, so these outlive the rewrite. */
function doubtsAbout(analysis: Analysis, { call, sdk, transport }: Entry): Finding[] {
  const [getServer] = sdk === "go-sdk" && transport !== "stdio" ? argumentsOf(call) : [];
  const proof = getServer && proveRepeatable(analysis, getServer);
  const advice = "Check that it holds nothing which a client's next request needs.";
  return (proof && !isRefusal(proof) ? proof.doubts : []).map((made) =>
    finding("session-store", "warning", made, `${quoted(made)} is made for each ${REVISION} request. ${advice}`),
  );
}

function dropFindings(analysis: Analysis, entries: Entries): Finding[] {
  if (analysis.options.legacy !== "drop") return [];
  const isDropped =
    analysis.uses(/^go-sdk\/mcp\.ServerOptions\.SupportedProtocolVersions$/, [...analysis.sources, ...analysis.helpers])
      .length > 0;
  return entries.all.flatMap(({ call, sdk, transport }) => {
    const message = "This serves 2025 clients.";
    if (sdk === "mcp-go")
      return blocker("legacy-entry", call, message, "always-both-eras", call, "mcp-go cannot turn the handshake off.");
    if (transport === "sse")
      return blocker(
        "legacy-entry",
        call,
        message,
        "sse-route",
        call,
        "HTTP+SSE serves no other clients, so it has to be removed.",
      );
    return isDropped ? [] : finding("legacy-entry", "error", call, message);
  });
}

/** What is not followed, and so keeps the SDK from being raised. */
export function blindSpots(analysis: Analysis, entries: Entries): Finding[] {
  const { types, flow, sources } = analysis;
  const served = servedRequirements(analysis);
  const dotted = sources
    .flatMap(({ imports }) => imports)
    .filter(({ alias, path }) => alias === "." && served.some(({ sdk }) => path.startsWith(sdk.module)))
    .map(({ spec }) =>
      blocker("not-analysed", spec, "The names of a dot import are not followed.", "untraced-sdk-use"),
    );
  if (!served.some(isOld)) return dotted;

  const handed = analysis.nodes(/^call_expression$/).flatMap((call) => {
    const name = types.nameOf(call.field("function"));
    const isDependency = /^[\w-]+\.[\w.-]+\//.test(name) && !SDK_NAME.test(name) && flow.effectOf(call) !== "log";
    if (!isDependency || !argumentsOf(call).some((given) => SERVER_TYPE.test(types.nameOf(given)))) return [];
    const refusal = doubt(
      "untraced-sdk-use",
      call,
      `${name} is handed the server. It may not build with the new SDK, or may keep state for each session.`,
    );
    return analysis.isAccepted(refusal) ? [] : { ...finding("not-analysed", "error", call, refusal.detail), refusal };
  });
  return [...dotted, ...handed, ...madeElsewhere(analysis, entries)];
}

/** A dependency that wraps the SDK may bring hooks, and state for each session. */
function madeElsewhere(analysis: Analysis, { all: [entry] }: Entries): Finding[] {
  const makers = /^(mcp-go\/server\.NewMCPServer|go-sdk\/mcp\.NewServer)$/;
  if (!entry || analysis.uses(makers, [...analysis.sources, ...analysis.helpers]).length > 0) return [];
  const refusal = doubt(
    "untraced-sdk-use",
    entry.call,
    "This server is made outside the module, by code that may not build with the new SDK, or may keep state for each session.",
  );
  return analysis.isAccepted(refusal)
    ? []
    : [{ ...finding("not-analysed", "error", entry.call, refusal.detail), refusal }];
}

export function unreadFindings({ sources, program }: Analysis): Finding[] {
  return sources.flatMap(({ file, fault, root }) => {
    const unreadable = program.snapshot.unreadable(file);
    const cause = unreadable?.cause ?? fault?.cause;
    if (!cause) return [];
    const [at, message] = [fault ?? root, `This file was not analysed: ${cause}.`];
    const mayMatter = /mcp-go|go-sdk|session|initialize|Arguments/i.test(
      unreadable ? unreadable.glimpse || "session" : root.source,
    );
    return mayMatter
      ? blocker("not-analysed", at, message, "unreadable-file")
      : finding("not-analysed", "note", at, message);
  });
}

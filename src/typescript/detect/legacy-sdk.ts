import semver from "semver";
import type { Finding } from "../../core/finding.ts";
import { FIRST_SERVING_VERSION, SDK_V1, SERVER_PACKAGE } from "../../spec/npm-sdks.ts";
import { REVISION } from "../../spec/revision.ts";
import { fileOf, spanOf } from "../program/syntax.ts";
import { isV1ServerModule } from "../model/sdk-exports.ts";
import { loadsOf, packageOf } from "../model/sdk-loads.ts";
import type { Analysis, Detector } from "../model/analysis.ts";
import { owningRoot, rootFinder } from "../manifest/package-roots.ts";
import { type Dependency, dependencyOf, floorOf } from "../manifest/dependencies.ts";
import { servesLegacyBeside } from "../model/status.ts";
import { functionsLeadingTo } from "../program/call-graph.ts";
import { isSdkModule } from "../program/sdk-roles.ts";
import { ts } from "../program/ts.ts";
import { frameworkEntries, frameworkFindings } from "../frameworks/frameworks.ts";

/** A client catches these errors of OAuth too. */
const USED_BY_CLIENTS = /\/server\/auth\/(errors|types)\b/;

/** Version 1 in a manifest proves nothing by itself: a client or a dependency may need it. */
export const detectLegacySdk: Detector = (analysis) => {
  const declared = mustLeaveVersion1(analysis) ? declarationsBehind(analysis, SDK_V1, isV1ServerModule) : [];
  const onVersion1 = declared.map(({ span }): Finding => ({
    ...span,
    rule: "legacy-sdk",
    severity: "error",
    message: `No version of ${SDK_V1} serves ${REVISION}. Its successor ${SERVER_PACKAGE} serves both eras.`,
  }));
  const onPrerelease = declarationsBehind(analysis, SERVER_PACKAGE, (module) => packageOf(module) === SERVER_PACKAGE)
    .filter(({ range }) => allowsPrerelease(range))
    .map(({ span, range }): Finding => ({
      ...span,
      rule: "legacy-sdk",
      severity: "error",
      message: `The range ${range} allows a prerelease of ${SERVER_PACKAGE} from before ${REVISION} was final.`,
    }));
  return [
    ...frameworkFindings(analysis),
    ...onVersion1,
    ...(declared.length > 0 ? appsOnVersion1(analysis) : []),
    ...onPrerelease,
  ];
};

/** Version 1 may stay where it only serves the 2025 clients that a modern entry point passes on. */
export function mustLeaveVersion1(analysis: Analysis): boolean {
  const { program, model, options, isTest } = analysis;
  const loads = loadsOf(program, isV1ServerModule).filter((load) => !isTest(fileOf(load)));
  const hasServer = model.entries.length > 0 || model.servers.some(({ site }) => !isTest(fileOf(site)));
  if (loads.every(({ text }) => !hasServer && USED_BY_CLIENTS.test(text))) return false;
  const isOld = (site: ts.Node): boolean =>
    !ts.isNewExpression(site) || isV1ServerModule(program.sdkExportOf(site.expression)?.module ?? `${SDK_V1}/server`);
  const modern = model.entries.filter(({ isModern }) => isModern);
  const others = model.entries.filter(({ isModern }) => !isModern);
  const frameworks = frameworkEntries(analysis);
  const testsEra = program.sdkCalls.some((call) => program.sdkExportOf(call.expression)?.path === "isLegacyRequest");
  const isFallback =
    modern.length + frameworks.length > 0 &&
    (others.length > 0 || testsEra) &&
    modern.every(({ servers }) => servers.length > 0 && !servers.every(isOld)) &&
    frameworks.every(({ verdict }) => verdict === "ready") &&
    others.every((entry) => servesLegacyBeside(analysis, entry) || (testsEra && entry.transport === "http"));
  return options.legacy === "drop" || !isFallback;
}

/** The apps of a workspace that import no SDK themselves, and serve what another package builds with version 1. */
function appsOnVersion1({ program, model, snapshot, roots, isTest }: Analysis): Finding[] {
  if (roots.length < 2) return [];
  const rootOf = rootFinder(snapshot);
  const loading = new Set(
    loadsOf(program, isSdkModule).flatMap((load) => (isTest(fileOf(load)) ? [] : rootOf(fileOf(load)))),
  );
  const sites = [...model.servers.map(({ site }) => site), ...model.entries.map(({ node }) => node)];
  const starts = [...sites, ...[...functionsLeadingTo(program, sites)].flatMap((fn) => program.callersOf(fn))].filter(
    (node) => !isTest(fileOf(node)) && !loading.has(rootOf(fileOf(node))),
  );
  return [...new Map(starts.toReversed().map((node) => [rootOf(fileOf(node)), node]))].map(([root, node]) => {
    const own = dependencyOf(snapshot, root, SDK_V1);
    const place = own && rootOf(own.span.file) === root ? own.span : spanOf(node);
    const message = `This package builds its server on another's, which runs on ${SDK_V1} and serves 2025 only.`;
    return { ...place, rule: "legacy-sdk", severity: "error", message };
  });
}

export function allowsPrerelease(range: string): boolean {
  const floor = floorOf(range);
  return floor !== undefined && semver.prerelease(floor) !== null && semver.lt(floor, FIRST_SERVING_VERSION);
}

/** The manifest line of each package whose own code loads a module. Where there is none, the first import. */
function declarationsBehind(
  { program, snapshot, isTest }: Analysis,
  name: string,
  test: (module: string) => boolean,
): Pick<Dependency, "span" | "range">[] {
  const loads = loadsOf(program, test).filter((load) => !isTest(fileOf(load)));
  const firstByRoot = new Map(loads.toReversed().map((load) => [owningRoot(fileOf(load), snapshot), load]));
  return [...firstByRoot].map(
    ([root, load]) => dependencyOf(snapshot, root, name) ?? { span: spanOf(load), range: "*" },
  );
}

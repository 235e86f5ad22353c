import semver from "semver";
import { isRefusal } from "../../analysis/proof.ts";
import { orRefusal } from "../../analysis/step.ts";
import type { Span } from "../../core/edits.ts";
import type { Finding } from "../../core/finding.ts";
import { type Refusal, refuse } from "../../core/refusal.ts";
import type { Framework } from "../../spec/npm-frameworks.ts";
import { REVISION } from "../../spec/revision.ts";
import { allowsBelow, dependencyOf, installedRange } from "../manifest/dependencies.ts";
import { configurationIn } from "../manifest/framework-files.ts";
import { rootFinder } from "../manifest/package-roots.ts";
import type { Analysis } from "../model/analysis.ts";
import { isV1ServerModule } from "../model/sdk-exports.ts";
import { loadsOf, packageOf } from "../model/sdk-loads.ts";
import { hasRole } from "../program/sdk-roles.ts";
import { descendants, fileOf, isAccess, spanOf } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { obstacleTo, routeHandlersOf } from "./route-handlers.ts";
import { obstacleToReplacing } from "./transports.ts";
import type { FrameworkUse } from "./use.ts";
import { workerHostingOf } from "./worker-routes.ts";

/** One package's use of one framework. */
interface Site {
  readonly root: string;
  readonly place: Span;
  readonly loads: readonly ts.Node[];
  /** Where its code names an export of the framework. */
  readonly uses: readonly { readonly node: ts.Node; readonly path: string }[];
  readonly isOwn: (node: ts.Node) => boolean;
}

/** Each package of a workspace is judged by itself, so that each app has its own finding. */
export function knownUses(analysis: Analysis, framework: Framework): FrameworkUse[] {
  const { program, snapshot, roots, isTest, model } = analysis;
  const { name, serverModules, serverExports } = framework;
  const isServerModule = (module: string): boolean => serverModules?.test(module) ?? packageOf(module) === name;
  const allLoads = loadsOf(program, isServerModule);
  const rootOf = rootFinder(snapshot);
  return roots.flatMap((root) => {
    const isOwn = (node: ts.Node): boolean => !isTest(fileOf(node)) && rootOf(fileOf(node)) === root;
    const loads = allLoads.filter(isOwn);
    const uses = [...new Set(loads.map((load) => load.getSourceFile()))]
      .flatMap((tree) => descendants(tree, (node): node is ts.Node => ts.isIdentifier(node) || isAccess(node)))
      .flatMap((node) =>
        program.externalsOf(node).flatMap(({ module, path }) => (isServerModule(module) ? { node, path } : [])),
      );
    const [load] = !serverExports || uses.some(({ path }) => serverExports.test(path)) ? loads : [];
    const place = load ? spanOf(load) : configurationIn(snapshot, root, framework);
    const use = place && judged(analysis, framework, { root, place, loads, uses, isOwn });
    // A host's file may be left from a trial. Beside the project's own entry points it holds nothing back.
    if (!use?.finding || load || model.entries.length === 0) return use ?? [];
    return { ...use, isEntry: false, finding: { ...use.finding, severity: "warning", refusal: undefined } };
  });
}

function judged(analysis: Analysis, framework: Framework, site: Site): FrameworkUse {
  const { name, transport, worker } = framework;
  const { root, place } = site;
  const fault = faultOf(analysis, framework, site);
  if (!fault) return { name, place, isEntry: true };
  const declared = dependencyOf(analysis.snapshot, root, name);
  const hosting = worker && orRefusal(() => workerHostingOf(analysis, site.loads, worker));
  if (hosting && !isRefusal(hosting) && hosting.agents.length + hosting.handlers.length > 0)
    return {
      name,
      place,
      isEntry: true,
      hosting,
      finding: { ...(declared?.span ?? place), ...fault, severity: "error" },
    };
  const refusal = hosting && isRefusal(hosting) ? hosting : refusalOf(analysis, framework, site);
  const finding: Finding = { ...(declared?.span ?? place), ...fault, severity: "error", refusal };
  return { name, place, isEntry: !transport || !analysis.model.entries.some(({ node }) => site.isOwn(node)), finding };
}

/** Why it does not serve the revision here. */
function faultOf(analysis: Analysis, framework: Framework, site: Site): Pick<Finding, "rule" | "message"> | undefined {
  const { program, snapshot } = analysis;
  const { name, serves, newestChecked, legacyExport, optInBefore, hasOwnSdk, serverModules } = framework;
  const legacy = (message: string): Pick<Finding, "rule" | "message"> => ({ rule: "legacy-sdk", message });
  if (!serves)
    return legacy(
      `No version of ${name} is known to serve ${REVISION}${newestChecked ? `; ${newestChecked} does not` : ""}.`,
    );
  const isFallback = program.sdkCalls.some((call) => program.sdkExportOf(call.expression)?.path === "isLegacyRequest");
  if (!isFallback && site.uses.some(({ path }) => path === legacyExport))
    return legacy(`\`${legacyExport}\` serves 2025 only, in every version of ${name} and with either SDK.`);

  const declared = dependencyOf(snapshot, site.root, name)?.range;
  const isOldCode = !hasOwnSdk && isGivenVersion1(analysis, site);
  const isUnbounded = declared === "latest" || semver.satisfies("9999.0.0", declared ?? "*");
  if (isOldCode && isUnbounded && !serverModules) {
    const message = `The range ${declared ?? "*"} now installs ${name} ${serves} or later, which does not run code for version 1 of the SDK.`;
    return { rule: "unbounded-sdk", message };
  }
  const installed = declared && installedRange(snapshot, site.root, name);
  if (isOldCode || (installed && allowsBelow(installed, serves)))
    return legacy(
      `${name} serves ${REVISION} from version ${serves}${hasOwnSdk ? "" : ", and only with version 2 of the SDK"}.`,
    );
  const mustOptIn = optInBefore && installed && allowsBelow(installed, optInBefore);
  const optsIn = (): boolean => program.trees.some((tree) => site.isOwn(tree) && tree.text.includes(REVISION));
  return mustOptIn && !optsIn() ? legacy(`${name} ${installed} serves ${REVISION} only if it is asked to.`) : undefined;
}

/** A framework that has both generations of the SDK serves what it is given. Where that is not seen, the package tells. */
function isGivenVersion1({ program }: Analysis, { uses, isOwn }: Site): boolean {
  const given = uses.flatMap(({ node }) => (ts.isCallExpression(node.parent) ? node.parent.arguments.slice(0, 1) : []));
  const modules = given
    .flatMap((node) => [
      ...program.valuesOf(node),
      ...program.functionsOf(node).flatMap((fn) => program.returnedBy(fn)),
    ])
    .flatMap((value) =>
      hasRole(value, "server", "protocol") && value.site && ts.isNewExpression(value.site) ? value.site : [],
    )
    .flatMap(({ expression }) => program.sdkExportOf(expression)?.module ?? []);
  if (modules.length > 0) return modules.every(isV1ServerModule);
  return (
    loadsOf(program, isV1ServerModule).some(isOwn) ||
    program.registrations.some(({ call, kind, method }) => kind === method && isOwn(call))
  );
}

function refusalOf(analysis: Analysis, framework: Framework, { place, uses, isOwn }: Site): Refusal | undefined {
  const { name, route, transport, steps } = framework;
  const byHand = refuse("npm-framework", place, `The server runs on ${name}. ${steps}`);
  if (transport) {
    const other = uses.find(({ path }) => path !== "" && !path.startsWith(transport));
    return other ? { ...byHand, ...spanOf(other.node) } : obstacleToReplacing(analysis, isOwn);
  }
  const calls = route ? routeHandlersOf(analysis).filter(isOwn) : [];
  return calls.length > 0 ? calls.map((call) => obstacleTo(analysis, call)).find(Boolean) : byHand;
}

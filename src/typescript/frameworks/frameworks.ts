import semver from "semver";
import type { Span } from "../../core/edits.ts";
import type { Finding } from "../../core/finding.ts";
import type { EntryPoint } from "../../core/plan.ts";
import { type Refusal, refuse } from "../../core/refusal.ts";
import { type Framework, frameworkNamed, FRAMEWORKS } from "../../spec/npm-frameworks.ts";
import { REVISION } from "../../spec/revision.ts";
import { HELPER_MODULE, isSdkModule } from "../program/sdk-roles.ts";
import { fileOf, spanOf } from "../program/syntax.ts";
import type { ts } from "../program/ts.ts";
import { isV1ServerModule } from "../model/sdk-exports.ts";
import { loadsOf, packageOf } from "../model/sdk-loads.ts";
import { obstacleTo, routeHandlersOf } from "./route-handlers.ts";
import type { Analysis } from "../model/analysis.ts";
import { owningRoot } from "../manifest/package-roots.ts";
import { allowsBelow, type Dependency, dependencyOf } from "../manifest/dependencies.ts";

/** A server that a package other than the SDK builds or hosts. */
interface FrameworkUse {
  readonly name: string;
  readonly place: Span;
  /** Undefined if it serves the revision. Without a refusal, the upgrade is mechanical. */
  readonly finding?: Finding;
}

const REGISTERS = /^(.*\(\))\.(addTool|tool|registerTool|setRequestHandler)$/;
const STARTS = /^(.*\(\))\.(start|connect|listen|serve|run)$/;

function frameworkUses(analysis: Analysis): FrameworkUse[] {
  return [...FRAMEWORKS.flatMap((known) => knownUse(analysis, known)), ...unknownUses(analysis)];
}

export function frameworkFindings(analysis: Analysis): Finding[] {
  return frameworkUses(analysis).flatMap(({ finding }) => finding ?? []);
}

export function frameworkRefusals(analysis: Analysis): Refusal[] {
  return frameworkUses(analysis).flatMap(({ finding }) => finding?.refusal ?? []);
}

export function frameworkEntries(analysis: Analysis): EntryPoint[] {
  return frameworkUses(analysis).map(({ name, place, finding }) => ({
    ...place,
    takesFetch: frameworkNamed(name)?.takesFetch,
    transport: "unknown",
    verdict: finding?.refusal ? "blocked" : finding ? "migrates" : "ready",
    refusals: finding?.refusal ? [finding.refusal] : [],
  }));
}

export function upgradesFramework(analysis: Analysis): boolean {
  const verdicts = frameworkEntries(analysis).map(({ verdict }) => verdict);
  return verdicts.includes("migrates") && !verdicts.includes("blocked");
}

function declarationFor({ snapshot }: Analysis, at: ts.Node, name: string): Dependency | undefined {
  return dependencyOf(snapshot, owningRoot(fileOf(at), snapshot), name);
}

function knownUse(
  analysis: Analysis,
  { name, serverModules, serves, newestChecked, route, steps }: Framework,
): FrameworkUse[] {
  const { program, isTest } = analysis;
  const isLive = (node: ts.Node): boolean => !isTest(fileOf(node));
  const load = loadsOf(program, (module) => serverModules?.test(module) ?? packageOf(module) === name).find(isLive);
  if (!load) return [];
  const place = spanOf(load);
  const declared = declarationFor(analysis, load, name);
  const range = declared?.range ?? "*";
  // A framework that has both generations of the SDK, as agents does, serves what it is given.
  const isOldCode =
    loadsOf(program, isV1ServerModule).some(isLive) ||
    program.registrations.some(({ kind, method }) => kind === method);
  const isUnbounded = range === "latest" || (semver.validRange(range) !== null && semver.satisfies("9999.0.0", range));
  if (serves && !isOldCode && (!declared || !allowsBelow(range, serves))) return [{ name, place }];

  const breaksNow = serves !== undefined && isUnbounded && isOldCode && !serverModules;
  const state = !serves
    ? `No version of ${name} is known to serve ${REVISION}; ${newestChecked} does not.`
    : breaksNow
      ? `The range ${range} now installs ${name} ${serves} or later, which does not run code for version 1 of the SDK.`
      : `${name} serves ${REVISION} from version ${serves}, and only with version 2 of the SDK.`;
  const calls = route ? routeHandlersOf(analysis).filter(isLive) : [];
  const obstacle = calls.length > 0 ? calls.map(obstacleTo).find(Boolean) : steps;
  return [
    outdatedUse(name, place, declared, { rule: breaksNow ? "unbounded-sdk" : "legacy-sdk", state, steps: obstacle }),
  ];
}

function outdatedUse(
  name: string,
  place: Span,
  declared: Dependency | undefined,
  {
    rule,
    state,
    steps,
  }: { readonly rule: Finding["rule"]; readonly state: string; readonly steps: string | undefined },
): FrameworkUse {
  const refusal =
    steps === undefined ? undefined : refuse("npm-framework", place, `The server runs on ${name}. ${steps}`);
  return { name, place, finding: { ...(declared?.span ?? place), rule, severity: "error", message: state, refusal } };
}

/** A fork or a wrapper shows by its API: something of another package is given tools and then started. */
function unknownUses(analysis: Analysis): FrameworkUse[] {
  const { program, isTest } = analysis;
  const objectsCalledWith = (method: RegExp): [object: string, module: string, call: ts.CallExpression][] =>
    program.calls.flatMap((call) =>
      program.externalsOf(call.expression).flatMap(({ module, path }): [string, string, ts.CallExpression][] => {
        const made = method.exec(path)?.[1];
        const isKnown =
          isSdkModule(module) || module === HELPER_MODULE || module === "global" || /^[.#~]|^@\//.test(module);
        return made && !isKnown && !isTest(fileOf(call)) ? [[`${module} ${made}`, packageOf(module), call]] : [];
      }),
    );
  const registered = new Set(objectsCalledWith(REGISTERS).map(([object]) => object));
  const started =
    registered.size === 0
      ? []
      : objectsCalledWith(STARTS).filter(([object, name, call]) => {
          const namesTransport = /\btransport(Type)?\b|stdio/i.test(
            call.arguments.map((argument) => argument.getText()).join(),
          );
          return registered.has(object) && (namesTransport || /mcp/i.test(object)) && !frameworkNamed(name);
        });
  return [...new Map(started.map(([, name, call]) => [name, call]))].map(([name, call]) =>
    outdatedUse(name, spanOf(call), declarationFor(analysis, call, name), {
      rule: "legacy-sdk",
      state: `${name} is used as an MCP server framework, and no version of it is known to serve ${REVISION}.`,
      steps:
        "Test it with `verify`. If it fails, ask its maintainers, or move the tools to @modelcontextprotocol/server.",
    }),
  );
}

import type { Finding } from "../../core/finding.ts";
import { doubt, type Refusal, refuse } from "../../core/refusal.ts";
import { dependsOnSdk, isSdk, MINIMUM_PYTHON, PYPI_SDKS, type SdkName } from "../../spec/pypi-sdks.ts";
import { allowsBelow, allowsFrom } from "../manifest/ranges.ts";
import { type Manifest, normalised, type Requirement } from "../manifest/requirement.ts";
import { type Analysis, finding } from "../model/analysis.ts";
import { STANDALONE } from "../model/sdk-facts.ts";
import { importedModules } from "../model/workspace.ts";
import { isIdleDependency } from "./idle-dependency.ts";

const CALENDAR_VERSION = /^\d{4}$/;

export const SDK_NAMES: readonly SdkName[] = ["mcp", "fastmcp"];

/** The SDK that the package's servers are made with. */
export function servingSdk({ model, sdks }: Analysis): SdkName {
  const kinds = [...model.servers.map(({ kind }) => kind), ...model.handlers.map(({ server }) => server)];
  return kinds.includes(STANDALONE) || (kinds.length === 0 && sdks.fastmcp.imported) ? "fastmcp" : "mcp";
}

/** Whether an install that follows the manifests may get a version which does not serve the revision. */
export function allowsOldSdk({ sdks }: Analysis, name: SdkName): boolean {
  const { requirements } = sdks[name];
  const { serves } = PYPI_SDKS[name];
  // fastmcp 4 needs mcp 2, so an open range beside it is no risk.
  const isForced = name === "mcp" && sdks.fastmcp.requirements.length > 0 && !sdks.fastmcp.mayPredate("4");
  const isOld = ({ specifier }: Requirement): boolean =>
    allowsBelow(specifier, serves) && !(isForced && allowsFrom(specifier, serves));
  return !requirements.some(({ isLinked }) => isLinked) && requirements.some(isOld);
}

export function detectOldSdk(analysis: Analysis): Finding[] {
  const serving = servingSdk(analysis);
  return SDK_NAMES.flatMap((name) => {
    const { requirements, oldCode, needsNew, imported } = analysis.sdks[name];
    const { serves } = PYPI_SDKS[name];
    const isOld = allowsOldSdk(analysis, name);
    const declared = requirements.flatMap((entry) => {
      // The code cannot be running on an old version, and no range asks for one.
      if (isOld && needsNew && entry.specifier === "") {
        const unstated = `The code needs ${name} ${serves} or later, and this requirement does not say so.`;
        return [finding("legacy-sdk", "warning", entry, unstated)];
      }
      const [allowsOld, allowsNew] = [
        isOld && allowsBelow(entry.specifier, serves),
        allowsFrom(entry.specifier, serves),
      ];
      const held = `${name} before ${serves} cannot serve 2026-07-28, and this requirement ${allowsNew ? "still allows" : "holds"} it.`;
      const open = `A fresh install now gets ${name} ${serves}, which the code in ${oldCode?.file} does not run on.`;
      // An old fastmcp holds mcp back, whatever its own range says.
      const isHeldBack =
        name === "mcp" && analysis.sdks.fastmcp.requirements.some(({ specifier }) => !allowsFrom(specifier, "4"));
      const isOpen =
        oldCode &&
        allowsNew &&
        !entry.isLinked &&
        !isHeldBack &&
        requirements.every(({ specifier, file }) => file !== entry.file || allowsFrom(specifier, serves));
      return [
        ...(allowsOld && (name === serving || !allowsNew) ? [finding("legacy-sdk", "error", entry, held)] : []),
        ...(isOpen ? [finding("unbounded-sdk", "error", entry, open)] : []),
      ];
    });
    const undeclared = `This code needs ${name} before ${serves}, which cannot serve 2026-07-28.`;
    if (declared.length === 0 && oldCode) return [finding("legacy-sdk", "error", oldCode, undeclared)];
    const isUnknown = name === serving && SDK_NAMES.every((sdk) => analysis.sdks[sdk].requirements.length === 0);
    const unknown = `No manifest says which ${name} this runs on. Only ${serves} and later serve 2026-07-28.`;
    return isUnknown && imported ? [finding("legacy-sdk", "warning", imported, unknown)] : declared;
  });
}

/** The manifests whose requirements are installed with the server. An example's own list is not. */
export function sharedManifests({ manifests, root }: Analysis): Manifest[] {
  const isAside = (file: string): boolean =>
    /^\/?(examples?|samples?|demos?|docs?|benchmarks?)\//.test(file.slice(root.length));
  return manifests.filter(({ file, requirements }) => !isAside(file) || requirements.some(({ name }) => isSdk(name)));
}

/** The SDK whose needs the manifests will have to meet, if any moves. */
export function movingSdk(analysis: Analysis): SdkName | undefined {
  return SDK_NAMES.findLast((name) => allowsOldSdk(analysis, name));
}

/** A pin that is too low is raised, unless that is another major version of a library which the code itself uses. */
function pinObstacle({ program, files }: Analysis, entry: Requirement, target: SdkName): Refusal | undefined {
  const { needs, serves } = PYPI_SDKS[target];
  const needed = needs[entry.name];
  const major = needed?.split(".")[0] ?? "0";
  if (allowsFrom(entry.specifier, major) || CALENDAR_VERSION.test(major)) return undefined;
  const isUsed = files.some((file) => importedModules(program, file).some((name) => normalised(name) === entry.name));
  const detail = `${target} ${serves} needs ${entry.name} ${needed} or later, and the code is written for an earlier major version.`;
  return isUsed ? refuse("conflicting-pin", entry, detail) : undefined;
}

/** What in the manifests stands in the way of the new SDK. */
export function manifestObstacles(analysis: Analysis): Refusal[] {
  const { manifests, sdks } = analysis;
  const linked = SDK_NAMES.flatMap((name) =>
    sdks[name].oldCode ? sdks[name].requirements.filter(({ isLinked }) => isLinked) : [],
  ).map((entry) =>
    refuse("conflicting-pin", entry, `${entry.name} comes from a URL or path, so its version is not ours to change.`),
  );
  const target = movingSdk(analysis);
  if (!target) return linked;
  const own = new Set(manifests.map(({ name }) => normalised(name ?? "")));
  const needsPython = `${target} ${PYPI_SDKS[target].serves} needs Python ${MINIMUM_PYTHON} or later.`;

  const pins = sharedManifests(analysis).flatMap(({ python, requirements }) => [
    ...(python && !allowsFrom(python.specifier, MINIMUM_PYTHON) ? [refuse("python-version", python, needsPython)] : []),
    ...requirements.flatMap((entry) => {
      const isUnknown = dependsOnSdk(entry.name) && !entry.isOptional && !own.has(entry.name);
      const unsure = isUnknown
        ? doubt("conflicting-pin", entry, `${entry.name} is built on the SDK, and may not run on mcp 2.`)
        : undefined;
      if (unsure && isIdleDependency(analysis, entry)) return [];
      if (unsure) return analysis.options.waivers?.waives(analysis.program.snapshot, unsure) ? [] : unsure;
      return pinObstacle(analysis, entry, target) ?? [];
    }),
  ]);
  return [...pins, ...linked];
}

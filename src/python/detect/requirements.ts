import type { Finding } from "../../core/finding.ts";
import { doubt, type Refusal, refuse } from "../../core/refusal.ts";
import { dependsOnSdk, MINIMUM_PYTHON, PYPI_SDKS, type SdkName } from "../../spec/pypi-sdks.ts";
import { allowsBelow, allowsFrom } from "../manifest/ranges.ts";
import { normalised, type Requirement } from "../manifest/requirement.ts";
import { type Analysis, finding } from "../model/analysis.ts";
import { STANDALONE } from "../model/sdk-facts.ts";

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

/** What in the manifests stands in the way of the new SDK. */
export function manifestObstacles(analysis: Analysis): Refusal[] {
  const { manifests, sdks } = analysis;
  const moving = SDK_NAMES.filter((name) => allowsOldSdk(analysis, name));
  const linked = SDK_NAMES.flatMap((name) =>
    sdks[name].oldCode ? sdks[name].requirements.filter(({ isLinked }) => isLinked) : [],
  );
  const own = new Set(manifests.map(({ name }) => normalised(name ?? "")));
  const target = moving.includes("fastmcp") ? "fastmcp" : "mcp";
  const { needs, serves } = PYPI_SDKS[target];

  const pins = (moving.length > 0 ? manifests : []).flatMap(({ python, requirements }) => [
    ...(python && !allowsFrom(python.specifier, MINIMUM_PYTHON)
      ? [refuse("python-version", python, `${target} ${serves} needs Python ${MINIMUM_PYTHON} or later.`)]
      : []),
    ...requirements.flatMap((entry) => {
      const needed = needs[entry.name];
      if (needed !== undefined && !allowsFrom(entry.specifier, needed)) {
        return [refuse("conflicting-pin", entry, `${target} ${serves} needs ${entry.name} ${needed} or later.`)];
      }
      const isUnknown = dependsOnSdk(entry.name) && !entry.isOptional && !own.has(entry.name);
      const unsure = doubt("conflicting-pin", entry, `${entry.name} is built on the SDK, and may not run on mcp 2.`);
      return isUnknown && !analysis.options.waivers?.waives(analysis.program.snapshot, unsure) ? [unsure] : [];
    }),
  ]);
  return [
    ...pins,
    ...linked.map((entry) =>
      refuse("conflicting-pin", entry, `${entry.name} comes from a URL or path, so its version is not ours to change.`),
    ),
  ];
}

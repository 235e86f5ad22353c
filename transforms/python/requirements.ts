import type { Edit } from "../../src/core/edits.ts";
import { isIdleDependency } from "../../src/python/detect/idle-dependency.ts";
import {
  allowsOldSdk,
  movingSdk,
  SDK_NAMES,
  servingSdk,
  sharedManifests,
} from "../../src/python/detect/requirements.ts";
import { allowsBelow, allowsFrom, capped } from "../../src/python/manifest/ranges.ts";
import type { Requirement } from "../../src/python/manifest/requirement.ts";
import type { Analysis } from "../../src/python/model/analysis.ts";
import { importedModules } from "../../src/python/model/workspace.ts";
import { dependsOnSdk, FASTMCP_4_2_NEEDS, PYPI_SDKS, type SdkName } from "../../src/spec/pypi-sdks.ts";
import type { StepContext } from "./step.ts";

export function newRange(name: SdkName, floor = PYPI_SDKS[name].floor, ceiling = PYPI_SDKS[name].ceiling): string {
  return `>=${floor},<${ceiling}`;
}

function raiseSdks(context: StepContext): void {
  const { sdks, floors, writer, note } = context;
  const serving = servingSdk(context);
  const isHeld = writer.usesUnstableMembers;
  for (const name of SDK_NAMES) {
    const { requirements, needsPort } = sdks[name];
    const { serves, untested, ceiling } = PYPI_SDKS[name];
    const floor = floors[name] ?? PYPI_SDKS[name].floor;
    const range = newRange(name, floor, isHeld ? untested : ceiling);
    const needsFloor = name === serving && (writer.usesHelpers || floors[name] !== undefined || needsPort);
    if (requirements.some(({ isLinked }) => isLinked)) continue;
    for (const entry of requirements) {
      const { specifier } = entry;
      const isLow =
        (needsFloor && allowsBelow(specifier, floor)) ||
        (allowsOldSdk(context, name) && allowsBelow(specifier, serves));
      const isOpen = isHeld && allowsFrom(specifier, untested) && allowsBelow(specifier, untested);
      if (isLow || isOpen) writer.edit(entry.respecify(isLow ? range : capped(specifier, untested)));
    }
    if (needsFloor && SDK_NAMES.every((other) => sdks[other].requirements.length === 0))
      note(`No manifest declares ${name}. The rewritten code needs ${name}${range}.`);
  }
  const { untested } = PYPI_SDKS[serving];
  if (isHeld)
    note(
      `${serving} is held below ${untested}: the helper code uses members that a minor release may drop. It stops at start if one is gone.`,
    );
}

/** Pins of what the new SDK needs too. */
function raisePins(context: StepContext): void {
  const { floors, writer, note } = context;
  const target = movingSdk(context);
  if (!target) return;
  const needs = { ...PYPI_SDKS[target].needs, ...(floors.fastmcp && FASTMCP_4_2_NEEDS) };
  const raised = new Set<string>();
  for (const entry of sharedManifests(context).flatMap(({ requirements }) => requirements)) {
    if (dependsOnSdk(entry.name) && !entry.isOptional && isIdleDependency(context, entry))
      note(`Nothing uses ${entry.name}, which is built on the SDK. Remove it if the install finds it in conflict.`);
    const needed = needs[entry.name];
    if (needed === undefined || entry.isLinked || allowsFrom(entry.specifier, needed)) continue;
    writer.edit(entry.respecify(`>=${needed}`));
    raised.add(`${entry.name}>=${needed}`);
  }
  if (raised.size > 0)
    note(`${target} ${PYPI_SDKS[target].serves} needs these, so their pins are raised: ${[...raised].join(", ")}.`);
}

/** Declares what the code imports and the new SDK no longer brings. What only tests import goes with pytest. */
function declareLost(context: StepContext, upgraded: readonly SdkName[]): void {
  const { program, model, files, manifests, sdks, writer, note } = context;
  const lost = new Map(upgraded.flatMap((name) => Object.entries(PYPI_SDKS[name].noLongerBrings)));
  if (lost.size === 0) return;
  const stillBrought = sdks.fastmcp.requirements.length > 0 ? ["certifi", "pydantic-settings", "python-dotenv"] : [];
  const importedBy = (sources: readonly string[]): string[] => {
    const names = sources.flatMap((file) => importedModules(program, file)).flatMap((name) => lost.get(name) ?? []);
    return [...new Set(names)].filter((name) => !stillBrought.includes(name)).toSorted();
  };
  const all = manifests.flatMap(({ requirements }) => requirements);
  const testRunner = all.find(({ name, isOptional, addBeside }) => name === "pytest" && isOptional && addBeside);
  const needed = importedBy(files.filter((file) => !testRunner || !model.isTest(file)));
  for (const name of importedBy(files).filter(
    (one) => !needed.includes(one) && all.every((entry) => entry.name !== one),
  ))
    if (testRunner?.addBeside) writer.edit(testRunner.addBeside(name, ""));

  const isUpgraded = ({ name, addBeside }: Requirement): boolean => upgraded.some((sdk) => sdk === name) && !!addBeside;
  const isDeclaredToRun = all.some((entry) => isUpgraded(entry) && !entry.isOptional);
  for (const { requirements } of manifests) {
    const anchors = requirements.filter(isUpgraded);
    const main = anchors.filter(({ isOptional }) => !isOptional).slice(0, 1);
    for (const beside of isDeclaredToRun && (main.length > 0 || anchors.every(({ extra }) => !extra))
      ? main
      : anchors) {
      const isWith = ({ isOptional, extra, group }: Requirement): boolean =>
        !isOptional || (beside.isOptional && extra === beside.extra && group === beside.group);
      const missing = needed.filter((name) => !requirements.some((entry) => entry.name === name && isWith(entry)));
      for (const name of missing) if (beside.addBeside) writer.edit(beside.addBeside(name, ""));
    }
  }
  if (!all.some(isUpgraded) && needed.length > 0)
    note(`The new SDK no longer installs ${needed.join(" and ")}, which the code imports.`);
}

/** Brings every file that pins an SDK in line with the rewritten code. */
export function updateRequirements(context: StepContext): void {
  const { sdks, manifests, note } = context;
  raiseSdks(context);
  raisePins(context);
  const upgraded = SDK_NAMES.filter((name) => sdks[name].needsPort || allowsOldSdk(context, name));
  for (const { file, isFrozen, requirements } of upgraded.length > 0 ? manifests : []) {
    if (isFrozen && requirements.length === 0) note(`${file} is a frozen list. Write it again after you install.`);
  }
  declareLost(context, upgraded);
}

/** While a package is blocked, a fresh install must not get an SDK that its code does not work on. */
export function capRequirements({ sdks }: Analysis): Edit[] {
  return SDK_NAMES.flatMap((name) => {
    const { requirements, needsPort, imported, predates } = sdks[name];
    const cap = name === "fastmcp" && predates("3") ? "3" : PYPI_SDKS[name].serves;
    // A project may get mcp only through fastmcp, which it never imports.
    const bringsMcp = name === "fastmcp" && sdks.mcp.oldCode !== undefined && sdks.mcp.requirements.length === 0;
    if (!needsPort || !(imported || bringsMcp) || requirements.some(({ isLinked }) => isLinked)) return [];
    const open = requirements.filter(({ specifier }) => allowsFrom(specifier, cap) && allowsBelow(specifier, cap));
    return open.map((entry) => entry.respecify(capped(entry.specifier, cap)));
  });
}

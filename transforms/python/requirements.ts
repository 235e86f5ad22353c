import type { Edit } from "../../src/core/edits.ts";
import { allowsOldSdk, SDK_NAMES, servingSdk } from "../../src/python/detect/requirements.ts";
import { allowsBelow, allowsFrom, capped } from "../../src/python/manifest/ranges.ts";
import type { Requirement } from "../../src/python/manifest/requirement.ts";
import type { Analysis } from "../../src/python/model/analysis.ts";
import { importedModules } from "../../src/python/model/workspace.ts";
import { PYPI_SDKS, type SdkName } from "../../src/spec/pypi-sdks.ts";
import type { StepContext } from "./step.ts";

export function newRange(name: SdkName, floor = PYPI_SDKS[name].floor): string {
  return `>=${floor},<${PYPI_SDKS[name].ceiling}`;
}

/** Raises the floor in every file that pins an SDK, and declares what the new version no longer brings. */
export function updateRequirements(context: StepContext): void {
  const { sdks, floors, writer, note } = context;
  const write = (edit: Edit): void => writer.replace(edit, edit.text);
  const serving = servingSdk(context);
  for (const name of SDK_NAMES) {
    const { requirements, needsPort } = sdks[name];
    const floor = floors[name] ?? PYPI_SDKS[name].floor;
    const needsFloor = name === serving && (writer.usesHelpers || floors[name] !== undefined || needsPort);
    const isRaised = ({ specifier }: Requirement): boolean => {
      return (
        (needsFloor && allowsBelow(specifier, floor)) ||
        (allowsOldSdk(context, name) && allowsBelow(specifier, PYPI_SDKS[name].serves))
      );
    };
    if (requirements.some(({ isLinked }) => isLinked)) continue;
    for (const entry of requirements.filter(isRaised)) write(entry.respecify(newRange(name, floor)));
    if (needsFloor && requirements.length === 0 && SDK_NAMES.every((other) => sdks[other].requirements.length === 0)) {
      note(`No manifest declares ${name}. The rewritten code needs ${name}${newRange(name, floor)}.`);
    }
  }

  const upgraded = SDK_NAMES.filter((name) => sdks[name].needsPort || allowsOldSdk(context, name));
  for (const { file, isFrozen, requirements } of upgraded.length > 0 ? context.manifests : []) {
    if (isFrozen && requirements.length === 0) note(`${file} is a frozen list. Write it again after you install.`);
  }
  const lost = new Map(upgraded.flatMap((name) => Object.entries(PYPI_SDKS[name].noLongerBrings)));
  const needed = new Set(
    context.files.flatMap((file) => importedModules(context.program, file)).flatMap((name) => lost.get(name) ?? []),
  );
  // fastmcp 4 still brings these.
  if (sdks.fastmcp.requirements.length > 0)
    for (const name of ["certifi", "pydantic-settings", "python-dotenv"]) needed.delete(name);
  for (const { requirements } of context.manifests) {
    const anchor = requirements.find(
      ({ name, isOptional, addBeside }) => upgraded.some((sdk) => sdk === name) && addBeside && !isOptional,
    );
    const fallback = requirements.find(({ name }) => upgraded.some((sdk) => sdk === name));
    const beside = anchor ?? (context.manifests.length === 1 ? fallback : undefined);
    const missing = [...needed]
      .toSorted()
      .filter(
        (name) => !requirements.some((entry) => entry.name === name && (!entry.isOptional || beside?.isOptional)),
      );
    for (const name of missing) if (beside?.addBeside) write(beside.addBeside(name, ""));
  }
  if (context.manifests.length === 0 && needed.size > 0)
    note(`The new SDK no longer installs ${[...needed].join(" and ")}, which the code imports.`);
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

import { findNodeAtLocation } from "jsonc-parser";
import semver from "semver";
import type { Edit } from "../../../src/core/edits.ts";
import type { Snapshot } from "../../../src/core/snapshot.ts";
import { FLOORS, NODE_BRIDGE, SDK_V1, SERVER_PACKAGE, ZOD_4_FLOOR } from "../../../src/spec/npm-sdks.ts";
import { v1Subpath } from "../../../src/typescript/model/sdk-exports.ts";
import type { Analysis } from "../../../src/typescript/model/analysis.ts";
import { type CatalogRequest, marginOf, ownCatalogOf } from "./catalog.ts";
import {
  allowsBelow,
  declarationsIn,
  type Dependency,
  dependencyOf,
  fromCatalog,
} from "../../../src/typescript/manifest/dependencies.ts";
import { allowsPrerelease } from "../../../src/typescript/detect/legacy-sdk.ts";
import { upgradesFramework } from "../../../src/typescript/frameworks/frameworks.ts";
import { unstableNeedsOf, withinMinor } from "./helper-range.ts";
import { dependentOnV1, modulesLoadedIn, type Need, needsOf, replacedFrameworks } from "./needs.ts";
import { compilerRangeFor, skippingLibraries } from "./compiler.ts";
import { heedingPeers } from "./peers.ts";
import { breakingChangeNote } from "./public-api.ts";
import { olderNodeNotes, promisesNodeBefore, raiseEngines } from "./node-version.ts";
import { isReferredTo, overridesOf, refuseForcedPackages } from "./overrides.ts";
import { type JsonFile, readManifest } from "../../../src/typescript/manifest/package-json.ts";
import { listEdit, sectionEdit } from "./section-edits.ts";
import { buildFileNotes, installCommand, newHelpers, publishHelper } from "./shipping.ts";

export interface Synced {
  readonly snapshot: Snapshot;
  readonly notes: readonly string[];
  /** Undefined if no dependency changed. */
  readonly install?: string;
  readonly catalogRequests: readonly CatalogRequest[];
}

/** One manifest's changes, as they are decided. */
interface Draft {
  readonly snapshot: Snapshot;
  readonly manifest: JsonFile;
  readonly sections: Map<string, Map<string, string | undefined>>;
  readonly edits: Edit[];
  readonly notes: string[];
  readonly catalogRequests: CatalogRequest[];
}

/**
 * Makes the manifests declare what the code loads after the rewrite. Lockfiles are left to the package manager, whose
 * command is to be run in `from`.
 */
export function syncManifests(before: Analysis, after: Analysis, from = after.roots[0] ?? ""): Synced {
  let { snapshot } = after;
  const notes: string[] = [];
  const catalogRequests: CatalogRequest[] = [];
  const changed: string[] = [];
  const isRewritten = after.snapshot !== before.snapshot || upgradesFramework(before);
  for (const root of after.roots) {
    const manifest = readManifest(snapshot, root);

    if (!isRewritten && !allowsPrerelease(dependencyOf(snapshot, root, SERVER_PACKAGE)?.range ?? "*")) continue;
    const modules = modulesLoadedIn(after, root);
    const needs = needsOf(before, root, modules);
    if (!manifest) {
      const wanted = [...needs].map(([name, { floor }]) => `${name} ${floor}`).join(", ");
      if (needs.has(SERVER_PACKAGE))
        notes.push(`There is no package.json to edit. The code now needs at least ${wanted}.`);
      continue;
    }
    const draft: Draft = { snapshot, manifest, sections: new Map(), edits: [], notes, catalogRequests };
    const helpers = newHelpers(before.snapshot, snapshot).filter((path) => path.startsWith(root));
    draft.edits.push(...helpers.flatMap((helper) => publishHelper(manifest, helper, snapshot)));
    const dropsV1 = needs.has(SERVER_PACKAGE) && moveToVersion2(draft, root, { before, after }, modules, needs);
    notes.push(...buildFileNotes(snapshot, root, helpers, dropsV1));
    const edits = [
      ...draft.edits,
      ...[...draft.sections].map(([section, changes]) => sectionEdit(manifest, section, changes)),
    ];
    if (edits.length > 0) snapshot = snapshot.edited(edits);
    if (draft.sections.size > 0 || edits.some(({ file }) => file !== manifest.file)) changed.push(root);
  }
  const install = changed.length > 0 ? installCommand(snapshot, changed, from) : undefined;
  return { snapshot, notes: [...new Set(notes)], install, catalogRequests };
}

/** Says whether version 1 is gone. */
function moveToVersion2(
  draft: Draft,
  root: string,
  { before, after }: { readonly before: Analysis; readonly after: Analysis },
  modules: ReadonlyMap<string, boolean>,
  wanted: ReadonlyMap<string, Need>,
): boolean {
  const { snapshot, manifest, notes } = draft;
  refuseForcedPackages(snapshot, root, wanted.get("zod")?.floor === ZOD_4_FLOOR);
  const needs = heedingPeers(snapshot, root, wanted);
  const { name, usedBy, floor, newestNeeds } = NODE_BRIDGE;
  const isNew = (one: string): boolean => !dependencyOf(snapshot, root, one);
  const adapter = needs.get(usedBy);
  if (adapter && isNew(usedBy) && isNew(name) && promisesNodeBefore(snapshot, root, newestNeeds)) {
    needs.set(name, { ...adapter, floor, isStrict: false });
    notes.push(`${name} is held at version 1, since ${usedBy} would bring one that needs Node ${newestNeeds}.`);
  }
  const replaced = replacedFrameworks(before, root, modules).flatMap((one) => declarationsIn(snapshot, manifest, one));
  const moved = new Set([...needs.keys(), ...replaced.map((one) => one.name)]);
  const dropsV1 = settleV1(draft, root, modules, moved, isNeededElsewhere(after, root));
  for (const { name: retired, section } of replaced) set(draft, section, retired, undefined);
  const unstable = unstableNeedsOf(before.snapshot, snapshot, root);
  declare(draft, root, needs, dropsV1, unstable.length > 0);
  if (unstable.length > 0) {
    notes.push(
      `The SDK's ranges end at their minor version, as in ~${FLOORS.get(SERVER_PACKAGE)}, since the helper file needs ${unstable.join(" and ")}. Run \`verify\` before you raise them.`,
    );
  }
  const engines = raiseEngines(manifest);
  if (engines) draft.edits.push(engines.edit);
  notes.push(...(engines ? [engines.note] : []), ...olderNodeNotes(snapshot, root));
  if (isNew(SERVER_PACKAGE)) {
    raiseCompiler(draft, root, compilerRangeFor(before, root));
    // Packages of a workspace may share one tsconfig, so it is read as the last of them left it.
    const skip = skippingLibraries({ ...before, snapshot }, root);
    if (skip) {
      draft.edits.push(skip);
      notes.push(
        `${skip.file} gains \`skipLibCheck\`, since the new SDK's declarations need ES2022 and \`esModuleInterop\`.`,
      );
    }
    notes.push(...breakingChangeNote(before, manifest));
  }
  return dropsV1;
}

function raiseCompiler(draft: Draft, root: string, range: string | undefined): void {
  const declared = range && dependencyOf(draft.snapshot, root, "typescript");
  if (!declared) return;
  const isOwn = declared.manifest.file === draft.manifest.file;
  set(draft, isOwn ? declared.section : "devDependencies", "typescript", range);
  draft.notes.push(`typescript is raised from ${declared.range} to ${range}, which can read the new SDK's types.`);
}

function set({ sections }: Draft, section: string, name: string, range: string | undefined): void {
  sections.set(section, (sections.get(section) ?? new Map<string, string | undefined>()).set(name, range));
}

/** A workspace's root may declare version 1 for members that do not move with it. */
function isNeededElsewhere({ snapshot, program }: Analysis, root: string): boolean {
  const own = dependencyOf(snapshot, root, SDK_V1)?.manifest.file;
  return snapshot.paths.some((path) => {
    const member = /^(.+)\/package\.json$/.exec(path)?.[1];
    if (
      member === undefined ||
      member === root ||
      !member.startsWith(root) ||
      dependencyOf(snapshot, member, SDK_V1)?.manifest.file !== own
    )
      return false;
    const sources = snapshot.paths.filter(
      (source) => source.startsWith(`${member}/`) && /\.[cm]?[jt]sx?$/.test(source),
    );
    return sources.some((source) => (program.tree(source)?.text ?? snapshot.read(source))?.includes(SDK_V1));
  });
}

/** Removes version 1 unless something still needs it, and says whether it did. */
function settleV1(
  draft: Draft,
  root: string,
  modules: ReadonlyMap<string, boolean>,
  moved: ReadonlySet<string>,
  isShared: boolean,
): boolean {
  const { snapshot, manifest, notes } = draft;
  const declared = declarationsIn(snapshot, manifest, SDK_V1);
  const [first] = declared;
  if (!first) return false;
  const uses = [...modules].filter(([module]) => v1Subpath(module) !== undefined);
  const dependent = dependentOnV1(snapshot, manifest, moved);
  const user = uses.some(([, onlyInTests]) => !onlyInTests)
    ? "the client code uses it"
    : isShared
      ? "other packages of the workspace use it"
      : isReferredTo(snapshot, root, SDK_V1)
        ? "an override refers to it"
        : dependent && `${dependent} may need it`;
  if (user) {
    notes.push(`${SDK_V1} stays in ${manifest.file}, since ${user}.`);
    return false;
  }
  for (const { section } of declared) set(draft, section, SDK_V1, undefined);
  if (uses.length === 0) return true;
  set(draft, "devDependencies", SDK_V1, first.catalog?.reference ?? first.range);
  notes.push(`${SDK_V1} stays as a development dependency, since tests or examples use it.`);
  return false;
}

/** New packages go where version 1 was, and are pinned if it was. */
function declare(
  draft: Draft,
  root: string,
  needs: ReadonlyMap<string, Need>,
  dropsV1: boolean,
  isHeld: boolean,
): void {
  const { snapshot, manifest } = draft;
  const models =
    [SDK_V1, SERVER_PACKAGE]
      .map((name) => declarationsIn(snapshot, manifest, name))
      .find((found) => found.length > 0) ?? [];
  const [model] = models;
  const catalog = model?.catalog && marginOf(snapshot, model.catalog) !== undefined ? model.catalog : undefined;
  const catalogued = new Map<string, string>();
  const added: string[] = [];
  for (const [name, need] of needs) {
    const own = declarationsIn(snapshot, manifest, name);
    for (const declared of own) if (need.isStrict) raise(draft, declared, need.floor);
    const endsAtMinor = isHeld && FLOORS.has(name);
    for (const declared of endsAtMinor ? own : []) {
      const range = draft.sections.get(declared.section)?.get(name) ?? declared.range;
      if (withinMinor(range) !== range) set(draft, declared.section, name, withinMinor(range));
    }
    const forced = raiseOverrides(draft, root, name, need);
    if (!need.onlyInTests) keepAtRunTime(draft, name, own, models);
    const inherited = own.length === 0 ? dependencyOf(snapshot, root, name) : undefined;
    if (own.length > 0 || (inherited && !(need.isStrict && allowsBelow(inherited.range, need.floor)))) continue;

    // npm refuses a dependency whose range is not spelled as its override is.
    const open = need.pinnedBy ? need.floor : rangeLike(model?.range, need.floor);
    const range = forced ?? (endsAtMinor ? withinMinor(open) : open);
    if (need.pinnedBy) draft.notes.push(`${name} is pinned to ${need.floor}, since ${need.pinnedBy} takes no other.`);
    const isPeer = name.startsWith("@modelcontextprotocol/");
    const listed = catalog && fromCatalog(snapshot, { name, manifest, range: catalog.reference })?.range;
    // Packages differ in the zod that they need, so only the SDK's own packages get a range for all.
    const joinsCatalog =
      catalog && isPeer && (listed === undefined || !(endsAtMinor || allowsBelow(listed, need.floor)));
    if (joinsCatalog && listed === undefined) catalogued.set(name, range);
    const sections = need.onlyInTests ? ["devDependencies"] : models.map(({ section }) => section);
    const isOwnBusiness = !isPeer && sections.includes("peerDependencies");
    for (const section of sections.length === 0 || isOwnBusiness ? ["dependencies"] : sections)
      set(draft, section, name, joinsCatalog ? catalog.reference : range);
    if (!need.onlyInTests) added.push(name);
  }
  if (catalog && (catalogued.size > 0 || dropsV1)) {
    const isVersion1 = model?.name === SDK_V1;
    draft.catalogRequests.push({ beside: snapshot.origin(catalog), isVersion1, added: catalogued });
  }
  bundle(draft, added, dropsV1);
}

/** What the adapter loads at run time cannot stay a development dependency, once version 1 no longer installs it. */
function keepAtRunTime(draft: Draft, name: string, own: readonly Dependency[], models: readonly Dependency[]): void {
  const [first] = own;
  const servesOnlyDevelopment =
    own.every(({ section }) => section === "devDependencies") &&
    models.some(({ section }) => section === "dependencies");
  if (!first || !servesOnlyDevelopment) return;
  const range = draft.sections.get("devDependencies")?.get(name) ?? first.catalog?.reference ?? first.range;
  set(draft, "devDependencies", name, undefined);
  set(draft, "dependencies", name, range);
}

/** The new packages are bundled where version 1 was. */
function bundle(draft: Draft, added: readonly string[], dropsV1: boolean): void {
  const { manifest } = draft;
  for (const key of ["bundleDependencies", "bundledDependencies"]) {
    const list = findNodeAtLocation(manifest.tree, [key]);
    const bundled = list?.children?.find(({ value }) => value === SDK_V1);
    if (!list || !bundled) continue;
    const [successor, ...others] = added;
    if (dropsV1 && successor)
      draft.edits.push({
        file: manifest.file,
        start: bundled.offset,
        end: bundled.offset + bundled.length,
        text: JSON.stringify(successor),
      });
    draft.edits.push(...listEdit(manifest, list, dropsV1 ? others : added));
  }
}

function raise(draft: Draft, declared: Dependency, floor: string): void {
  const { name, section, range } = declared;
  if (!allowsBelow(range, floor)) return;
  const raised = raisedTo(range, floor);
  const catalog = ownCatalogOf(draft.snapshot, declared);
  if (catalog) draft.edits.push({ file: catalog.file, start: catalog.start, end: catalog.end, text: raised });
  else set(draft, section, name, raised);
  if (!name.startsWith("@modelcontextprotocol/server"))
    draft.notes.push(`${name} is raised from ${range} to ${raised}, which the migrated code needs.`);
}

/** An override would undo a raised range. Gives the range that is forced on the package, if one is. */
function raiseOverrides({ snapshot, edits }: Draft, root: string, name: string, need: Need): string | undefined {
  const ranges = overridesOf(snapshot, root, name, need.floor).flatMap(({ file, start, end, value }) => {
    if (semver.validRange(value) === null) return [];
    const text = need.isStrict && allowsBelow(value, need.floor) ? raisedTo(value, need.floor) : value;
    if (text !== value) edits.push({ file, start, end, text });
    return [text];
  });
  return ranges[0];
}

/** Of "^3.24.0 || ^4.0.0", only the part that is too old changes. */
function raisedTo(range: string, floor: string): string {
  const parts = range
    .split("||")
    .map((part) => (allowsBelow(part, floor) ? rangeLike(part.trim(), floor) : part.trim()));
  return [...new Set(parts)].join(" || ");
}

function rangeLike(model: string | undefined, version: string): string {
  if (model !== undefined && semver.valid(model) !== null) return version;
  return `${model?.startsWith("~") ? "~" : "^"}${version}`;
}

import type { Edit } from "../../../src/core/edits.ts";
import type { PackagePlan } from "../../../src/core/plan.ts";
import type { Snapshot } from "../../../src/core/snapshot.ts";
import { SDK_V1 } from "../../../src/spec/npm-sdks.ts";
import { type CatalogEntry, type Dependency, declarationsIn } from "../../../src/typescript/manifest/dependencies.ts";
import { readJson } from "../../../src/typescript/manifest/package-json.ts";

/** What a package asks of the catalog that gave it the SDK. */
export interface CatalogRequest {
  /** The SDK's entry, with the offsets of the file on disk. */
  readonly beside: CatalogEntry;
  readonly isVersion1: boolean;
  readonly added: ReadonlyMap<string, string>;
}

export interface PlanWithRequests extends PackagePlan {
  readonly catalogRequests?: readonly CatalogRequest[];
}

const READS_V1 = new RegExp(`${SDK_V1}["']?\\s*:\\s*["']?catalog:`);

const manifestsIn = ({ paths }: Snapshot): string[] => paths.filter((path) => /(^|\/)package\.json$/.test(path));

/** An entry that no other package reads, so that its range is this one's to raise. */
export function ownCatalogOf(snapshot: Snapshot, { name, manifest, catalog }: Dependency): CatalogEntry | undefined {
  const isShared = (): boolean =>
    manifestsIn(snapshot)
      .flatMap((path) => (path === manifest.file ? [] : (readJson(snapshot, path) ?? [])))
      .some((other) => declarationsIn(snapshot, other, name).some((declared) => declared.catalog));
  return catalog && !isShared() ? catalog : undefined;
}

/** The start of an entry's line, up to its key's quote. Undefined in a catalog that is written on one line. */
export function marginOf(snapshot: Snapshot, { file, start }: CatalogEntry): string | undefined {
  return /\n( +["']?)[^\s"'{,]+["']?: +$/.exec(snapshot.read(file)?.slice(0, start) ?? "")?.[1];
}

/** Packages are planned one by one, so a catalog is edited last, once for all that read it. */
export function withCatalogEdits(snapshot: Snapshot, plans: readonly PlanWithRequests[]): PackagePlan[] {
  const requests = plans.flatMap(({ catalogRequests = [] }) => catalogRequests);
  const rewritten = new Map(
    plans.flatMap(({ result }) => result.changes().map(({ file, after }) => [file, after] as const)),
  );
  const editFor = ({ beside, isVersion1 }: CatalogRequest): Edit => {
    const alike = requests.filter(({ beside: { file, start } }) => file === beside.file && start === beside.start);
    const isStillRead = [...manifestsIn(snapshot), beside.file].some((file) =>
      READS_V1.test(rewritten.get(file) ?? snapshot.read(file) ?? ""),
    );
    return catalogEdit(snapshot, beside, new Map(alike.flatMap(({ added }) => [...added])), isVersion1 && !isStillRead);
  };
  return plans.map(({ catalogRequests = [], ...plan }) => {
    const distinct = new Map(catalogRequests.map((one) => [`${one.beside.file} ${one.beside.start}`, one]));
    const edits = [...distinct.values()].map((request) => plan.result.latest(editFor(request)));
    return edits.length > 0 ? { ...plan, result: plan.result.edited(edits) } : plan;
  });
}

/** Adds entries above another, or in its place. */
function catalogEdit(snapshot: Snapshot, beside: CatalogEntry, added: Map<string, string>, replaces: boolean): Edit {
  const { file } = beside;
  const text = snapshot.read(file) ?? "";
  const start = text.lastIndexOf("\n", beside.start) + 1;
  const margin = marginOf(snapshot, beside) ?? "";
  const [indent, quote] = [margin.replace(/["']$/, ""), margin.endsWith("'") ? "'" : '"'];
  const lines = [...added].map(
    ([name, range]) => `${indent}${name.startsWith("@") ? quote + name + quote : name}: ${range}\n`,
  );
  const end = replaces ? text.indexOf("\n", beside.end) + 1 || text.length : start;
  return { file, start, end, text: lines.join("") };
}

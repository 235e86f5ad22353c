import { isUtf8 } from "node:buffer";
import { join } from "node:path";
import type { PackagePlan } from "../core/plan.ts";
import { encodeChange } from "../disk/encode-change.ts";
import { patchOf } from "../disk/patch.ts";
import { planMigration } from "../engine/migration.ts";
import type { Options } from "../engine/options.ts";
import { type Project, shownPath } from "../engine/project.ts";
import { changesWithHelperPasted } from "../typescript/writer/helper-paste.ts";

/** What jscodeshift can do for one package. It is plain data, as it passes between processes. */
export interface Rewrite {
  /** By absolute path. */
  readonly sources: Readonly<Record<string, { readonly before: string; readonly after: string }>>;
  /** The files at which to print the report, should no source change. */
  readonly concerns: readonly string[];
  /** What the user still has to do. */
  readonly report: string;
  /** Why none of the sources may be written. */
  readonly refusal?: string;
}

const SOURCE = /\.([cm]?[jt]s|[jt]sx)$/;

export async function planRewrites(options: Options): Promise<Rewrite[]> {
  const { project, packages } = await planMigration(options);
  return packages.map((plan) => rewriteOf(project, plan));
}

function rewriteOf(project: Project, plan: PackagePlan): Rewrite {
  const shown = (file: string): string => shownPath(project, file);
  const writes = changesWithHelperPasted(plan.result).map((change) => encodeChange(project.source, change));
  const sources = writes.filter(({ file }) => SOURCE.test(file));
  const manifests = writes
    .filter(({ file }) => !SOURCE.test(file))
    .map((write) => ({ ...write, file: shown(write.file) }));
  const created = writes.find(({ before }) => !before);
  const foreign = sources.find(({ before }) => before && !isUtf8(before));
  const obstacle = created
    ? `needs the new file ${shown(created.file)}, which jscodeshift cannot create`
    : foreign && `changes ${shown(foreign.file)}, which is not UTF-8`;
  const left = plan.remaining.filter(({ severity }) => severity === "error");

  const report = [
    sources.length > 1 &&
      `These files work only together, so check that the run covered them all: ${sources.map(({ file }) => shown(file)).join(", ")}.`,
    manifests.length > 0 && `Make this change yourself:\n\n${patchOf(manifests, false).toString()}`,
    writes.length > 0 && plan.install && `Then run "${plan.install}" in ${shown(plan.root)}.`,
    ...plan.notes,
    left.length > 0 && `Not everything could be migrated. "mcp-migrate scan" says what is left, and why.`,
  ];
  const absolute = ({ file }: { readonly file: string }): string => join(project.root, file);
  return {
    sources: Object.fromEntries(
      sources.map((write) => [absolute(write), { before: String(write.before), after: String(write.after) }]),
    ),
    concerns: [...plan.entryPoints, ...left].map(absolute),
    report: report.filter(Boolean).join("\n"),
    refusal: obstacle && `The migration ${obstacle}. Run "mcp-migrate apply" instead.`,
  };
}

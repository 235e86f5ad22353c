import { posix } from "node:path";
import { type Edit, offsetAfter, orderEdits, type Span } from "../../src/core/edits.ts";
import { stamped, stampOf } from "../../src/core/helper-stamp.ts";
import type { PackagePlan } from "../../src/core/plan.ts";
import type { FileChange, Snapshot } from "../../src/core/snapshot.ts";
import { isTestFile } from "../../src/core/test-files.ts";
import { dependencyOf, zodMajorOf } from "../../src/typescript/manifest/dependencies.ts";
import type { PackageGroup } from "../../src/typescript/manifest/packages.ts";
import { cachingParser } from "../../src/typescript/program/parse.ts";
import { isSourcePath } from "../../src/typescript/program/select-files.ts";
import type { ts } from "../../src/typescript/program/ts.ts";
import { formatSettingsFor, hasStrictestLint } from "../../src/typescript/writer/format-settings.ts";
import { importHabitsOf, sortModules, sortNames } from "../../src/typescript/writer/import-order.ts";
import { lineStart } from "../../src/typescript/writer/layout.ts";
import { licenceHeaderOf } from "../../src/typescript/writer/licence.ts";
import { styleOf } from "../../src/typescript/writer/style.ts";

type Pass = (change: FileChange) => Edit[] | Promise<Edit[]>;

const UNLINTED = "/* eslint-disable -- written by mcp-migrate */\n";

/** These want a blank line between the imports of packages and those of files. */
const GROUPING_PLUGINS = ["eslint-plugin-simple-import-sort", "eslint-plugin-perfectionist"];

/** Makes what the steps wrote follow the project's conventions, so that its linter and formatter stay content. */
export async function polished(plan: PackagePlan, { sources }: PackageGroup, snapshot: Snapshot): Promise<PackagePlan> {
  const parse = cachingParser();
  const treeOf = (file: string, text: string | undefined): ts.SourceFile | undefined => {
    const parsed = text === undefined ? undefined : parse(file, text);
    return parsed && "tree" in parsed ? parsed.tree : undefined;
  };
  const changesOf = ({ result }: PackagePlan): FileChange[] =>
    result.changes().filter(({ file }) => isSourcePath(file));
  const originals = changesOf(plan).flatMap(({ file, before }) => treeOf(file, before) ?? []);
  const [model] = originals;
  if (!model) return plan;
  const habits = importHabitsOf(originals);
  const byFile = new Map(originals.map((tree) => [tree.fileName, tree]));
  const originalOf = (file: string): ts.SourceFile | undefined => byFile.get(file);
  const settingsOf = (file: string): ReturnType<typeof formatSettingsFor> =>
    formatSettingsFor(file, snapshot, styleOf(originalOf(file) ?? model));

  const groupsImports = GROUPING_PLUGINS.some((name) => dependencyOf(snapshot, plan.root, name));

  const isUnedited = ({ file }: FileChange): boolean => stampOf(plan.result.read(file) ?? "")?.isEdited === false;
  const namesZodPlainly =
    zodMajorOf(snapshot, plan.root) === 3 && !originals.some(({ text }) => !stampOf(text) && text.includes("zod/v3"));

  const passes: Pass[] = [
    (change) => (namesZodPlainly && isUnedited(change) ? withPlainZod(change) : []),
    ({ file, after }) => {
      const tree = treeOf(file, after);
      return tree ? sortNames(tree, habits, settingsOf(file)?.formatter === "biome") : [];
    },
    ({ file, after }) => {
      const tree = treeOf(file, after);
      return tree ? sortModules(tree, originalOf(file) ?? model, groupsImports) : [];
    },
    async (change) => {
      const settings = settingsOf(change.file);
      return settings ? (await import("../../src/typescript/writer/formatter.ts")).layOut(change, settings) : [];
    },
    (change) => (isUnedited(change) ? restamped(change) : []),
    ({ file, before }) =>
      before === undefined && hasStrictestLint(file, snapshot) ? [{ file, start: 0, end: 0, text: UNLINTED }] : [],
    (change) => (change.before === undefined ? licensed(change, sources, snapshot) : []),
  ];
  let current = plan;
  for (const pass of passes) {
    const edits = await Promise.all(changesOf(current).map(async (change) => pass(change)));
    current = withEdits(current, edits.flat());
  }
  return current;
}

/** Under some ways of resolving modules `zod/v3` has types of its own, and comparing those exhausts the compiler. */
function withPlainZod({ file, after }: FileChange): Edit[] {
  const start = after.search(/(?<=["']zod)\/v3["']/);
  return start < 0 ? [] : [{ file, start, end: start + "/v3".length, text: "" }];
}

/** Sorting a helper's imports is no edit of the user's. */
function restamped({ file, after }: FileChange): Edit[] {
  if (!stampOf(after)?.isEdited) return [];
  const start = lineStart(after, after.indexOf("mcp-migrate helper"));
  return [{ file, start, end: after.length, text: stamped(after.slice(start), "//") }];
}

function licensed({ file }: FileChange, sources: readonly string[], snapshot: Snapshot): Edit[] {
  const folder = posix.dirname(file).replace(/^\.$/, "");
  const neighbours = sources.filter(
    (path) => path.startsWith(folder) && !isTestFile(path, "") && !/(\.config|\.d|(^|\/)\.\w+)\.\w+$/.test(path),
  );
  const text = licenceHeaderOf(snapshot, neighbours);
  return text ? [{ file, start: 0, end: 0, text }] : [];
}

function withEdits(plan: PackagePlan, edits: readonly Edit[]): PackagePlan {
  if (edits.length === 0) return plan;
  const moved = <Place extends Span>(place: Place): Place => {
    const own = orderEdits(edits.filter(({ file }) => file === place.file));
    return { ...place, start: offsetAfter(own, place.start), end: offsetAfter(own, place.end) };
  };
  const remaining = plan.remaining.map((left) => ({ ...moved(left), refusal: left.refusal && moved(left.refusal) }));
  return { ...plan, result: plan.result.edited(edits), remaining };
}

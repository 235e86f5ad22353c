import { posix } from "node:path";
import { quote } from "shlex";
import { Refused } from "../../src/core/refusal.ts";
import { servedRequirements } from "../../src/go/detect/hosting.ts";
import { type Directive, directivesOf, isBelow } from "../../src/go/manifest/go-mod.ts";
import type { Module } from "../../src/go/manifest/modules.ts";
import type { Analysis, Requirement } from "../../src/go/model/analysis.ts";
import { lineEnd } from "../../src/go/writer/layout.ts";
import type { Step, StepContext } from "./step.ts";

const BUILD_FILE =
  /(^|\/)((Docker|Container)file[^/]*|[^/]*\.[Dd]ockerfile|\.tool-versions|\.go-version|\.gitlab-ci\.yml)$|(^|\/)\.(github|circleci)\/.*\.ya?ml$/;
const TOOLCHAIN =
  /(?:\bgolang[: ]|cimg\/go:|\bgo[-_]version["']?[:=] *\[? *["']?|^)(1\.\d+(?:\.\d+)?)(?![\d.]*-?\d*\.\d)/gim;

const lineOf = (directives: readonly Directive[], wanted: string): Directive | undefined =>
  directives.find(({ verb }) => verb === wanted);

function raised(analysis: Analysis): Requirement[] {
  return servedRequirements(analysis).filter(
    ({ sdk, version }) => version === undefined || isBelow(version, sdk.target),
  );
}

/** The `go` line that the new SDKs need, if any is raised. */
function neededGo(analysis: Analysis): string | undefined {
  return raised(analysis)
    .map(({ sdk }) => sdk.go)
    .toSorted((a, b) => (isBelow(a, b) ? 1 : -1))[0];
}

/** The modules whose `go` line is raised past this version. */
export function modulesPassing(analysis: Analysis, version: string): Module[] {
  const users = raised(analysis).map(({ module }) => module);
  return [...new Set(users)].filter(({ directives }) =>
    isBelow(lineOf(directives, "go")?.words[0]?.text ?? "1.16", version),
  );
}

function raiseGo({ analysis, writer }: StepContext, file: string, go: string): void {
  const text = analysis.program.snapshot.read(file) ?? "";
  const directives = directivesOf(file, text);
  const [version, toolchain] = [lineOf(directives, "go")?.words[0], lineOf(directives, "toolchain")];
  if (!version) writer.insert(file, lineEnd(text, lineOf(directives, "module")?.end ?? text.length), `\n\ngo ${go}`);
  else if (isBelow(version.text, go) || (!/\.\d+\./.test(version.text) && !isBelow(go, `${version.text}.0`)))
    writer.replace(version, go);
  if (
    !toolchain ||
    isBelow(go, toolchain.words[0]?.text.replace(/^go(\d+\.\d+)$/, "$1.0").replace(/^go|^default$/, "") || "9.0.0")
  )
    return;
  const end = lineEnd(text, toolchain.end) + 1;
  writer.replace(
    {
      ...toolchain,
      end: Math.min(text.length, text[end] === "\n" && text[toolchain.start - 2] === "\n" ? end + 1 : end),
    },
    "",
  );
}

export const raiseSdks: Step = (context) => {
  const { analysis, entries, writer, note } = context;
  const { snapshot } = analysis.program;
  const go = neededGo(analysis);
  if (go === undefined) return;
  const overrides = analysis.group.workFiles.flatMap((file) => directivesOf(file, snapshot.read(file) ?? ""));
  for (const { sdk, line, replacement, version } of raised(analysis)) {
    const forced =
      replacement ?? overrides.find(({ verb, words }) => verb === "replace" && words[0]?.text === sdk.module);
    if (forced)
      throw new Refused("conflicting-pin", forced, `This replaces the SDK, so ${sdk.target} would not be built.`);
    if (isBelow(version ?? "", sdk.oldest))
      throw new Refused("unported-api", line, `The API of versions below ${sdk.oldest} is not ported.`);
    if (entries.all.length === 0)
      throw new Refused(
        "no-entry-point",
        line,
        "No code here starts the server, and a newer SDK would switch the new era on for whoever does.",
      );
    writer.replace(line.words[1] ?? line, `v${sdk.target}`);
  }
  for (const file of new Set([...raised(analysis).map(({ module }) => module.file), ...analysis.group.workFiles]))
    raiseGo(context, file, go);
  if (modulesPassing(analysis, go).length === 0) return;

  note(
    `The new SDK needs Go ${go}. The \`go\` line also sets the defaults of GODEBUG: see https://go.dev/doc/godebug.`,
  );
  // A tag such as golang:1.25 follows the latest patch.
  const isOlder = (version: string): boolean => isBelow(/\.\d+\./.test(version) ? version : `${version}.999`, go);
  const older = snapshot.paths
    .filter((path) => BUILD_FILE.test(path) && !/(^|\/)vendor\//.test(path))
    .filter((path) =>
      [...(snapshot.read(path) ?? "").matchAll(TOOLCHAIN)].some(([, version = ""]) => isOlder(version)),
    );
  if (older.length > 0) note(`Raise the Go toolchain to ${go} in ${older.join(", ")}.`);
};

export function installCommand(analysis: Analysis): string | undefined {
  const { root, workFiles } = analysis.group;
  const { snapshot } = analysis.program;
  const commands = [...new Set(raised(analysis).map(({ module }) => module))].flatMap((module) => {
    const go = module.root === root ? "go" : `go -C ${quote(posix.relative(`/${root}`, `/${module.root}`))}`;
    // `go mod tidy` does not look at go.work, so it cannot find the other members.
    const tidy = `${go} mod tidy${workFiles.length > 0 ? " -e" : ""}`;
    return snapshot.has(posix.join(module.root, "vendor/modules.txt")) ? [tidy, `${go} mod vendor`] : [tidy];
  });
  return commands.join(" && ") || undefined;
}

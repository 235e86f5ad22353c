import { posix } from "node:path";
import type { Snapshot } from "../../core/snapshot.ts";
import { isSdk } from "../../spec/pypi-sdks.ts";
import { foldersUp, inFolder } from "../program/layout.ts";
import { isCompiled } from "./lines.ts";
import type { Manifest, Requirement } from "./requirement.ts";

interface Tool {
  readonly lockfile: string;
  readonly lock: string;
  readonly install: string;
  readonly extraFlag: string;
  readonly groupFlag: string;
}

const POETRY: Tool = {
  lockfile: "poetry.lock",
  lock: "poetry lock",
  install: "poetry lock && poetry install",
  extraFlag: "--extras",
  groupFlag: "--with",
};
const TOOLS: readonly Tool[] = [
  { lockfile: "uv.lock", lock: "uv lock", install: "uv sync", extraFlag: "--extra", groupFlag: "--group" },
  POETRY,
  { lockfile: "pdm.lock", lock: "pdm lock", install: "pdm install", extraFlag: "--group", groupFlag: "--group" },
];

function shellWord(word: string): string {
  return /^[\w./][\w./-]*$/.test(word) ? word : `'${word.replace(/^-/, "./-").replaceAll("'", "'\\''")}'`;
}

/** The requirement that a plain install would leave out, if the SDK is only in an extra or a group. */
function optionalSdk({ requirements }: Manifest): Requirement | undefined {
  const sdks = requirements.filter(({ name }) => isSdk(name));
  const isForRunning = ({ extra = "dev" }: Requirement): boolean => !/^(dev|tests?|all)$/.test(extra);
  return sdks.every(({ isOptional }) => isOptional) ? (sdks.find(isForRunning) ?? sdks[0]) : undefined;
}

/** The command that writes requirements.txt anew, if that is made from the project's manifest. */
function recompiling(list: string): string[] {
  if (!isCompiled(list)) return [];
  if (/^#.*\buv export/m.test(list)) return ["uv export --no-emit-project -o requirements.txt"];
  return [/^#.*\buv pip compile/m.test(list) ? "uv pip compile pyproject.toml -o requirements.txt" : "pip-compile"];
}

function projectInstall(snapshot: Snapshot, root: string, manifest: Manifest): string {
  const { extra, group } = optionalSdk(manifest) ?? {};
  const text = snapshot.read(manifest.file) ?? "";
  const locked = TOOLS.filter(({ lockfile }) =>
    foldersUp(root).some((folder) => snapshot.has(inFolder(folder, lockfile))),
  );
  const [tool = /^\[tool\.poetry\.dependencies\]/m.test(text) ? POETRY : undefined, ...others] = locked;
  const relocking = [
    ...others.map(({ lock }) => lock),
    ...recompiling(snapshot.read(inFolder(root, "requirements.txt")) ?? ""),
  ];
  if (tool) {
    const flags = extra ? [tool.extraFlag, shellWord(extra)] : group ? [tool.groupFlag, shellWord(group)] : [];
    return [...relocking, [tool.install, ...flags].join(" ")].join(" && ");
  }
  // Without a build system, setuptools refuses a folder that has several modules or packages at its top.
  const isBuilt = !manifest.file.endsWith(".toml") || /^\[(build-system|tool\.setuptools)/m.test(text);
  const wanted = manifest.requirements.filter(
    (entry) => !entry.isOptional || ((extra ?? group) !== undefined && entry.extra === extra && entry.group === group),
  );
  const targets =
    isBuilt && !group ? ["-e", extra ? `.[${extra}]` : "."] : wanted.map(({ start, end }) => text.slice(start, end));
  return [
    ...relocking,
    `pip install ${targets.map((word) => (word === "-e" ? word : shellWord(word))).join(" ")}`,
  ].join(" && ");
}

/** The command, run in `root`, that locks and installs what the changed manifests now say. */
export function installCommand(snapshot: Snapshot, root: string, changed: readonly Manifest[]): string | undefined {
  const named = (pattern: RegExp): string | undefined => {
    const file = changed.find((manifest) => pattern.test(manifest.file))?.file;
    return file && shellWord(posix.relative(root, file));
  };
  const projects = changed.filter(({ file }) => /(^|\/)(pyproject\.toml|setup\.(py|cfg))$/.test(file));
  const project = projects.toSorted((a, b) => a.file.length - b.file.length)[0];
  const pipenv = named(/(^|\/)Pipfile$/) && "pipenv update";
  if (project) return [projectInstall(snapshot, root, project), pipenv && "pipenv lock"].filter(Boolean).join(" && ");
  if (pipenv) return pipenv;
  const [source, list, environment] = [
    named(/\.in$/),
    named(/(^|\/)requirements\.txt$/) ?? named(/\.txt$/),
    named(/\.ya?ml$/),
  ];
  if (source) return `pip-compile ${source} && pip install -r ${source.replace(/\.in('?)$/, ".txt$1")}`;
  if (list) return `pip install -r ${list}`;
  if (environment) return `conda env update -f ${environment}`;
  const script = named(/\.py$/);
  return script && `uv sync --script ${script}`;
}

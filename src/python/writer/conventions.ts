import { isTestFile } from "../../core/test-files.ts";
import { folderOf, foldersUp, inFolder } from "../program/layout.ts";
import type { Program } from "../program/program.ts";

type Sources = Pick<Program, "snapshot" | "modules">;

const SETTINGS = ["ruff.toml", ".ruff.toml", "pyproject.toml", ".flake8", "setup.cfg", "tox.ini", ".pylintrc"];
const RUFF_USERS = ["pyproject.toml", "requirements-dev.txt", "requirements.txt", ".pre-commit-config.yaml"];
const LENGTH = /^[ \t]*(?:max[-_])?line[-_]length[ \t]*=[ \t]*["']?(\d+)/gm;
/** The default of ruff and black, and the most that a project without a setting is taken to allow. */
const [USUAL_LENGTH, LONGEST_GUESS] = [88, 120];

/** The texts that configure linters and formatters for a file, nearest first. */
export function lintSettingsOf({ snapshot }: Sources, file: string): string[] {
  return foldersUp(folderOf(file)).flatMap((folder) =>
    [...SETTINGS, ".editorconfig"].flatMap((name) => snapshot.read(inFolder(folder, name)) ?? []),
  );
}

export function lineLengthOf(sources: Sources, file: string): number {
  const settings = lintSettingsOf(sources, file);
  const given = settings.map((text) => [...text.matchAll(LENGTH)].map(([, length]) => Number(length)));
  const nearest = given.find((lengths) => lengths.length > 0);
  if (nearest) return Math.min(...nearest);
  if (settings.some((text) => /^\[flake8\]/m.test(text))) return 79;
  if (settings.some((text) => /^\[(tool\.(ruff|black)|lint|format)\b/m.test(text))) return USUAL_LENGTH;
  const lines = sources.snapshot.read(file)?.split("\n") ?? [];
  return Math.min(
    LONGEST_GUESS,
    lines.reduce((most, { length }) => Math.max(most, length), USUAL_LENGTH),
  );
}

/** Whether ruff reports `except Exception`, as it does by default. Where it does not, it may report a needless `noqa`. */
export function lintsBlindExcept(sources: Sources, file: string): boolean {
  const { snapshot } = sources;
  const settings = lintSettingsOf(sources, file).join("\n");
  const usesRuff = foldersUp(folderOf(file)).some(
    (folder) =>
      ["ruff.toml", ".ruff.toml"].some((name) => snapshot.has(inFolder(folder, name))) ||
      RUFF_USERS.some((name) => /\bruff\b/.test(snapshot.read(inFolder(folder, name)) ?? "")),
  );
  const selects = !/^(lint\.)?select *=/m.test(settings) || /["'](BLE\d*|ALL)["']/.test(settings);
  return usesRuff && selects && !/ignore *= *\[[^\]]*["']BLE/.test(settings);
}

/** The notice that every source file opens with, if there is one. */
export function licenceHeaderOf({ modules }: Sources, root: string): string {
  const sources = modules.filter(({ file, text }) => text.trim() !== "" && !isTestFile(file, root));
  const headers = sources.map(({ text }) => /^(?:#!.*\n)?((?:#.*\n)*)/.exec(text)?.[1] ?? "");
  const isNotice = (header: string): boolean => /copyright|licen[cs]e|SPDX/i.test(header);
  return headers.every(isNotice) ? (headers.toSorted((a, b) => a.length - b.length)[0] ?? "") : "";
}

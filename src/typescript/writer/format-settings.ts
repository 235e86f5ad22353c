import { posix } from "node:path";
import { parse as parseJsonc } from "jsonc-parser";
import picomatch from "picomatch";
import type { Options } from "prettier";
import { parseDocument } from "yaml";
import type { Snapshot } from "../../core/snapshot.ts";
import { allowsBelow, dependencyOf, foldersFrom } from "../manifest/dependencies.ts";
import { readJson, readManifest, valueAt } from "../manifest/package-json.ts";
import type { Style } from "./style.ts";

/** What a project's configuration asks of a file's layout, in prettier's terms. */
export interface FormatSettings {
  readonly options: Options;
  /** Without a formatter, only the length of lines is asked for. */
  readonly formatter?: "prettier" | "biome";
  /** Nothing asks for a length, so only a line that outgrows all others of its file is broken, and none beside it. */
  readonly isGuess?: boolean;
}

type Table = Readonly<Record<string, unknown>>;

const tableOf = (value: unknown): Table => (typeof value === "object" && value !== null ? (value as Table) : {});

const PRETTIER_FILES = [
  ".prettierrc",
  ".oxfmtrc.json",
  ...["json", "yaml", "yml", "json5", "toml"].map((extension) => `.prettierrc.${extension}`),
  ...["js", "cjs", "mjs", "ts", "cts", "mts"].flatMap((end) => [`.prettierrc.${end}`, `prettier.config.${end}`]),
];
const USUAL_WIDTH = 120;
const STRICT_PRESET =
  /strictTypeChecked|strict-type-checked|perfectionist(\.configs|\/recommended)|eslint-config(?!-(prettier|next|turbo)\b)/;
const ESLINT_FILE = /^(\.eslintrc(\.\w+)?|eslint\.config\.\w+)$/;

/** Each option that bears on TypeScript, with the values that it may have. */
const OPTIONS: Readonly<Record<string, RegExp>> = {
  printWidth: /^\d{2,4}$/,
  tabWidth: /^\d$/,
  useTabs: /^(true|false)$/,
  semi: /^(true|false)$/,
  singleQuote: /^(true|false)$/,
  jsxSingleQuote: /^(true|false)$/,
  bracketSpacing: /^(true|false)$/,
  bracketSameLine: /^(true|false)$/,
  quoteProps: /^(as-needed|consistent|preserve)$/,
  trailingComma: /^(all|es5|none)$/,
  arrowParens: /^(always|avoid)$/,
  objectWrap: /^(preserve|collapse)$/,
};

/** Undefined for a new file, where nothing says how long a line may be. `style` is that of the code around. */
export function formatSettingsFor(path: string, snapshot: Snapshot, style: Style): FormatSettings | undefined {
  const folders = foldersFrom(posix.dirname(path));
  const editor = editorSettings(path, folders, snapshot);
  const seen = {
    singleQuote: style.quote === "'",
    semi: style.semicolons,
    bracketSpacing: style.padsBraces,
    useTabs: style.indent === "\t",
    tabWidth: style.indent === "\t" ? 2 : style.indent.length,
  };
  const prettier = dependencyOf(snapshot, folders[0] ?? "", "prettier");
  const isVersion2 = prettier !== undefined && allowsBelow(prettier.range, "3.0.0");
  const defaults = { ...(isVersion2 && { trailingComma: "es5" }), ...editor };
  for (const folder of folders) {
    const own = prettierSettings(posix.relative(folder, path), folder, snapshot);
    // A file may take its options from a package, which is not read. The code then shows what they are.
    if (own) return { formatter: "prettier", options: valid({ ...seen, ...defaults, ...own }) };
    const biome = biomeSettings(folder, snapshot);
    if (biome) return { formatter: "biome", options: valid({ ...seen, ...editor, ...valid(biome) }) };
  }
  if (prettier) return { formatter: "prettier", options: valid({ ...seen, ...defaults }) };
  const printWidth = lintedWidth(folders, snapshot) ?? editor.printWidth;
  if (printWidth) return { options: valid({ ...seen, printWidth }) };
  const longest = snapshot
    .read(path)
    ?.split("\n")
    .reduce((most, { length }) => Math.max(most, length), USUAL_WIDTH);
  return longest ? { options: valid({ ...seen, printWidth: longest }), isGuess: true } : undefined;
}

function valid(given: Table): Options & Table {
  const known = Object.entries(given).filter(([name, value]) => OPTIONS[name]?.test(String(value)));
  return Object.fromEntries(
    known.map(([name, value]) => [name, /^(\d+|true|false)$/.test(String(value)) ? JSON.parse(String(value)) : value]),
  );
}

function prettierSettings(path: string, folder: string, snapshot: Snapshot): Table | undefined {
  const [text] = PRETTIER_FILES.flatMap((name) => snapshot.read(posix.join(folder, name)) ?? []);
  const inManifest = readManifest(snapshot, folder)?.data.prettier;
  if (text === undefined && inManifest === undefined) return undefined;
  const settings = tableOf(inManifest ?? settingsIn(text ?? ""));
  const matches = (globs: unknown): boolean =>
    [globs ?? []].flat().some((glob) => typeof glob === "string" && isMatch(path, glob));
  const overrides = [settings.overrides ?? []].flat().map(tableOf);
  const own = overrides.filter(({ files, excludeFiles }) => matches(files) && !matches(excludeFiles));
  return own.reduce<Table>((all, { options }) => ({ ...all, ...tableOf(options) }), settings);
}

/** A configuration that is code is never run. Its options are read where they are spelt out. */
function settingsIn(text: string): unknown {
  if (/^\s*\{\s*"/.test(text)) return parseJsonc(text);
  const document = parseDocument(text);
  if (document.errors.length === 0 && !/\bexport|=/.test(text)) return document.toJS();
  const general = text.replaceAll(/\/\/.*|\/\*[^]*?\*\//g, "").split(/\boverrides\b/)[0] ?? "";
  return Object.fromEntries(
    [...general.matchAll(/(\w+)["']?\s*[:=]\s*["']?([\w-]+)/g)].map(([, name, value]) => [name, value]),
  );
}

function biomeSettings(folder: string, snapshot: Snapshot): Table | undefined {
  const [config] = ["biome.json", "biome.jsonc"].flatMap((name) => readJson(snapshot, posix.join(folder, name)) ?? []);
  if (!config) return undefined;
  const option = (name: string): unknown =>
    valueAt(config, ["javascript", "formatter", name]) ?? valueAt(config, ["formatter", name]);
  if (option("enabled") === false) return undefined;
  return {
    printWidth: option("lineWidth"),
    tabWidth: option("indentWidth"),
    bracketSpacing: option("bracketSpacing"),
    trailingComma: option("trailingCommas") ?? option("trailingComma"),
    arrowParens: option("arrowParentheses") === "asNeeded" ? "avoid" : undefined,
    useTabs: option("indentStyle") && option("indentStyle") === "tab",
    singleQuote: option("quoteStyle") && option("quoteStyle") === "single",
    semi: option("semicolons") && option("semicolons") === "always",
  };
}

function editorSettings(path: string, folders: readonly string[], snapshot: Snapshot): Options {
  const settings = new Map<string, string>();
  for (const folder of folders.toReversed()) {
    const text = snapshot.read(posix.join(folder, ".editorconfig")) ?? "";
    if (/^root\s*=\s*true/im.test(text)) settings.clear();
    for (const [, glob = "", body = ""] of text.matchAll(/^\[(.+)\]\s*$((?:\n(?!\[).*)*)/gm)) {
      const pairs = isMatch(posix.relative(folder, path), glob) ? body.matchAll(/^\s*(\w+)\s*=\s*(\w+)/gm) : [];
      for (const [, name = "", value = ""] of pairs) settings.set(name, value);
    }
  }
  return valid({
    printWidth: settings.get("max_line_length"),
    tabWidth: settings.get("indent_size") ?? settings.get("tab_width"),
    useTabs: settings.has("indent_style") ? settings.get("indent_style") === "tab" : undefined,
  });
}

const eslintFiles = new WeakMap<Snapshot, readonly string[]>();

function eslintFilesIn(folders: readonly string[], snapshot: Snapshot): string[] {
  const all = eslintFiles.get(snapshot) ?? snapshot.paths.filter((path) => ESLINT_FILE.test(posix.basename(path)));
  eslintFiles.set(snapshot, all);
  return all.filter((path) => folders.includes(posix.dirname(path).replace(/^\.$/, "")));
}

/** Whether ESLint has a preset that no helper can pass: one that bans the SDK's `Server`, sorts every object, or is a house style. */
export function hasStrictestLint(path: string, snapshot: Snapshot): boolean {
  return eslintFilesIn(foldersFrom(posix.dirname(path)), snapshot).some((file) =>
    STRICT_PRESET.test(snapshot.read(file) ?? ""),
  );
}

/** ESLint's `max-len`. */
function lintedWidth(folders: readonly string[], snapshot: Snapshot): string | undefined {
  const files = eslintFilesIn(folders, snapshot);
  const rule = /max-len["']?\s*:\s*\[\s*["']?(?:error|warn|1|2)["']?\s*,\s*(?:\{[^}]*?\bcode["']?\s*:\s*)?(\d+)/;
  return files.map((file) => rule.exec(snapshot.read(file) ?? "")?.[1]).findLast(Boolean);
}

function isMatch(path: string, glob: string): boolean {
  return (
    glob !== "" && picomatch.isMatch(path, glob.includes("/") ? glob.replace(/^\//, "") : `**/${glob}`, { dot: true })
  );
}

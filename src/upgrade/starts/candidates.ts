import { posix } from "node:path";
import type { EntryPoint } from "../../core/plan.ts";
import { PORT_PLACEHOLDER } from "../../verify/index.ts";
import type { Launcher } from "../ecosystems/ecosystem.ts";
import {
  address,
  endpointPaths,
  offers,
  servingVerb,
  type StartUp,
  type Transport,
  transportOf,
  transportSwitch,
} from "./listening.ts";
import type { Mention } from "./mentions.ts";
import { filledIn, placeholdersFor, variablesReadBy } from "./placeholders.ts";
import type { Sources, Start } from "./start.ts";

/** An entry point, with its file relative to the package. */
export type Entry = Pick<EntryPoint, "file" | "transport" | "verdict">;

/** All that is known of how a package's servers start. */
export interface Clues {
  readonly entries: readonly Entry[];
  readonly launchers: readonly Launcher[];
  readonly mentions: readonly Mention[];
  readonly sources: Sources;
}

/** Ways to start an entry point. They are guesses: one counts only once the old server has answered on it. */
export interface Candidates {
  /** The likeliest first. */
  readonly starts: readonly Start[];
  /** Where else an HTTP server may answer. */
  readonly paths: readonly string[];
}

const MAX_STARTS = 4;
const MAX_IMPORT_DEPTH = 4;
const IMPORT = /\b(?:from|import|require)\b.*/g;

/** The name by which others import a file. */
function moduleName(file: string): string {
  return posix.basename(file.replace(/\.\w+$/, "").replace(/\/(index|__init__)$/, "")).replace(/.*\./, "");
}

/** The files through which one file imports another, both included. Undefined if it does not seem to. */
function importChain(sources: Sources, from: string, to: string): string[] | undefined {
  const unseen = new Map([...sources.keys()].filter((file) => file !== from).map((file) => [file, moduleName(file)]));
  const chains = [[from]];
  for (const chain of chains) {
    const [last = ""] = chain;
    if (last === to) return chain;
    if (chain.length > MAX_IMPORT_DEPTH) continue;
    const words = new Set(
      sources
        .get(last)
        ?.match(IMPORT)
        ?.flatMap((line) => line.split(/[^\w-]+/)),
    );
    for (const [file, name] of unseen) if (words.has(name) && unseen.delete(file)) chains.push([file, ...chain]);
  }
  return undefined;
}

/** What follows the launcher's name in a documented command. */
function argumentsFor({ aliases }: Launcher, { words = [], args }: Mention): readonly string[] {
  const names = (word: string): string[] => [word.replace(/(?<=.)(@|==|:)[\w.]+$/, ""), posix.basename(word)];
  const index = words.findLastIndex((word) => names(word).some((name) => name && aliases.includes(name)));
  const all = args ?? (index < 0 || words.includes("--directory", index) ? [] : words.slice(index + 1));
  // The transport is chosen for each entry point.
  return filledIn(all.filter((word, at) => !word.startsWith("--transport") && all[at - 1] !== "--transport"));
}

/** With the files that lead to the entry point. Where the package has others like it, a launcher must lead to this one. */
function launchersOf(entry: Entry, { entries, launchers, sources }: Clues): { launcher: Launcher; files: string[] }[] {
  const rivals = entries.filter((other) => other.file !== entry.file && other.transport === entry.transport);
  const chainOf = ({ file, files }: Launcher): string[] | undefined => {
    if (files) return files.includes(entry.file) ? [...files] : undefined;
    return file === undefined ? undefined : importChain(sources, file, entry.file);
  };
  const traced = launchers.map((launcher) => ({ launcher, chain: chainOf(launcher) }));
  const leading = traced.filter(({ chain }) => chain && !rivals.some(({ file }) => chain.includes(file)));
  const others = rivals.length > 0 ? [] : traced.filter(({ chain }) => !chain);
  return [...leading, ...others].map(({ launcher, chain }) => ({
    launcher,
    files: chain ?? [entry.file, launcher.file ?? ""],
  }));
}

function startUpOf(files: readonly string[], { sources, mentions }: Clues): StartUp {
  // Flags are often parsed in a file of their own.
  const settings = [...sources.keys()].filter((file) =>
    /(^|[/._-])(config|settings|args|cli|options)\.\w+$/.test(file),
  );
  const documented = mentions.flatMap(({ env }) => Object.keys(env));
  return {
    code: [...new Set([...files, ...settings])].map((file) => sources.get(file) ?? "").join("\n"),
    variables: [...variablesReadBy([...sources.values()].join("\n")), ...documented],
  };
}

function startsOver(transport: Transport, entry: Entry, clues: Clues): Start[] {
  const { mentions, sources, entries } = clues;
  const placeholders = placeholdersFor(mentions, [...sources.values()].join("\n"));
  const usable = launchersOf(entry, clues).filter(
    ({ launcher }) => transport !== "stdio" || !launcher.command.includes(PORT_PLACEHOLDER),
  );
  const byLauncher = usable.map(({ launcher, files }) => {
    const startUp = startUpOf(files, clues);
    const chosen = transportSwitch(transport, startUp);
    const hasChoice = transport !== "stdio" || entries.some((other) => other.transport !== "stdio");
    const {
      args: port = [],
      env,
      ...where
    } = transport === "stdio" ? {} : address(transport, startUp, mentions, [...launcher.command, ...chosen.args]);
    const documented = mentions
      .filter((mention) => transportOf(mention) === "stdio")
      .map((mention) => ({ args: argumentsFor(launcher, mention), source: `${launcher.source} and ${mention.source}` }))
      .find(({ args }) => args.length > 0);
    const start = (args: readonly string[], source = launcher.source): Start => ({
      command: [...launcher.command, ...args, ...port],
      env: { ...launcher.env, ...chosen.env, ...env },
      placeholders,
      source,
      ...where,
    });
    const namesStdio = documented?.args.some((word) => /\bstdio$/.test(word));
    const switched = hasChoice ? chosen.args : [];
    const [verb] = servingVerb(startUp.code);
    const rest = documented?.args.filter((word, index) => index > 0 || word !== verb || switched[0] !== verb) ?? [];
    const asDocumented = namesStdio ? transport === "stdio" && documented?.args : documented && [...switched, ...rest];
    return [
      ...(asDocumented ? [start(asDocumented, documented?.source)] : []),
      start(switched),
      start(hasChoice ? [] : chosen.args),
    ];
  });
  // Each launcher's best guess comes before any launcher's last.
  const ordered = [
    ...byLauncher.flatMap((starts) => starts.slice(0, -1)),
    ...byLauncher.flatMap((starts) => starts.slice(-1)),
  ];
  const distinct = new Map(ordered.toReversed().map((start) => [start.command.join("\0"), start]));
  return ordered.filter((start) => distinct.get(start.command.join("\0")) === start).slice(0, MAX_STARTS);
}

/** `run(transport=args.transport)` is a server on each transport that its options name. */
export function byTransport(entry: Entry, clues: Clues): Entry[] {
  if (entry.transport !== "unknown") return [entry];
  const { code } = startUpOf([entry.file], clues);
  if (!offers(code, "stdio")) return [entry];
  return (["stdio", "http"] as const)
    .filter((transport) => offers(code, transport))
    .map((transport) => ({ ...entry, transport }));
}

export function candidatesFor(entry: Entry, clues: Clues): Candidates {
  const { transport } = entry;
  const transports = transport === "custom" || transport === "unknown" ? (["stdio", "http"] as const) : [transport];
  return {
    starts: transports.flatMap((each) => startsOver(each, entry, clues)),
    paths: endpointPaths(startUpOf([entry.file], clues), clues.mentions),
  };
}

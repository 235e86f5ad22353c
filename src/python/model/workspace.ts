import { parsingOnce } from "../../analysis/parse-once.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { SDK_FACTS } from "./sdk-facts.ts";
import type { Layout } from "../program/layout.ts";
import { Module } from "../program/module.ts";
import type { Parse } from "../program/parser.ts";
import { Program } from "../program/program.ts";

const SDK_IMPORT = /\b(?:from|import)[ \t]+(?:[\w., \t]*,[ \t]*)?(?:mcp|fastmcp|mcp_types)\b/;
const PROTOCOL_METHOD = /tools\/(?:call|list)|resources\/(?:read|list)|prompts\/get|def \w*tools_(?:list|call)\b/;
const IMPORT_TEXT = /^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^)]*\)|(?:.*\\\n)*.*)/gm;

/** A quick test on the text, which may say yes too often but never too seldom. */
export function mayUseSdk(text: string): boolean {
  return text.includes("mcp") && SDK_IMPORT.test(text);
}

export function mayDispatch(text: string): boolean {
  return PROTOCOL_METHOD.test(text);
}

export function needsLook(snapshot: Snapshot, file: string): boolean {
  const text = snapshot.read(file);
  return text === undefined || mayUseSdk(text) || mayDispatch(text);
}

/** Parses each version of a file once, and only when it is asked for. */
export class Workspace {
  readonly parse: Parse;
  readonly layout: Layout;

  constructor(parse: Parse, layout: Layout) {
    this.parse = parsingOnce(parse);
    this.layout = layout;
  }

  module(snapshot: Snapshot, file: string): Module | undefined {
    const text = snapshot.read(file);
    return text === undefined ? undefined : Module.of(this.parse(file, text));
  }

  /** The files that an MCP value can reach: those that name the SDK, all that import them, and all that these import. */
  connected(
    snapshot: Snapshot,
    files: readonly string[],
    layout: Layout,
    isSeed = mayUseSdk,
    isOnlyReadIfImported: (file: string) => boolean = () => false,
  ): string[] {
    const own = new Set(files);
    const imported = new Map(files.map((file) => [file, importedFiles(snapshot.read(file) ?? "", file, layout)]));
    const importers = new Map<string, string[]>();
    for (const [file, targets] of imported) {
      for (const target of targets) {
        const list = importers.get(target) ?? [];
        importers.set(target, list);
        list.push(file);
      }
    }
    const reached = new Set(files.filter((file) => isSeed(snapshot.read(file) ?? "")));
    for (const file of reached) for (const importer of importers.get(file) ?? []) reached.add(importer);
    for (const file of reached) if (isOnlyReadIfImported(file)) reached.delete(file);
    for (const file of reached) for (const target of imported.get(file) ?? []) if (own.has(target)) reached.add(target);
    return files.filter((file) => reached.has(file));
  }

  /** The program of a package's files. Those that a rewrite has created are added. */
  program(snapshot: Snapshot, files: readonly string[]): Program {
    const created = snapshot
      .changes()
      .flatMap(({ file, before }) => (before === undefined && file.endsWith(".py") ? [file] : []));
    const layout = this.layout.with(created);
    const modules = this.connected(snapshot, [...files, ...created], layout).flatMap(
      (file) => this.module(snapshot, file) ?? [],
    );
    return new Program(snapshot, modules, layout, SDK_FACTS);
  }
}

const importFinders = new WeakMap<Layout, (file: string, text: string) => readonly string[]>();

/** The project's files that a text imports, or names in a string as `patch` does. */
export function importedFiles(text: string, file: string, layout: Layout): readonly string[] {
  const find = importFinders.get(layout) ?? parsingOnce((path, source) => findImportedFiles(source, path, layout));
  importFinders.set(layout, find);
  return find(file, text);
}

function findImportedFiles(text: string, file: string, layout: Layout): string[] {
  const imports = [...text.matchAll(IMPORT_TEXT)].flatMap(([, from, items = ""]) => {
    const names = items.replaceAll(/#.*/g, "").match(/[\w.]+/g) ?? [];
    return from === undefined
      ? names
      : [from, ...names.map((name) => (from.endsWith(".") ? from + name : `${from}.${name}`))];
  });
  const patched = [...text.matchAll(/(?:patch|setattr)\(\s*["']([\w.]+)\.\w+["']/g)].flatMap(([, name]) => name ?? []);
  const files = [...new Set([...imports, ...patched])].flatMap((name) => layout.resolve(name, file)?.file ?? []);
  return [...new Set(files)];
}

/** The top-level names of what a file imports from outside the project. */
export function importedModules({ snapshot, layout }: Program, file: string): string[] {
  const names = [...(snapshot.read(file) ?? "").matchAll(IMPORT_TEXT)].flatMap(
    ([, from, items = ""]) => from ?? items.split(","),
  );
  return names.flatMap((name) => /^\s*(\w+)/.exec(name)?.[1] ?? []).filter((name) => !layout.resolve(name, file)?.file);
}

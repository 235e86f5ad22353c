import type { Span } from "../../core/edits.ts";
import type { Finding, RuleId, Severity } from "../../core/finding.ts";
import type { MigrationOptions } from "../../core/plan.ts";
import { type ReasonId, type Refusal, refuse } from "../../core/refusal.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { isTestFile } from "../../core/test-files.ts";
import { GO_SDKS, type GoSdk, type GoSdkId } from "../../spec/go-sdks.ts";
import { type Directive, isBelow } from "../manifest/go-mod.ts";
import { type Module, type ModuleGroup, packagesOf, readModule } from "../manifest/modules.ts";
import { Flow } from "../program/flow.ts";
import { type Package, Program, type Sources } from "../program/program.ts";
import type { Source } from "../program/source.ts";
import { callOf, type Node } from "../program/syntax.ts";
import { Types } from "../program/types.ts";

/** Middleware need not know of the SDK, and may lie in any package of a command. */
const MAY_GUARD = /\bhttp\.(Handler|ResponseWriter|Request\b)|mcp-session-id|"initialize\\?"/i;

/** A line of go.mod that requires an SDK. */
export interface Requirement {
  readonly sdk: GoSdk;
  readonly module: Module;
  readonly line: Directive;
  readonly replacement: Directive | undefined;
  /** The one that is built. Undefined if a folder takes its place. */
  readonly version: string | undefined;
}

export function requirementsOf(module: Module): Requirement[] {
  return GO_SDKS.flatMap((sdk) => {
    const lineOf = (wanted: string): Directive | undefined =>
      module.directives.find(({ verb, words }) => verb === wanted && words[0]?.text === sdk.module);
    const [line, replacement] = [lineOf("require"), lineOf("replace")];
    const version = /^v(\d.*)/.exec((replacement ?? line)?.words.at(-1)?.text ?? "")?.[1];
    return line ? [{ sdk, module, line, replacement, version }] : [];
  });
}

export function finding(rule: RuleId, severity: Severity, { file, start, end }: Span, message: string): Finding {
  return { rule, severity, file, start, end, message };
}

/** An error that `apply` leaves. */
export function blocker(
  rule: RuleId,
  at: Span,
  message: string,
  reason: ReasonId,
  cause = at,
  detail = message,
): Finding {
  return { ...finding(rule, "error", at, message), refusal: refuse(reason, cause, detail) };
}

/** One snapshot of modules that move together. */
export class Analysis {
  readonly group: ModuleGroup;
  readonly options: MigrationOptions;
  readonly requirements: readonly Requirement[];
  readonly program: Program;
  readonly types: Types;
  readonly flow: Flow;
  /** The packages that lead to an SDK or that those import, and their middleware, without their tests and without our helpers. */
  readonly sources: readonly Source[];
  readonly tests: readonly Source[];
  readonly helpers: readonly Source[];
  readonly #imports = new Map<Package, string[]>();
  readonly #names = new Map<Source, Map<string, Node[]>>();

  constructor(snapshot: Snapshot, group: ModuleGroup, options: MigrationOptions, sources: Sources) {
    this.group = { ...group, modules: group.modules.map(({ file }) => readModule(snapshot, file)) };
    this.options = options;
    this.requirements = this.group.modules.flatMap(requirementsOf);
    const packages = this.group.modules.flatMap((module) => packagesOf(snapshot, module));
    this.program = new Program(snapshot, packages, sources);
    this.types = new Types(this.program);

    const textOf = (file: string): string => snapshot.read(file) ?? snapshot.unreadable(file)?.glimpse ?? "";
    const namesSdk = (file: string): boolean =>
      (!textOf(file) && snapshot.unreadable(file) !== undefined) ||
      GO_SDKS.some(({ module }) => textOf(file).includes(`"${module}/`));
    for (const each of packages) {
      // Read as text, so that packages which have nothing to do with the server need no parsing.
      const quoted = each.files
        .filter((file) => !file.endsWith("_test.go"))
        .flatMap((file) => textOf(file).match(/^import\s*\([^]*?^\)|^import\b.*/gm) ?? [])
        .flatMap((imports) => imports.match(/(?<=")[\w./~-]+(?=")/g) ?? []);
      this.#imports.set(
        each,
        [...new Set(quoted)].filter((path) => this.program.packages.has(path)),
      );
    }
    const direct = new Set<Package>(packages.filter(({ files }) => files.some(namesSdk)));
    const users = packages.filter((each) => [...this.closureOf(each)].some((other) => direct.has(other)));
    const further = [...new Set(users.flatMap((each) => [...this.closureOf(each)]))];
    const needed = new Set([
      ...users,
      ...users.flatMap((each) => this.#imported(each)),
      ...further.filter(({ files }) =>
        files.some((file) => !file.endsWith("_test.go") && MAY_GUARD.test(textOf(file))),
      ),
    ]);
    const all = [...needed]
      .flatMap((each) => each.files.filter((file) => !file.endsWith("_test.go") || each.files.some(namesSdk)))
      .map((file) => this.program.source(file));
    this.tests = all.filter(({ file }) => this.isTest(file));
    this.helpers = all.filter(({ isHelper }) => isHelper);
    this.sources = all.filter(({ file, isHelper }) => !this.isTest(file) && !isHelper);
    this.flow = new Flow(this.program, this.types, [...this.sources, ...this.helpers]);
  }

  /** Whether a comment waives this doubt. */
  isAccepted(refusal: Refusal): boolean {
    return this.options.waivers?.waives(this.program.snapshot, refusal) ?? false;
  }

  isTest(file: string): boolean {
    return isTestFile(file, this.moduleOf(file)?.root ?? "");
  }

  moduleOf(file: string): Module | undefined {
    const around = this.group.modules.filter(({ root }) => file.startsWith(root && `${root}/`));
    return around.toSorted((a, b) => b.root.length - a.root.length)[0];
  }

  /** A package and all that it imports of these modules. */
  closureOf(start: Package): Set<Package> {
    const found = new Set([start]);
    for (const each of found) for (const other of this.#imported(each)) found.add(other);
    return found;
  }

  /** Whether the code is written for a version of the SDK below this one. */
  isBefore(id: GoSdkId, limit: string): boolean {
    const own = this.requirements.filter(({ sdk }) => sdk.id === id);
    return own.length > 0 && own.every(({ version }) => version !== undefined && isBelow(version, limit));
  }

  /** The qualified names, members and keys of literals that have such a name. */
  uses(name: RegExp, sources = this.sources): Node[] {
    return sources.flatMap((source) =>
      [...this.#namesIn(source)].flatMap(([each, nodes]) => (name.test(each) ? nodes : [])),
    );
  }

  calls(name: RegExp, sources = this.sources): Node[] {
    return this.uses(name, sources).flatMap((callee) => callOf(callee) ?? []);
  }

  nodes(type: RegExp, sources = this.sources): Node[] {
    return sources.flatMap(({ nodes }) => nodes.filter((node) => type.test(node.type)));
  }

  #imported(importer: Package): Package[] {
    return (this.#imports.get(importer) ?? []).flatMap((path) => this.program.packages.get(path) ?? []);
  }

  #namesIn(source: Source): Map<string, Node[]> {
    const known = this.#names.get(source);
    if (known) return known;
    const names = new Map<string, Node[]>();
    for (const node of source.nodes) {
      if (node.type !== "selector_expression" && node.type !== "qualified_type" && !this.types.isFieldKey(node))
        continue;
      const name = this.types.nameOf(node);
      if (name && !names.get(name)?.push(node)) names.set(name, [node]);
    }
    this.#names.set(source, names);
    return names;
  }
}

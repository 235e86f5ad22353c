import type { EntryPoint } from "../../core/plan.ts";
import type { GoSdkId } from "../../spec/go-sdks.ts";
import type { Package } from "../program/program.ts";
import type { Source } from "../program/source.ts";
import { argumentsOf, bare, functionAround, keysOf, type Node, valueGivenTo } from "../program/syntax.ts";
import type { Analysis } from "./analysis.ts";

export type Transport = EntryPoint["transport"];

export interface Entry {
  readonly call: Node;
  readonly sdk: GoSdkId;
  readonly transport: Transport;
}

const ENTRY_CALLS: readonly (readonly [GoSdkId, Transport | undefined, RegExp])[] = [
  ["mcp-go", "stdio", /^mcp-go\/server\.(ServeStdio|NewStdioServer)$/],
  ["mcp-go", "http", /^mcp-go\/server\.NewStreamableHTTPServer$/],
  ["mcp-go", "sse", /^mcp-go\/server\.NewSSEServer$/],
  ["mcp-go", "custom", /^mcp-go\/server\.MCPServer\.HandleMessage$/],
  ["go-sdk", "http", /^go-sdk\/mcp\.NewStreamableHTTPHandler$/],
  ["go-sdk", "sse", /^go-sdk\/mcp\.NewSSEHandler$/],
  ["go-sdk", undefined, /^go-sdk\/mcp\.Server\.(Run|Connect)$/],
];

/** Where clients reach the servers, and which code stands behind each place. */
export class Entries {
  readonly all: readonly Entry[];
  readonly #analysis: Analysis;
  /** The packages of each `main`. */
  readonly #commands: readonly ReadonlySet<Package>[];

  constructor(analysis: Analysis) {
    const { program, sources, helpers } = analysis;
    this.#analysis = analysis;
    this.all = ENTRY_CALLS.flatMap(([sdk, known, name]) =>
      analysis.calls(name, [...sources, ...helpers]).flatMap((call) => {
        const transport = known ?? transportOf(analysis, argumentsOf(call)[1]);
        return transport ? [{ call, sdk, transport }] : [];
      }),
    );
    const mains = sources
      .filter(({ packageName }) => packageName === "main")
      .map(({ file }) => program.packageOf(file));
    this.#commands = [...new Set(mains)].map((main) => analysis.closureOf(main));
  }

  /** The entries of the commands that are built with a file. Code in no command may be used with any entry. */
  behind(file: string): readonly Entry[] {
    const { program } = this.#analysis;
    const commands = this.#commands.filter((packages) => packages.has(program.packageOf(file)));
    if (commands.length === 0) return this.all;
    return this.all.filter(({ call }) => commands.some((packages) => packages.has(program.packageOf(call.file))));
  }

  /** The files that are built into one command with an entry. */
  sourcesBehind(entry: Entry): Source[] {
    return this.#analysis.sources.filter(({ file }) => this.behind(file).includes(entry));
  }

  /** False only if the file is known to serve stdio alone, where the one session lasts as long as the process. */
  mayServeHttp(file: string): boolean {
    return this.all.length === 0 || this.behind(file).some(({ transport }) => transport !== "stdio");
  }

  /** Whether this is the half for 2025 clients of a server that has another way in for modern ones. */
  hasModernSibling({ call, sdk, transport }: Entry): boolean {
    const others = this.behind(call.file).filter((other) => other.transport === "http" && other.call !== call);
    if (transport === "sse") return others.length > 0;
    if (transport !== "http" || sdk !== "go-sdk" || isStateless(this.#analysis, call)) return false;
    return others.some(
      (other) =>
        functionAround(other.call) === functionAround(call) &&
        argumentsOf(other.call)[0]?.text === argumentsOf(call)[0]?.text &&
        isStateless(this.#analysis, other.call),
    );
  }
}

/** Undefined for a client in the same process. */
function transportOf(analysis: Analysis, given: Node | undefined): Transport | undefined {
  const { flow, types } = analysis;
  const made = [
    ...analysis
      .uses(/^go-sdk\/mcp\.\w+Transport$/)
      .flatMap((type) => type.ancestor("composite_literal", "call_expression") ?? []),
    ...analysis.calls(/^go-sdk\/mcp\.NewInMemoryTransports$/),
  ];
  const names = flow
    .among(made, given)
    .map((node) => types.nameOf(node))
    .filter((name) => /^go-sdk\/mcp\.(?!Logging)\w+Transport/.test(name));
  const pair =
    given && analysis.program.declarationsOf(given)[0]?.ancestor("short_var_declaration")?.field("right")?.children[0];
  if (types.nameOf(pair).includes(".NewInMemoryTransports")) return undefined;
  return names.length > 0 && names.every((name) => /\.(Stdio|IO)Transport$/.test(name)) ? "stdio" : "custom";
}

/** The literal that a go-sdk handler's options come from, if it is the only thing that they can be. */
export function optionsOf(analysis: Analysis, call: Node): Node | undefined {
  const { program } = analysis;
  const given = argumentsOf(call)[1];
  if (!given || bare(given).type === "composite_literal") return given && bare(given);
  const [declaration, ...others] = program.declarationsOf(bare(given));
  const value = declaration && others.length === 0 ? valueGivenTo(declaration) : undefined;
  if (!declaration || !value || bare(value).type !== "composite_literal") return undefined;
  const isReassigned = analysis
    .nodes(/^assignment_statement$/)
    .some((statement) =>
      statement.field("left")?.children.some((target) => program.declarationsOf(bare(target)).includes(declaration)),
    );
  return isReassigned ? undefined : bare(value);
}

export function isStateless(analysis: Analysis, call: Node): boolean {
  const options = optionsOf(analysis, call);
  const key = options && keysOf(options).get("Stateless");
  const isSetAgain = analysis
    .uses(/^go-sdk\/mcp\.StreamableHTTPOptions\.Stateless$/)
    .some((use) => use.type !== "identifier" && valueGivenTo(use));
  if (key) return valueGivenTo(key)?.text === "true" && !isSetAgain;
  // Our helper copies the options, and names the copy.
  return analysis.program.source(call.file).isHelper && argumentsOf(call)[1]?.text === "&stateless";
}

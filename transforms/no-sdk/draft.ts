import { demand } from "../../src/analysis/proof.ts";
import { runStep, type SourceChecks } from "../../src/analysis/step.ts";
import type { MigrationOptions } from "../../src/core/plan.ts";
import { Refused } from "../../src/core/refusal.ts";
import type { Snapshot } from "../../src/core/snapshot.ts";
import { isBoundAt } from "../../src/no-sdk/code/control.ts";
import { contains, headOf, isTarget, type Node, ownerOf, type Source } from "../../src/no-sdk/code/tree.ts";
import type { Reader } from "../../src/no-sdk/language.ts";
import { analyse, type Server } from "../../src/no-sdk/server/server.ts";
import type { Dialect } from "./dialect.ts";
import { Rewrite } from "./rewrite.ts";

export interface Tools {
  readonly reader: Reader;
  readonly dialect: Dialect;
  readonly options: MigrationOptions;
}

/** One server on its way through the rounds of a rewrite. Each round sees it freshly analysed. */
export class Draft implements Tools {
  readonly reader: Reader;
  readonly dialect: Dialect;
  readonly options: MigrationOptions;
  readonly notes: string[] = [];
  snapshot: Snapshot;
  server: Server;
  /** The server's place among those of its package. */
  readonly #index: number;

  constructor(snapshot: Snapshot, index: number, { reader, dialect, options }: Tools, analysed?: Server) {
    this.reader = reader;
    this.dialect = dialect;
    this.options = options;
    this.snapshot = snapshot;
    this.#index = index;
    this.server = analysed ?? this.#analyse(snapshot);
  }

  /** Runs one round. Returns whether it changed anything. */
  edit(round: (rewrite: Rewrite) => void): boolean {
    const rewrite = new Rewrite(this.server, this.reader, this.dialect, this.options);
    round(rewrite);
    const edits = rewrite.editor.edits();
    if (edits.length === 0) return false;
    const changed = [...new Set(edits.map(({ file }) => file))];
    const before = this.snapshot;
    const old = this.server.flow.modules.sources;
    const checks = checksOf(this, (snapshot) => (snapshot === before ? old : this.server.flow.modules.sources));
    this.snapshot = demand(
      runStep(before, checks, () => {
        const after = this.dialect.finish(before.edited(edits), changed, rewrite.helperUses, this.options);
        this.server = this.#analyse(after);
        return after;
      }),
    );
    this.notes.push(...rewrite.notes);
    return true;
  }

  #analyse(snapshot: Snapshot): Server {
    const { servers, flow } = analyse(snapshot, this.reader);
    const server = servers[this.#index];
    const place = { file: flow.nodes[0]?.file ?? "", start: 0, end: 0 };
    if (!server)
      throw new Refused("failed-check", place, "After the rewrite the dispatcher could no longer be followed.");
    return server;
  }
}

function checksOf({ dialect, reader }: Tools, sourcesIn: (snapshot: Snapshot) => readonly Source[]): SourceChecks {
  return {
    namesIn: (snapshot, file) => {
      const source = sourcesIn(snapshot).find((each) => each.file === file);
      if (!source || source.nodes.slice(0, 1).some(reader.isHelper)) return undefined;
      // In Python, reading a local that one branch leaves unset fails as surely as reading an unknown name.
      const isUnset = (node: Node): boolean =>
        dialect.isIndented &&
        node.variable !== undefined &&
        !isTarget(node) &&
        contains(ownerOf(node), node.variable.scope) &&
        !isBoundAt(node.variable, node);
      const free = source.nodes.filter((node) => node.kind === "name" && (!node.variable || isUnset(node)));
      return {
        declared: new Set(source.variables.map(({ name }) => name)),
        free: free.map((node) => ({ ...headOf(node), name: node.name ?? "" })),
      };
    },
    isAmbient: (name) => dialect.isAmbient(name),
  };
}

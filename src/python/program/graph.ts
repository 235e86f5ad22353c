import { Budget } from "../../analysis/budget.ts";
import type { Layout } from "./layout.ts";
import type { Module } from "./module.ts";
import type { Node } from "./node.ts";
import { Cell, type External, type LibraryFacts, Solver } from "./values.ts";

/** Long enough for any library's API, and short enough to end `node = node.parent`. */
const MAX_PATH_STEPS = 12;

interface Path {
  readonly path: string;
  readonly isFollowed: boolean;
}

/** The cells of one program. Each is made on first use, and filled by the time the solver is done. */
export class Graph {
  readonly modules: ReadonlyMap<string, Module>;
  readonly layout: Layout;
  readonly facts: LibraryFacts;
  /** For each function, the calls that run it, and whether they fill its first parameter. */
  readonly callers = new Map<Node, Map<Node, boolean>>();
  readonly #cells = new Map<string, Map<object, Cell>>();
  readonly #pathsByStep = new Map<string, Map<string, Path>>();
  /** For a library value, what the project gets back through it. */
  readonly handedBack = new Map<string, Cell>();
  readonly solver: Solver;

  constructor(modules: ReadonlyMap<string, Module>, layout: Layout, facts: LibraryFacts) {
    this.modules = modules;
    this.layout = layout;
    this.facts = facts;
    this.solver = new Solver(new Budget([...modules.values()]));
  }

  /** The cell for one aspect of a node or binding. `fill` wires it up, once. */
  cell(owner: object, aspect: string, fill?: (cell: Cell) => void): Cell {
    let cells = this.#cells.get(aspect);
    if (!cells) this.#cells.set(aspect, (cells = new Map()));
    const known = cells.get(owner);
    if (known) return known;
    const cell = new Cell(this.solver);
    cells.set(owner, cell);
    if (fill) this.solver.defer(() => fill(cell));
    return cell;
  }

  moduleOf(node: Node): Module {
    const module = this.modules.get(node.file);
    if (!module) throw new Error(`${node.file} is not part of the program`);
    return module;
  }

  /** Adds what a step such as ".name" or "()" leads to from a library value. */
  step(into: Cell, from: Pick<External, "path" | "site">, step: string, site = from.site): void {
    const { path, isFollowed } = this.#pathAfter(from.path, step);
    this.handedBack.get(path)?.flowTo(into);
    if (isFollowed) into.add({ kind: "external", path, site });
  }

  #pathAfter(start: string, step: string): Path {
    const paths = this.#pathsByStep.get(step) ?? new Map<string, Path>();
    const known = paths.get(start);
    if (known) return known;
    const path = this.facts.canonical(start + step);
    const found = { path, isFollowed: path.split(/[.([]/).length <= MAX_PATH_STEPS };
    this.#pathsByStep.set(step, paths.set(start, found));
    return found;
  }
}

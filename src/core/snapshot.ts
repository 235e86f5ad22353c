import { applyEdits, type Edit, offsetAfter, offsetBefore, orderEdits, type Span } from "./edits.ts";
import { groupBy } from "./group-by.ts";

export interface Unreadable {
  /** Completes "This file was not analysed: ...". */
  readonly cause: string;
  /** A lossy reading, if there is one: enough to tell whether the file may hold MCP code, never to rewrite it. */
  readonly glimpse?: string;
}

/** Files as they are on disk. Paths use "/" and are relative to one root. Text has "\n" line ends and no BOM. */
export interface FileSource {
  readonly paths: readonly string[];
  read(path: string): string | Unreadable;
}

export interface NewFile {
  readonly file: string;
  readonly text: string;
}

export interface FileChange {
  readonly file: string;
  /** Undefined for a new file. */
  readonly before: string | undefined;
  readonly after: string;
}

interface Revision {
  readonly text: string;
  /** The edits of each step that led to the text, oldest first. */
  readonly history: readonly (readonly Edit[])[];
}

/** An immutable view of the files. A rewrite gives a new snapshot and never touches the disk. */
export class Snapshot {
  readonly paths: readonly string[];
  readonly #source: FileSource;
  readonly #revisions: ReadonlyMap<string, Revision>;
  readonly #onDisk: ReadonlySet<string>;

  constructor(
    source: FileSource,
    revisions: ReadonlyMap<string, Revision> = new Map(),
    onDisk: ReadonlySet<string> = new Set(source.paths),
  ) {
    this.#source = source;
    this.#revisions = revisions;
    this.#onDisk = onDisk;
    const created = [...revisions.keys()].filter((path) => !onDisk.has(path));
    this.paths = created.length > 0 ? [...source.paths, ...created] : source.paths;
  }

  static of(files: Readonly<Record<string, string>>): Snapshot {
    return new Snapshot({ paths: Object.keys(files), read: (path) => files[path] ?? { cause: "it does not exist" } });
  }

  has(path: string): boolean {
    return this.#onDisk.has(path) || this.#revisions.has(path);
  }

  /** Undefined for a missing or unreadable file. */
  read(path: string): string | undefined {
    const content = this.#content(path);
    return typeof content === "string" ? content : undefined;
  }

  unreadable(path: string): Unreadable | undefined {
    const content = this.#content(path);
    return typeof content === "object" ? content : undefined;
  }

  edited(edits: readonly Edit[], newFiles: readonly NewFile[] = []): Snapshot {
    // The planners tell by identity that a step changed nothing.
    if (edits.length + newFiles.length === 0) return this;
    const revisions = new Map(this.#revisions);
    for (const { file, text } of newFiles) {
      if (this.has(file)) throw new Error(`A rewrite would create ${file}, which exists`);
      revisions.set(file, { text, history: [] });
    }
    for (const [file, own] of groupBy(edits, (edit) => edit.file)) {
      const text = revisions.get(file)?.text ?? this.read(file);
      if (text === undefined) throw new Error(`A rewrite would edit ${file}, which cannot be read`);
      const ordered = orderEdits(own);
      const history = [...(revisions.get(file)?.history ?? []), ordered];
      revisions.set(file, { text: applyEdits(text, ordered), history });
    }
    return new Snapshot(this.#source, revisions, this.#onDisk);
  }

  /** The same place in the file on disk. A span in a new file is returned as it is. */
  origin<Place extends Span>(place: Place): Place {
    if (!this.#onDisk.has(place.file)) return place;
    const history = this.#revisions.get(place.file)?.history ?? [];
    const before = (offset: number): number => history.reduceRight((at, edits) => offsetBefore(edits, at), offset);
    return { ...place, start: before(place.start), end: before(place.end) };
  }

  /** The opposite of `origin`: where a place of the file on disk is now. */
  latest<Place extends Span>(place: Place): Place {
    const history = this.#revisions.get(place.file)?.history ?? [];
    const after = (offset: number): number => history.reduce((at, edits) => offsetAfter(edits, at), offset);
    return { ...place, start: after(place.start), end: after(place.end) };
  }

  /** Every file that differs from the disk. */
  changes(): FileChange[] {
    return [...this.#revisions].flatMap(([file, { text }]) => {
      const stored = this.#onDisk.has(file) ? this.#source.read(file) : undefined;
      const before = typeof stored === "string" ? stored : undefined;
      return before === text ? [] : [{ file, before, after: text }];
    });
  }

  #content(path: string): string | Unreadable | undefined {
    return this.#revisions.get(path)?.text ?? (this.#onDisk.has(path) ? this.#source.read(path) : undefined);
  }
}

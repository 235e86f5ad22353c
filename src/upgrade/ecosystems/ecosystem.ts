import type { Folder } from "./folder.ts";

export type Variables = Readonly<Record<string, string>>;

/** One command to run. */
export interface Step {
  /** Words, or a line for the shell. */
  readonly command: readonly string[] | string;
  /** An absolute path. */
  readonly cwd: string;
  readonly env?: Variables;
  /** It needs the network. If the request is confined, it must then run none of the project's code. */
  readonly downloads?: boolean;
  readonly mayFail?: boolean;
  /** A sentence on why it may fail here, and not for the user. */
  readonly caveat?: string;
  /** Housekeeping, which the plan does not list. */
  readonly isQuiet?: boolean;
  /** Runs in its place if it fails. After the rewrite it does so only if the old code needed such a step too. */
  readonly otherwise?: Step;
}

/** One of the project's own checks. The usual names are build, types, lint, format and tests. */
export interface Check extends Step {
  readonly name: string;
}

/** The files to format are added to the end of each command. */
export interface Formatter {
  readonly handles: RegExp;
  /** Succeeds if the files are formatted already. Without it, every changed file is formatted. */
  readonly check?: readonly string[];
  readonly write: readonly string[];
}

/** A way to run one of the package's programs, in the package's folder. */
export interface Launcher {
  readonly command: readonly string[];
  readonly env?: Variables;
  /** The source file that it runs, relative to the package, if that is known. */
  readonly file?: string;
  /** The files through which it reaches its entry points, where imports do not name files. */
  readonly files?: readonly string[];
  /** What documented commands call it: the package's name, a program's, a module's or a file's. */
  readonly aliases: readonly string[];
  /** Where it was found, as in "bin in package.json". */
  readonly source: string;
}

export interface ToolchainRequest {
  /** The package, as it is in this stage. */
  readonly folder: Folder;
  readonly stage: "before" | "after";
  /** The files of its entry points, relative to it. */
  readonly entryFiles: readonly string[];
  /** The manifest now installs a version of the SDK that the code cannot run on. */
  readonly isSdkUnbounded: boolean;
  /** The user's choice among the ecosystem's managers. */
  readonly manager?: string;
  readonly isConfined: boolean;
  /** The user's own command takes the place of `install`. */
  readonly isInstallGiven: boolean;
  /** A temporary folder for this package in this stage. */
  readonly scratch: string;
  /** One that all stages share. The project's code can write there, so no download may use it. */
  readonly cache: string;
  /** One for downloaded tools, which confined code cannot change. */
  readonly tools: string;
}

/** How a package is installed, built, checked and started in one stage. */
export interface Toolchain {
  readonly manager: string;
  /** Fetches tools and makes an environment. It runs before `install`, and before a command that replaces that. */
  readonly prepare?: readonly Step[];
  /** In the second stage these update the lockfiles too. Downloads come first, so the project's code cannot steer them. */
  readonly install: readonly Step[];
  readonly build: readonly Step[];
  readonly checks: readonly Check[];
  readonly formatter?: Formatter;
  /** The likeliest first. */
  readonly launchers: readonly Launcher[];
  /** Folders that go first on the PATH of every command but the downloads. */
  readonly path: readonly string[];
  readonly env?: Variables;
  /** Whether it installs or builds inside the project, so that a restore has to do both again. */
  readonly worksInPlace: boolean;
  /** What the maintainer still has to do after the rewrite, a sentence each. */
  readonly left?: readonly string[];
}

export interface Ecosystem {
  /** The `language` of the plans that it takes. */
  readonly language: string;
  readonly managers: readonly string[];
  readonly sourceFiles: RegExp;
  /** Folders that its install leaves in the project, and that are of no use after the run. */
  readonly litter?: RegExp;
  /** Reads files and runs nothing. Throws a Failure that names a flag for what it cannot work out. */
  readonly toolchain: (request: ToolchainRequest) => Toolchain;
}

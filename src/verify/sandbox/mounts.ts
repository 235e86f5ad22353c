import { spawnSync } from "node:child_process";
import { existsSync, lstatSync, readFileSync, realpathSync } from "node:fs";
import { join, relative } from "node:path";
import { Failure } from "../../core/failure.ts";
import { isWithin } from "../../disk/paths.ts";

/** What a confined command sees of the user's files. Paths are absolute. */
export interface Folders {
  readonly readable?: readonly string[];
  /** Changes are kept, except in `.git`, whose hooks and settings would later run unconfined. */
  readonly writable?: readonly string[];
  /** Changes are thrown away. Where the system cannot do that, the folder is only readable. */
  readonly scratch?: readonly string[];
}

interface Mount {
  readonly kind: keyof Folders;
  readonly path: string;
}

/** Programs and libraries, and those settings that they need and that hold no secret. */
export const SYSTEM = [
  ..."usr bin sbin lib lib32 lib64 nix/store".split(" ").map((name) => `/${name}`),
  ...[
    "alternatives ld.so.cache ld.so.conf ld.so.conf.d passwd group hosts localtime os-release mime.types services",
    "protocols fonts ssl/certs ssl/openssl.cnf ca-certificates crypto-policies pki/tls/certs pki/ca-trust",
  ].flatMap((names) => names.split(" ").map((name) => `/etc/${name}`)),
];

const OPTIONS: Record<Mount["kind"], (path: string) => string[]> = {
  readable: (path) => ["--ro-bind", path, path],
  writable: (path) => ["--bind", path, path],
  scratch: (path) => ["--overlay-src", path, "--tmp-overlay", path],
};

/** Sockets that are listening now, wherever they lie. */
function listeningSockets(): string[] {
  const paths = readFileSync("/proc/net/unix", "utf8").match(/(?<= )\/.*$/gm) ?? [];
  return [...new Set(paths)].filter((path) => existsSync(path)).map((path) => realpathSync(path));
}

/** This also finds pipes, and the sockets of containers and those bound by a relative path. */
function socketsIn(folders: readonly string[]): string[] {
  if (folders.length === 0) return [];
  const test = ["(", "-type", "s", "-o", "-type", "p", ")", "-print0"];
  const { stdout, error } = spawnSync("find", [...folders.map((each) => realpathSync(each)), ...test], {
    encoding: "utf8",
  });
  if (error) throw new Failure(`The sandbox cannot look for sockets in ${folders.join(", ")}: ${error.message}`);
  return stdout.split("\0").filter(Boolean);
}

/** A socket is reached through its file, even on a read-only mount and with no network. An overlay cuts that tie. */
function socketCovers(mounts: readonly Mount[], searched: readonly string[]): string[] {
  const sockets = [...new Set([...listeningSockets(), ...socketsIn(searched)])];
  return mounts
    .filter(({ kind }) => kind !== "scratch")
    .flatMap(({ path }) => {
      const real = realpathSync(path);
      return sockets.filter((each) => isWithin(real, each)).map((each) => join(path, relative(real, each)));
    })
    .flatMap((path) => ["--ro-bind", "/dev/null", path]);
}

/** bubblewrap's options for the user's folders, and for the `tools` that run in them. */
export function mountOptions(folders: Folders, tools: readonly string[]): string[] {
  const of = (kind: Mount["kind"], paths = folders[kind] ?? []): Mount[] =>
    [...new Set(paths)].filter((path) => existsSync(path)).map((path) => ({ kind, path }));
  const chosen = [...of("readable"), ...of("scratch"), ...of("writable")];
  const repositories = (folders.writable ?? [])
    .map((folder) => join(folder, ".git"))
    .filter((path) => lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() === false);
  const needed = of("readable", [...SYSTEM, ...tools]);
  const isCovered = ({ path }: Mount): boolean =>
    chosen.some((other) => isWithin(other.path, path)) ||
    needed.some((other) => other.path !== path && isWithin(other.path, path));
  // Outer folders come first, or they would hide the inner ones.
  const mounts = [...needed.filter((each) => !isCovered(each)), ...chosen, ...of("readable", repositories)].sort(
    (a, b) => a.path.length - b.path.length,
  );
  const searched = chosen.filter(({ kind }) => kind !== "scratch").map(({ path }) => path);
  return [...mounts.flatMap(({ kind, path }) => OPTIONS[kind](path)), ...socketCovers(mounts, searched)];
}

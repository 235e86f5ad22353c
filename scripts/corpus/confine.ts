import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { PORT_PLACEHOLDER } from "../../src/verify/wire/target.ts";

/** What a server has besides the system's programs and libraries. */
export interface Room {
  readonly readable: readonly string[];
  readonly writable: readonly string[];
  /** An HTTP server can be reached on its one port. */
  readonly listens: boolean;
}

const DOOR = [process.execPath, join(import.meta.dirname, "door.mjs")];
const SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc"];

/** An empty network is not enough: a Unix socket is reached through the file system, so that starts empty too. */
const SANDBOX = "bwrap --unshare-all --cap-drop ALL --die-with-parent --proc /proc --dev /dev --tmpfs /tmp".split(" ");

/**
 * Published servers dial databases and collectors on localhost by default, some from native code or a subprocess.
 * So the kernel confines them, through bubblewrap (Linux only).
 */
export function confined(command: readonly string[], { readable, writable, listens }: Room): string[] {
  const sandbox = [
    ...SANDBOX,
    ...[...SYSTEM, ...DOOR, ...readable].flatMap((path) => ["--ro-bind-try", path, path]),
    ...writable.flatMap((path) => ["--bind", path, path]),
    "--",
  ];
  if (!listens) return [...sandbox, ...command];
  return [...DOOR, "outside", PORT_PLACEHOLDER, ...sandbox, ...DOOR, "inside", PORT_PLACEHOLDER, ...command];
}

/** Throws where there is no sandbox. Each server would otherwise be installed, only to be skipped. */
export function requireSandbox(): void {
  const [program = "", ...args] = confined(["true"], { readable: [], writable: [], listens: false });
  execFileSync(program, args, { stdio: "pipe" });
}

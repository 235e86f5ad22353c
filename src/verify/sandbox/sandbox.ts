import { spawnSync } from "node:child_process";
import { Failure } from "../../core/failure.ts";
import type { Launch } from "../process/child.ts";
import { type Folders, mountOptions } from "./mounts.ts";
import { toolchainsFor } from "./toolchains.ts";

/** This machine cannot confine a command. The message says what to install. */
export class NoSandbox extends Failure {}

/** Empty at every start. */
export const SANDBOX_HOME = "/tmp/home";

/** A network, processes and files of its own. Every process in it ends with the command, or with us. */
const ISOLATION = [
  ..."--unshare-all --unshare-user --die-with-parent --new-session --clearenv --cap-drop ALL".split(" "),
  ..."--hostname localhost --proc /proc --dev /dev --tmpfs /tmp".split(" "),
  ..."--dir /var/tmp --dir".split(" "),
  SANDBOX_HOME,
];

/** The door listens on ports 53, 80 and 443 of the sandbox's empty network, which only its own root may. */
const LOW_PORTS = "--uid 0 --gid 0 --cap-add CAP_NET_BIND_SERVICE".split(" ");

const complaints = new Map<string, string | undefined>();

/** What bubblewrap has against these folders, if anything. It is asked once. */
function complaintAbout(folders: Folders): string | undefined {
  const key = JSON.stringify([process.env.PATH, folders]);
  if (!complaints.has(key)) {
    const options = [...ISOLATION, ...mountOptions(folders, [])];
    const { status, stderr, error } = spawnSync("bwrap", [...options, "/bin/sh", "-c", ":"], { encoding: "utf8" });
    complaints.set(key, status === 0 ? undefined : (error?.message ?? stderr.trim()));
  }
  return complaints.get(key);
}

/** Why there is no sandbox and what to do about it, in sentences. Undefined if there is one. */
export function sandboxProblem(): string | undefined {
  if (process.platform !== "linux") {
    return "The sandbox needs Linux and bubblewrap. Use WSL 2, a Linux virtual machine or CI.";
  }
  const complaint = complaintAbout({});
  if (complaint === undefined) return undefined;
  if (complaint.endsWith("ENOENT")) return 'The sandbox needs bubblewrap. Install it: "apt install bubblewrap".';
  return `The sandbox needs bubblewrap to be allowed user namespaces, and here it fails: ${complaint}`;
}

export function requireSandbox(): void {
  const problem = sandboxProblem();
  if (problem) throw new NoSandbox(problem);
}

/** Overlays need bubblewrap 0.11 and Linux 5.11, and a folder with no mount inside it. */
function withinMeans({ readable = [], writable, scratch = [] }: Folders): Folders {
  const possible = scratch.filter((folder) => complaintAbout({ scratch: [folder] }) === undefined);
  return {
    readable: [...readable, ...scratch.filter((each) => !possible.includes(each))],
    writable,
    scratch: possible,
  };
}

/**
 * The same launch in the sandbox, where `launch.env` is the whole environment. Besides `folders` it sees the system and
 * the toolchains. `wrapper` is put before the command.
 */
export function confined(launch: Launch, folders: Folders, wrapper: readonly string[] = []): Launch {
  requireSandbox();
  const { cwd, shell, ipc } = launch;
  const command = shell ? ["/bin/sh", "-c", ...launch.command] : launch.command;
  const { PATH } = process.env;
  const given = { PATH, ...launch.env };
  const toolchains = toolchainsFor(command[0] ?? "", cwd, given);
  const env = {
    HOME: SANDBOX_HOME,
    LANG: "C.UTF-8",
    ...toolchains.env,
    ...given,
    ...(ipc && { NODE_CHANNEL_FD: "3" }),
  };
  const options = [
    ...ISOLATION,
    ...(ipc ? LOW_PORTS : []),
    ...mountOptions(withinMeans(folders), toolchains.readable),
    ...Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : ["--setenv", name, value])),
  ];
  // bubblewrap itself runs unconfined, so it gets neither the command's variables nor its folder.
  return { command: ["bwrap", ...options, "--chdir", cwd, "--", ...wrapper, ...command], cwd: "/", env: { PATH }, ipc };
}

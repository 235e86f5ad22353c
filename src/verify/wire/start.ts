import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Failure } from "../../core/failure.ts";
import { ancestors } from "../../disk/paths.ts";
import { addressOf, type Child, type Exit, startChild } from "../process/child.ts";
import { startBehindDoor } from "../sandbox/door.ts";
import { requireSandbox } from "../sandbox/sandbox.ts";
import { isPersonal } from "../sandbox/toolchains.ts";
import { portName, portsToPlay } from "../stand-in/ports.ts";
import { newStandIn, type StandIn } from "../stand-in/stand-in.ts";
import { PORT_PLACEHOLDER, type Target } from "./target.ts";

/** Starts the target's command as often as needed. Nothing else does, so with `exercise` it never runs unconfined. */
export interface Starter {
  /** `url` is where an HTTP server is to listen. */
  start(url?: URL): Child;
  readonly standIn?: StandIn;
}

/** Two starts should do the same, and only what the server's own code says. */
const STEADY = {
  PYTHONHASHSEED: "0",
  FASTMCP_CHECK_FOR_UPDATES: "off",
  MCP_STATE_KEY: "known-and-only-for-the-sandbox-key",
};

/** The repository, since a package may lean on its neighbours. */
export function projectFolder({ cwd }: Pick<Target, "cwd">): string {
  return ancestors(cwd).find((folder) => existsSync(join(folder, ".git")) && !isPersonal(folder)) ?? cwd;
}

/** Throws unless this server can be started in the sandbox. */
export function requireConfinable(target: Pick<Target, "command" | "urls" | "cwd">): void {
  if (target.command.length === 0) {
    throw new Failure(
      "--exercise calls tools only in the sandbox, so it must start the server. Put its command after --.",
    );
  }
  if (target.urls.some((url) => /^https:/i.test(url)))
    throw new Failure("With --exercise, --url must start with http://.");
  if (isPersonal(target.cwd)) {
    throw new Failure(
      `The sandbox would show the server all of ${target.cwd}. Run --exercise in the project's own folder.`,
    );
  }
  requireSandbox();
}

let bytecode: string | undefined;

/** What a start writes is thrown away, so Python would compile every library again each time. */
function bytecodeFolder(): string {
  if (bytecode) return bytecode;
  const folder = (bytecode = mkdtempSync(join(tmpdir(), "mcp-migrate-bytecode-")));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A server that needs a database often ends without a word. */
function withCause(child: Child, standIn: StandIn): Child {
  function explained(exit: Exit): Exit {
    const port = standIn.unspokenPort();
    return port ? { ...exit, how: `${exit.how} after it dialled ${portName(port)}, which the sandbox lacks` } : exit;
  }
  function exit(): Exit | undefined {
    const ended = child.exit();
    return ended && explained(ended);
  }
  return { ...child, exited: child.exited.then(explained), exit };
}

export async function starterFor(target: Target): Promise<Starter> {
  const { cwd, exercise } = target;
  const filled = (text: string, url?: URL): string => (url ? text.replaceAll(PORT_PLACEHOLDER, url.port) : text);
  const commandAt = (url?: URL): string[] => target.command.map((word) => filled(word, url));
  const envAt = (env: NodeJS.ProcessEnv = {}, url?: URL): Record<string, string> => ({
    ...Object.fromEntries(
      Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : [[name, filled(value, url)]])),
    ),
    ...(url?.port && { PORT: url.port }),
  });
  if (!exercise) {
    return { start: (url) => startChild({ command: commandAt(url), cwd, env: envAt(target.env, url) }) };
  }

  requireConfinable(target);
  const standIn = await newStandIn();
  const folders = { scratch: [projectFolder(target)], readable: exercise.readable, writable: [bytecodeFolder()] };
  const { PATH = process.env.PATH, VIRTUAL_ENV } = target.env;
  const usual = { PATH, VIRTUAL_ENV, PYTHONPYCACHEPREFIX: bytecodeFolder(), ...STEADY, ...standIn.env };
  function start(url?: URL): Child {
    const command = commandAt(url);
    const given = envAt(exercise?.env, url);
    const ports = portsToPlay(command, given, url && addressOf(url).port);
    const child = startBehindDoor({ command, cwd, env: { ...usual, ...given } }, folders, { ...standIn, ports });
    return withCause(child, standIn);
  }
  return { start, standIn };
}

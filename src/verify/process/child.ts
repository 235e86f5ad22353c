import type { ChildProcess, StdioOptions } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import type { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import spawn from "cross-spawn";

export interface Launch {
  readonly command: readonly string[];
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  /** Runs the command's only word through the shell. */
  readonly shell?: boolean;
  /** Opens Node's channel for messages and sockets. */
  readonly ipc?: boolean;
}

export interface Exit {
  readonly code: number | null;
  /** Completes "It ...". */
  readonly how: string;
}

export type Dial = (url: URL) => Promise<Socket>;

/** A process together with everything that it starts. */
export interface Child {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  readonly messages: Pick<ChildProcess, "on" | "send">;
  readonly exited: Promise<Exit>;
  /** Undefined while it runs. */
  exit(): Exit | undefined;
  stderrTail(): string;
  stop(): Promise<void>;
  /** The way to its ports, if it has a network of its own. */
  readonly dial?: Dial;
}

const TAIL_CHARACTERS = 4000;
const TAIL_LINES = 20;
const GRACE_MS = 1000;
const POLL_MS = 50;

const running = new Set<number>();

function signalTree(pid: number, signal: "SIGTERM" | "SIGKILL"): void {
  try {
    if (process.platform === "win32") spawn.sync("taskkill", ["/pid", String(pid), "/t", "/f"]);
    else process.kill(-pid, signal);
  } catch {
    // The whole group has exited.
  }
}

function killAll(): void {
  for (const pid of running) signalTree(pid, "SIGKILL");
}

export function startChild({ command: [program = "", ...args], cwd, env, shell, ipc }: Launch): Child {
  const stdio: StdioOptions = ipc ? ["pipe", "pipe", "pipe", "ipc"] : "pipe";
  // In its own process group, the server behind `npx` or `npm start` can be stopped with its wrapper.
  const child = spawn(program, args, { cwd, env, shell, stdio, detached: process.platform !== "win32" });
  const { pid, stdin, stdout, stderr } = child;
  if (!stdin || !stdout || !stderr) throw new Error(`The pipes to ${program} could not be opened`);
  if (pid !== undefined && running.add(pid).size === 1) process.on("exit", killAll);

  let tail = "";
  let exit: Exit | undefined;
  stderr.setEncoding("utf8").on("data", (text: string) => (tail = (tail + text).slice(-TAIL_CHARACTERS)));
  stdin.on("error", () => {}); // A broken pipe is reported as the exit that caused it.

  const exited = new Promise<Exit>((resolve) => {
    child.on("error", (error) => resolve({ code: null, how: `could not be started (${error.message})` }));
    child.on("exit", (code, signal) => {
      const ended = (): void => resolve({ code, how: signal ? `was killed by ${signal}` : `exited with code ${code}` });
      // Its last words arrive before "close", which never comes if a grandchild holds the pipes.
      const timer = setTimeout(ended, GRACE_MS / 4);
      child.on("close", () => (clearTimeout(timer), ended()));
    });
  }).then((result) => (exit = result));

  async function stop(): Promise<void> {
    if (pid === undefined || !running.has(pid)) return;
    signalTree(pid, "SIGTERM");
    await Promise.race([exited, sleep(GRACE_MS, undefined, { ref: false })]);
    signalTree(pid, "SIGKILL");
    await exited;
    for (const pipe of child.stdio) pipe?.destroy();
    if (running.delete(pid) && running.size === 0) process.off("exit", killAll);
  }

  const stderrTail = (): string => stripVTControlCharacters(tail).trimEnd().split("\n").slice(-TAIL_LINES).join("\n");
  return { stdin, stdout, stderr, messages: child, exited, exit: () => exit, stderrTail, stop };
}

/** All are held open until the last is chosen, so they differ. */
export async function freePorts(count: number): Promise<number[]> {
  const holders = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(holders.map((holder) => once(holder, "listening")));
  const ports = holders.map((holder) => (holder.address() as AddressInfo).port);
  await Promise.all(holders.map((holder) => once(holder.close(), "close")));
  return ports;
}

export function addressOf(url: URL): { host: string; port: number } {
  return {
    host: url.hostname.replace(/^\[|\]$/g, ""),
    port: Number(url.port || (url.protocol === "https:" ? 443 : 80)),
  };
}

export async function isListening(url: URL, signal?: AbortSignal, dial?: Dial): Promise<boolean> {
  if (dial)
    return dial(url).then(
      (socket) => Boolean(socket.destroy()),
      () => false,
    );
  const socket = connect(addressOf(url));
  try {
    await once(socket, "connect", { signal });
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

/** False if the child exits or the signal fires first. */
export async function untilListening(child: Child, url: URL, signal: AbortSignal): Promise<boolean> {
  while (!child.exit() && !signal.aborted) {
    if (await isListening(url, signal, child.dial)) return true;
    await sleep(POLL_MS);
  }
  return false;
}

import { Socket as UdpSocket } from "node:dgram";
import { Server, Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { addressOf, type Child, type Launch, startChild } from "../process/child.ts";
import type { Folders } from "./mounts.ts";
import { confined } from "./sandbox.ts";

/** What a confined server finds in place of the network. */
export interface Surroundings {
  /** Written into the sandbox, by path. */
  readonly files: Readonly<Record<string, string>>;
  readonly ports: readonly number[];
  /** Takes the connections to those ports. */
  accept(socket: Socket): void;
  /** Answers a DNS query. */
  resolve(query: Buffer): Buffer | undefined;
}

const DOOR = fileURLToPath(new URL("./door.mjs", import.meta.url));
/** The server can stall the door, which runs beside it. */
const DIAL_MS = 30_000;

/** Starts a server in the sandbox. The child's `dial` reaches its ports there. */
export function startBehindDoor(launch: Launch, folders: Folders, surroundings: Surroundings): Child {
  const { files, ports } = surroundings;
  // The other variables are meant for the server alone, and a command line would show them to every user.
  const { PATH, VIRTUAL_ENV } = launch.env;
  const room = { ...folders, readable: [DOOR, ...(folders.readable ?? [])] };
  const child = startChild(
    confined({ ...launch, env: { PATH, VIRTUAL_ENV }, ipc: true }, room, [process.execPath, DOOR]),
  );
  const tell = (message: object): void => void child.messages.send(message, () => {});

  const dialling = new Map<unknown, (socket?: Socket) => void>();
  child.messages.on("message", (message, handle: unknown) => {
    if (handle instanceof Server) {
      handle.on("connection", (socket) => surroundings.accept(socket));
    } else if (handle instanceof UdpSocket) {
      handle.on("message", (query, from) => {
        const answer = surroundings.resolve(query);
        if (answer) handle.send(answer, from.port, from.address, () => {});
      });
    } else {
      return dialling.get(Object(message).id)?.(handle instanceof Socket ? handle : undefined);
    }
    void child.exited.then(() => handle.close());
  });
  tell({ files, ports, env: launch.env });

  let lastId = 0;
  async function dial(url: URL): Promise<Socket> {
    const id = ++lastId;
    const dialled = new Promise<Socket | undefined>((resolve) => dialling.set(id, resolve));
    tell({ id, ...addressOf(url) });
    const socket = await Promise.race([dialled, child.exited, sleep(DIAL_MS, undefined, { ref: false })]);
    dialling.delete(id);
    if (socket instanceof Socket) return socket;
    throw new Error(`nothing listens on ${url.host}`);
  }
  return { ...child, dial };
}

// Runs first in a server's sandbox: door.mjs COMMAND...
// A socket stays in the network where it was made, so those that it hands out are the only ways in.
import { spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { constants } from "node:os";

const [program, ...args] = process.argv.slice(2);
const handOut = (message, handle) => new Promise((resolve) => process.send(message, handle, resolve));

async function open({ files, ports, env }) {
  for (const [path, text] of Object.entries(files)) writeFileSync(path, text);
  const names = createSocket("udp4").bind(53, "127.0.0.1");
  const hosts = ports.map((port) => createServer().listen(port, "127.0.0.1"));
  await Promise.all([names, ...hosts].map((each) => once(each, "listening")));
  for (const each of [names, ...hosts]) {
    await handOut({}, each);
    each.close();
  }

  spawn(program, args, { stdio: "inherit", env: { ...process.env, ...env } })
    .on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]))
    .on("error", ({ message }) => {
      console.error(message);
      process.exit(127);
    });
}

function dial({ id, host, port }) {
  const socket = connect({ host, port }, () => handOut({ id }, socket)).on("error", () => handOut({ id }));
}

process.on("message", (message) => (message.id === undefined ? open(message) : dial(message)));

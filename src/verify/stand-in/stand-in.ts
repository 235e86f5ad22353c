import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { TLSSocket } from "node:tls";
import type { Surroundings } from "../sandbox/door.ts";
import type { Authority } from "./authority.ts";
import { RESOLVER_FILES, resolveToLoopback } from "./names.ts";

export interface Received {
  readonly method: string;
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
}

export interface Connections {
  /** Those that carried HTTP. */
  readonly made: number;
  readonly mostAtOnce: number;
}

/** Plays every host that a confined server dials. It passes nothing on. */
export interface StandIn extends Omit<Surroundings, "ports"> {
  /** The variables that make a server trust it. */
  readonly env: Readonly<Record<string, string>>;
  /** The requests since this was last called. */
  take(): Received[];
  connections(): Connections;
  /** The last port on which it hung up, as it does not speak that protocol. */
  unspokenPort(): number | undefined;
  /** A connection in another protocol is hung up on. During `work` it stays open, so that it counts once. */
  holding(work: () => Promise<void>): Promise<void>;
  close(): void;
}

const CERTIFICATE_FILE = "/etc/stand-in.pem";
const TRUST =
  "NODE_EXTRA_CA_CERTS SSL_CERT_FILE REQUESTS_CA_BUNDLE CURL_CA_BUNDLE AWS_CA_BUNDLE HTTPLIB2_CA_CERTS DENO_CERT";

const TLS_HANDSHAKE = 0x16;
const MAX_BODY_BYTES = 1024 * 1024;
const MAX_REQUESTS = 5000;
/** A client of a database may wait to be greeted. */
const GREETING_MS = 500;

/** With no token, an OAuth client would never come to the request that it logs in for. */
const TOKEN = JSON.stringify({ access_token: "stand-in", token_type: "Bearer", expires_in: 3600 });

let authority: Promise<Authority> | undefined;

export async function newStandIn(): Promise<StandIn> {
  const trusted = await (authority ??= import("./authority.ts").then(({ newAuthority }) => newAuthority()));
  const received: Received[] = [];
  const open = new Set<Socket>();
  const counts = { made: 0, mostAtOnce: 0, requests: 0 };
  let held: Socket[] | undefined;
  let unspokenPort: number | undefined;

  function answer(request: IncomingMessage, response: ServerResponse): void {
    const { method = "", headers, socket } = request;
    const origin = `${socket instanceof TLSSocket ? "https" : "http"}://${headers.host}`;
    let body = Buffer.alloc(0);
    request.on("data", (bytes: Buffer) => body.length < MAX_BODY_BYTES && (body = Buffer.concat([body, bytes])));
    request.on("end", () => {
      const url = request.url?.startsWith("/") ? origin + request.url : String(request.url);
      if (++counts.requests <= MAX_REQUESTS)
        received.push({ method, url, headers, body: body.subarray(0, MAX_BODY_BYTES) });
      response.setHeader("content-type", "application/json").end(body.includes("grant_type") ? TOKEN : "{}");
    });
  }
  const web = createServer({ keepAliveTimeout: 0 }, answer);

  function hangUp(socket: Socket): void {
    unspokenPort = socket.localPort ?? unspokenPort;
    if (held) held.push(socket.resume());
    else socket.destroy();
  }

  async function secured(socket: Socket): Promise<void> {
    const secure = new TLSSocket(socket, {
      isServer: true,
      ALPNProtocols: ["http/1.1"],
      secureContext: await trusted.contextFor("localhost"),
      SNICallback: (host, done) => void trusted.contextFor(host).then((context) => done(null, context), done),
    });
    route(secure.on("error", () => socket.destroy()));
  }

  /** The first bytes tell the protocol. */
  function route(socket: Socket): void {
    socket.once("readable", () => {
      const first: Buffer | null = socket.read();
      if (!first) return void socket.destroy();
      socket.unshift(first);
      if (first[0] === TLS_HANDSHAKE) return void secured(socket).catch(() => socket.destroy());
      if (!/^[A-Z-]+ (\/|http)/.test(first.toString("latin1", 0, 32))) return hangUp(socket);
      counts.made += 1;
      web.emit("connection", socket);
    });
  }

  function accept(socket: Socket): void {
    counts.mostAtOnce = Math.max(counts.mostAtOnce, open.add(socket).size);
    socket.on("error", () => {}).on("close", () => open.delete(socket));
    const isWeb = socket.localPort === 80 || socket.localPort === 443;
    if (!isWeb) setTimeout(() => socket.bytesRead === 0 && hangUp(socket), GREETING_MS).unref();
    route(socket);
  }

  return {
    files: { ...RESOLVER_FILES, [CERTIFICATE_FILE]: trusted.certificate },
    env: Object.fromEntries(TRUST.split(" ").map((name) => [name, CERTIFICATE_FILE])),
    accept,
    resolve: resolveToLoopback,
    take: () => received.splice(0),
    connections: () => ({ made: counts.made, mostAtOnce: counts.mostAtOnce }),
    unspokenPort: () => unspokenPort,
    async holding(work) {
      const sockets = (held = [] as Socket[]);
      await work();
      held = undefined;
      for (const socket of sockets) socket.destroy();
    },
    close() {
      for (const socket of open) socket.destroy();
    },
  };
}

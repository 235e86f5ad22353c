import { SSEClientTransport, StreamableHTTPClientTransport, type Transport } from "@modelcontextprotocol/client";
import { type Child, type Dial, freePorts, isListening, untilListening } from "../process/child.ts";
import type { Era, Exchange, HeaderValues, Probe } from "./exchange.ts";
import { confinedFetch, sendOverHttp } from "./http.ts";
import type { Server } from "./server.ts";
import type { Starter } from "./start.ts";
import { PORT_PLACEHOLDER, type Target, withDeadline } from "./target.ts";
import { unreachable } from "./unreachable.ts";

interface Instance {
  readonly url: URL;
  readonly child?: Child;
}

interface Place {
  readonly url: URL;
  readonly dial?: Dial;
}

async function urlsToStartOn(target: Target, wanted: number): Promise<URL[]> {
  const [template = ""] = target.urls;
  if (template.includes(PORT_PLACEHOLDER)) {
    return (await freePorts(wanted)).map((port) => new URL(template.replaceAll(PORT_PLACEHOLDER, String(port))));
  }
  const url = new URL(template);
  if (target.exercise || !(await withDeadline(target, (signal) => isListening(url, signal)))) return [url];
  throw unreachable(
    target,
    `Something already listens on ${url.host}, and would be tested in place of the command. Stop it, or write ${PORT_PLACEHOLDER} in the URL.`,
  );
}

async function requireListening(target: Target, { url, child }: Instance): Promise<void> {
  const listens = await withDeadline(target, (signal) =>
    child ? untilListening(child, url, signal) : isListening(url, signal),
  );
  if (listens) return;
  if (!child) throw unreachable(target, `Nothing answers on ${url.host}.`);
  const late = `did not listen on ${url.host} within ${target.timeoutMs / 1000} s. It is given its port in PORT, and wherever the command has ${PORT_PLACEHOLDER}`;
  throw unreachable(target, `The server ${child.exit()?.how ?? late}.`, child.stderrTail());
}

/** Starts up to `wanted` instances, or takes those that are running, and spreads modern requests over them. */
export async function httpServer(target: Target, starter: Starter, wanted: number): Promise<Server> {
  const instances: Instance[] = [];
  const stop = async (): Promise<void> => {
    await Promise.all(instances.map(async ({ child }) => child?.stop()));
  };
  try {
    const isOurs = target.command.length > 0;
    const urls = isOurs ? await urlsToStartOn(target, wanted) : target.urls.map((url) => new URL(url));
    // One after the other, as two first starts may race to build or to create the same files.
    for (const url of isOurs || wanted > 1 ? urls : urls.slice(0, 1)) {
      const instance = { url, child: isOurs ? starter.start(url) : undefined };
      instance.child?.stdout.resume();
      instances.push(instance);
      await requireListening(target, instance);
    }
  } catch (error) {
    await stop();
    throw error;
  }

  function placeOf(turn: number, era: Era = "modern", path = era === "legacy" ? target.legacyPath : undefined): Place {
    const { url, child } = instances[turn % instances.length] as Instance;
    return { url: path ? new URL(path, url) : url, dial: child?.dial };
  }

  let turn = 0;
  function send(probe: Probe): Promise<Exchange> {
    const { instance = turn++, era, path, timeoutMs = target.timeoutMs } = probe;
    const { url, dial } = placeOf(instance, era, path);
    return withDeadline({ ...target, timeoutMs }, (signal) => sendOverHttp(url, probe, target.headers, signal, dial));
  }

  function balanced(headers: HeaderValues): Transport {
    // Calls take turns among themselves, or a list before each call would keep them all on one instance.
    const turns = { call: 0, other: 0 };
    const fetch = (_url: unknown, init?: RequestInit): Promise<Response> => {
      const kind = new Headers(init?.headers).get("mcp-method") === "tools/call" ? "call" : "other";
      const { url, dial } = placeOf(turns[kind]++);
      return confinedFetch(url, init, dial);
    };
    return new StreamableHTTPClientTransport(placeOf(0).url, { requestInit: { headers }, fetch });
  }

  function sticky(headers: HeaderValues): (() => Transport)[] {
    const { url: home, dial } = placeOf(0, "legacy");
    const fetch = async (address: string | URL, init?: RequestInit): Promise<Response> => {
      const url = new URL(address);
      if (url.origin !== home.origin) throw new Error(`it sends the client to ${url.origin}, another origin`);
      return confinedFetch(url, init, dial);
    };
    return [
      () => new StreamableHTTPClientTransport(home, { requestInit: { headers }, fetch }),
      () => new SSEClientTransport(home, { requestInit: { headers }, fetch }),
    ];
  }

  const dead = (): Child | undefined => instances.find(({ child }) => child?.exit())?.child;
  return {
    transport: "http",
    instances: instances.length,
    url: placeOf(0).url,
    openChannel: async () => ({ send, close: async () => {} }),
    transportsFor: (era, headers = target.headers) => (era === "modern" ? [() => balanced(headers)] : sticky(headers)),
    trouble: () => dead() && `the server ${dead()?.exit()?.how}`,
    noise: () => undefined,
    stderrTail: () => (dead() ?? instances[0]?.child)?.stderrTail() ?? "",
    stop,
  };
}

import type { Snapshot } from "../core/snapshot.ts";
import type { Flow } from "./code/flow.ts";
import type { Files } from "./code/modules.ts";
import type { Node } from "./code/tree.ts";

/** How code at some place reads the HTTP request and answers it. */
export interface Host {
  readonly kind:
    | "node"
    | "fastify"
    | "koa"
    | "fetch"
    | "lambda"
    | "http.server"
    | "flask"
    | "starlette"
    | "aiohttp"
    | "django";
  /** The code for the request's headers. Undefined in a FastAPI route that does not ask for its request. */
  readonly headers: string | undefined;
  /** The name of what the reply is written to. Undefined where the function returns its reply. */
  readonly response?: string;
}

/** What the analysis needs from a language. */
export interface Reader {
  /** The package's files, and the helper file if it has one. A file that does not parse is left out. */
  load(snapshot: Snapshot): Files;
  hostAt(place: Node, flow: Flow): Host | undefined;
  /** Whether `apply` wrote this code as a helper. */
  readonly isHelper: (node: Node) => boolean;
}

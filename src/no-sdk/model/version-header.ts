import { VERSION_HEADER } from "../../spec/revision.ts";
import type { Flow } from "../code/flow.ts";
import { INITIALIZE } from "./methods.ts";
import { namesHeader } from "./session-ids.ts";
import type { Node } from "../code/tree.ts";
import type { Assumptions } from "./world.ts";

/** What a look for the version header comes to. Only `initialize` comes without one, so that tells the handshake too. */
export function truthOfVersionHeader(test: Node, flow: Flow, isHandshake: boolean): boolean | undefined {
  const access = flow.accessOf(test);
  if (!access || access.value || !namesHeader(access.name, VERSION_HEADER)) return undefined;
  return access.kind === "read" || access.kind === "test" ? isHandshake === (test.operator === "not in") : undefined;
}

export function withVersionHeader(given: Assumptions, flow: Flow): Assumptions {
  const isHandshake = given.method === INITIALIZE;
  return { ...given, decides: (test) => given.decides?.(test) ?? truthOfVersionHeader(test, flow, isHandshake) };
}

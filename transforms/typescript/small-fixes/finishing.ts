import { connectStandIns } from "../own-tests/connections.ts";
import type { Step } from "../step.ts";
import { allowRoutingHeaders } from "./cors-headers.ts";
import { assertNodeRequests } from "./node-requests.ts";
import { unlistSessionHeader } from "./session-header.ts";

/** Small fixes that depend on what became of the entry points. */
export const FINISHING_STEPS: readonly Step[] = [
  allowRoutingHeaders,
  unlistSessionHeader,
  assertNodeRequests,
  connectStandIns,
];

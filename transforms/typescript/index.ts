import type { Step } from "./step.ts";
import { adaptHandlers } from "./handlers/adapt-handlers.ts";
import { dropExampleEventStores } from "./sdk/event-stores.ts";
import { upgradeSdk } from "./sdk/index.ts";
import { replaceWorkerHosting } from "./sdk/worker-routes.ts";
import { allowRoutingHeaders } from "./small-fixes/cors-headers.ts";
import { readFinalMeta } from "./small-fixes/draft-meta.ts";
import { correctErrorCodes } from "./small-fixes/error-codes.ts";
import { renewHelpers } from "./small-fixes/renew-helpers.ts";
import { addCacheHints } from "./state/cache-hints.ts";
import { cacheCallersPerRequest } from "./state/caller-caches.ts";
import { sharePools } from "./state/share-pools.ts";
import { addStateHandles } from "./state/state-handles.ts";

export { keepServing, switchEntry } from "./hosting/switch-entry.ts";
export { FINISHING_STEPS } from "./small-fixes/finishing.ts";

/** First, from SDK v1 to v2. If one of these refuses, the package stays as it is. */
export const UPGRADE_STEPS: readonly Step[] = [dropExampleEventStores, replaceWorkerHosting, upgradeSdk];

/** Then small fixes, handlers and state. If one refuses, its findings stay, and may block entry points. */
export const PREPARING_STEPS: readonly Step[] = [
  renewHelpers,
  allowRoutingHeaders,
  correctErrorCodes,
  readFinalMeta,
  adaptHandlers,
  sharePools,
  cacheCallersPerRequest,
  addStateHandles,
  addCacheHints,
];

/** Last, after the entry points: makes the manifests declare what the code now imports. */
export { syncManifests as finishManifests } from "./manifest/sync.ts";

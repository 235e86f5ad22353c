import type { RuleId } from "../core/finding.ts";
import { corsHeaders } from "./cors-headers.ts";
import { deprecatedFeature } from "./deprecated-feature.ts";
import { draftWire } from "./draft-wire.ts";
import { errorCode } from "./error-code.ts";
import { handshakeState } from "./handshake-state.ts";
import { initializeHandler } from "./initialize-handler.ts";
import { legacyEntry } from "./legacy-entry.ts";
import { legacySdk } from "./legacy-sdk.ts";
import { legacyTasks } from "./legacy-tasks.ts";
import { lostNotification } from "./lost-notification.ts";
import { missingDiscover } from "./missing-discover.ts";
import { notAnalysed } from "./not-analysed.ts";
import { originCheck } from "./origin-check.ts";
import { outdatedHelper } from "./outdated-helper.ts";
import { perConnectionList } from "./per-connection-list.ts";
import { removedMethod } from "./removed-method.ts";
import { requestValidation } from "./request-validation.ts";
import { resultFields } from "./result-fields.ts";
import type { Rule } from "./rule.ts";
import { sdkDifference } from "./sdk-difference.ts";
import { serverRequest } from "./server-request.ts";
import { sessionAffinity } from "./session-affinity.ts";
import { sessionId } from "./session-id.ts";
import { sessionStore } from "./session-store.ts";
import { sharedServer } from "./shared-server.ts";
import { sseTransport } from "./sse-transport.ts";
import { staleSuppression } from "./stale-suppression.ts";
import { streamResumption } from "./stream-resumption.ts";
import { unboundedSdk } from "./unbounded-sdk.ts";

export type { Example, Rule } from "./rule.ts";

export const RULES: Readonly<Record<RuleId, Rule>> = {
  "legacy-sdk": legacySdk,
  "unbounded-sdk": unboundedSdk,
  "legacy-entry": legacyEntry,
  "shared-server": sharedServer,
  "initialize-handler": initializeHandler,
  "session-id": sessionId,
  "session-store": sessionStore,
  "handshake-state": handshakeState,
  "missing-discover": missingDiscover,
  "result-fields": resultFields,
  "request-validation": requestValidation,
  "origin-check": originCheck,
  "server-request": serverRequest,
  "removed-method": removedMethod,
  "lost-notification": lostNotification,
  "per-connection-list": perConnectionList,
  "legacy-tasks": legacyTasks,
  "sse-transport": sseTransport,
  "stream-resumption": streamResumption,
  "error-code": errorCode,
  "draft-wire": draftWire,
  "cors-headers": corsHeaders,
  "session-affinity": sessionAffinity,
  "deprecated-feature": deprecatedFeature,
  "not-analysed": notAnalysed,
  "stale-suppression": staleSuppression,
  "outdated-helper": outdatedHelper,
  "sdk-difference": sdkDifference,
};

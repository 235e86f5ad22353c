import type { Detector } from "../model/analysis.ts";
import { detectClientReads } from "./client-reads.ts";
import { detectGates } from "./gates.ts";
import { detectChangingLists, detectHandshakeHooks, detectRemovedMethods, detectTasks } from "./hooks.ts";
import { detectMiddleware } from "./middleware.ts";
import { detectNotices } from "./notices.ts";
import { detectQuestions } from "./questions.ts";
import { detectOldSdk } from "./requirements.ts";
import { detectSessions } from "./sessions.ts";
import { detectCors, detectDraftWire, detectErrorCodes, detectTransports } from "./wire.ts";

/** For packages that hold an SDK server. Each understands every version's spelling, as it runs before and after. */
export const DETECTORS: readonly Detector[] = [
  detectOldSdk,
  detectTransports,
  detectSessions,
  detectHandshakeHooks,
  detectGates,
  detectMiddleware,
  detectClientReads,
  detectQuestions,
  detectNotices,
  detectRemovedMethods,
  detectChangingLists,
  detectTasks,
  detectErrorCodes,
  detectDraftWire,
  detectCors,
];

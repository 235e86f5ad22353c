import type { EntryPoint } from "../../core/plan.ts";
import { detectFeatures } from "./features.ts";
import { detectHelpers } from "./helpers.ts";
import { hostingFindings } from "./hosting.ts";
import { detectLegacySdk } from "./legacy-sdk.ts";
import { frameworkEntries } from "../frameworks/frameworks.ts";
import { detectOwnSessions } from "../frameworks/own-sessions.ts";
import { detectSessionObjects } from "./session-objects.ts";
import { detectCorsLists } from "./cors-lists.ts";
import { detectDraftReads } from "./draft-meta.ts";
import { detectReservedCodes, detectUrlElicitationErrors, detectWrongCodes } from "./thrown-codes.ts";
import type { Analysis, Detector, UsageDetector } from "../model/analysis.ts";

export const DETECTORS: readonly Detector[] = [
  detectLegacySdk,
  hostingFindings,
  detectCorsLists,
  detectWrongCodes,
  detectReservedCodes,
  detectDraftReads,
  detectHelpers,
];

export const USAGE_DETECTORS: readonly UsageDetector[] = [
  detectUrlElicitationErrors,
  detectOwnSessions,
  detectFeatures,
  detectSessionObjects,
];

/** Entry points that belong to a framework. One that "migrates" needs only the SDK step and the manifest. */
export const FRAMEWORK_ENTRIES: readonly ((analysis: Analysis) => EntryPoint[])[] = [frameworkEntries];

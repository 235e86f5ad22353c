import type { Finding } from "../../core/finding.ts";
import type { Analysis } from "../model/analysis.ts";
import type { Entries } from "../model/entries.ts";
import { featureFindings } from "./features.ts";
import { hookFindings } from "./hooks.ts";
import { blindSpots, entryFindings, requirementFindings, unreadFindings } from "./hosting.ts";
import { sessionFindings } from "./sessions.ts";

const DETECTORS = [
  requirementFindings,
  unreadFindings,
  blindSpots,
  entryFindings,
  sessionFindings,
  hookFindings,
  featureFindings,
];

export function findingsOf(analysis: Analysis, entries: Entries): Finding[] {
  return DETECTORS.flatMap((detect) => detect(analysis, entries));
}

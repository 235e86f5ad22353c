import type { Analysis, Usage } from "../model/analysis.ts";
import { findCancellation } from "./cancellation.ts";
import { findChangingLists } from "./changing-lists.ts";
import { findIdentityReads } from "./client-identity.ts";
import { type Feature, usageOf } from "./feature.ts";
import { findHiddenHooks } from "./hidden-hooks.ts";
import { findHooks } from "./hooks.ts";
import { findNotifications } from "./notifications.ts";
import { findQuestions } from "./questions.ts";
import { findRemovedMethods } from "./removed-methods.ts";
import { findDeprecations, findLegacyTasks } from "./retired.ts";
import { findServerState } from "./server-state.ts";
import { findSessionIds } from "./session-ids.ts";
import { surveyOf } from "../model/survey.ts";
import { findSuspectedUses } from "./untraced.ts";

// Several steps and detectors look at one program.
const featuresByProgram = new WeakMap<Analysis["program"], Feature[]>();

/** Everything behind the package's servers that the revision changes. */
export function featuresOf(analysis: Analysis): Feature[] {
  const known = featuresByProgram.get(analysis.program);
  if (known) return known;
  const survey = surveyOf(analysis);
  const hooks = findHooks(survey);
  const idleHooks = new Set(hooks.filter(({ isLegacyOnly }) => isLegacyOnly).map(({ node }) => node));
  const features = [
    ...hooks,
    ...findHiddenHooks(survey),
    ...findIdentityReads(survey, idleHooks),
    ...findQuestions(survey, hooks),
    ...findNotifications(survey, idleHooks),
    ...findRemovedMethods(survey),
    ...findChangingLists(survey),
    ...findSessionIds(survey),
    ...findServerState(survey),
    ...findCancellation(survey),
    ...findLegacyTasks(survey),
    ...findDeprecations(survey),
    ...findSuspectedUses(survey),
  ].map((feature) =>
    analysis.options.waivers?.waives(analysis.snapshot, feature.refusal) ? accepted(feature) : feature,
  );
  featuresByProgram.set(analysis.program, features);
  return features;
}

/** It blocks nothing, and 2025 clients still keep what they had of it. */
function accepted(feature: Feature): Feature {
  return { ...feature, breaks: [], refusal: undefined, remedy: undefined, otherwise: "note" };
}

export function detectFeatures(analysis: Analysis): Usage[] {
  return featuresOf(analysis).map((feature) => usageOf(analysis, feature));
}

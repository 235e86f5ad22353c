import { ERROR_CODES, REVISION } from "../../spec/revision.ts";
import { errorOf, type Exchange, outcomeOf, resultOf } from "../wire/exchange.ts";
import type { Sighting } from "../observation/observe.ts";
import type { Target } from "../wire/target.ts";
import { fail, pass, type Verdict, warn } from "./check.ts";

export function offersRevision(discovery: Exchange): boolean {
  const versions = resultOf(discovery)?.supportedVersions;
  return Array.isArray(versions) && versions.includes(REVISION);
}

export function checkModernClient(discovery: Exchange, sighting: Sighting | undefined): Verdict {
  if (sighting?.observation) return pass(`The official client works at ${REVISION}.`);
  if (sighting) return fail(`The official client fails at ${REVISION}: ${sighting.failure}`);
  const outcome = resultOf(discovery) ? `does not list ${REVISION} in supportedVersions` : outcomeOf(discovery);
  return fail(`The server does not serve ${REVISION}: server/discover ${outcome}.`, discovery);
}

export interface LegacyEvidence {
  /** Why a 2025 client failed on a fresh start. */
  readonly failure: string | undefined;
  /** The same after modern requests, over HTTP. */
  readonly laterFailure?: string;
  /** A bare `initialize`, to show for either. */
  readonly handshake?: Exchange;
}

export function checkLegacyClient({ legacy }: Target, { failure, laterFailure, handshake }: LegacyEvidence): Verdict {
  if (legacy === "drop") {
    const isServed = failure === undefined || (handshake && resultOf(handshake));
    if (isServed) return fail("With --legacy drop a 2025 client must be turned away, but it is served.", handshake);
    if (handshake?.failure) return fail(`initialize must be turned away, but it ${outcomeOf(handshake)}.`, handshake);
    return pass("A 2025 client is turned away.");
  }
  if (failure !== undefined) {
    return {
      ...fail(`A 2025 client fails: ${failure}`, handshake),
      details: ["If that is intended, pass --legacy drop."],
    };
  }
  if (laterFailure === undefined) return pass("A 2025 client works.");
  const details = ["Does the factory return one shared server?"];
  return {
    ...fail(`A 2025 client works at first, but fails after modern requests: ${laterFailure}`, handshake),
    details,
  };
}

/** A client for both eras may probe, give up waiting, and fall back on the same pipe. */
export function checkLateInitialize(handshake: Exchange): Verdict {
  if (resultOf(handshake)) return pass("initialize works after server/discover.");
  const { unsupportedVersion } = ERROR_CODES;
  if (errorOf(handshake)?.code === unsupportedVersion) {
    return pass(`initialize after server/discover gets ${unsupportedVersion}, so the client can go on.`);
  }
  if (errorOf(handshake)?.message === 'duplicate "initialize" received') {
    return warn("initialize after server/discover is taken for a second one, as in the Go SDK.", handshake);
  }
  const details = ["Does the factory return one shared server?"];
  return { ...fail(`initialize after server/discover ${outcomeOf(handshake)}.`, handshake), details };
}

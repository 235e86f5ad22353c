import { posix } from "node:path";
import coerce from "semver/functions/coerce.js";
import type { Finding } from "../../core/finding.ts";
import type { PackagePlan } from "../../core/plan.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { isTestFile } from "../../core/test-files.ts";
import { OTHER_SDKS, type OtherSdk } from "../../spec/other-sdks.ts";
import { REVISION } from "../../spec/revision.ts";
import type { ManifestFormat } from "../files.ts";
import { reportOnly } from "../../core/report-only.ts";
import { readOrReport } from "../unread.ts";
import { lockedVersion } from "./lockfiles.ts";
import { type Dependency, MANIFEST_READERS } from "./dependencies.ts";

/** Undefined if the manifest holds no SDK, or the package is only a client. */
export async function planManifest(
  snapshot: Snapshot,
  file: string,
  format: ManifestFormat,
): Promise<PackagePlan | undefined> {
  // A version catalog lives in gradle/, beside the modules that use it.
  const folder = posix.join(posix.dirname(file), format === "catalog" && file.includes("/") ? ".." : ".");
  const root = folder === "." ? "" : folder;
  const read = await readOrReport(snapshot, file, "error", async (text) =>
    MANIFEST_READERS[format](file, text, snapshot),
  );
  if ("unread" in read) return reportOnly(snapshot, root, format, [read.unread]);

  const used = OTHER_SDKS.map((sdk) => ({
    sdk,
    dependencies: read.result.filter(
      (one) => one.registry === sdk.registry && sdk.name.test(one.name) && !one.isOnlyClient,
    ),
  })).filter(({ sdk, dependencies }) => dependencies.length > 0 && !isOnlyClient(snapshot, root, sdk));
  const language = used[0]?.sdk.language;
  if (language === undefined) return undefined;

  const verdicts = used.flatMap(({ sdk, dependencies }) =>
    dependencies.map((each) =>
      verdictOn(
        { ...each, version: lockedVersion(snapshot, each) ?? each.version },
        sdk,
        usesOldApi(snapshot, root, sdk),
      ),
    ),
  );
  const ready = verdicts.filter(({ severity }) => severity === "note").map(({ message }) => message);
  const message = [...ready, `${language} source is not analysed: test the server with \`mcp-migrate verify\`.`].join(
    " ",
  );
  return reportOnly(snapshot, root, language, [
    ...verdicts.filter(({ severity }) => severity !== "note"),
    { rule: "not-analysed", severity: "note", file, start: 0, end: 0, message },
  ]);
}

function verdictOn({ file, start, end, name, version }: Dependency, sdk: OtherSdk, isOldApi: boolean): Finding {
  const { since, soundFrom, notUpTo, caveat } = sdk;
  const finding = (severity: Finding["severity"], message: string): Finding => {
    return { rule: "legacy-sdk", severity, file, start, end, message: caveat ? `${message} ${caveat}` : message };
  };
  const lowest = lowestVersions(version);
  if (since === undefined) {
    const isKnown = notUpTo !== undefined && lowest.some((each) => each.compare(notUpTo) <= 0);
    const fact = isKnown ? `, and none up to ${notUpTo} does` : "";
    return finding(isKnown ? "error" : "warning", `No version of ${name} is known to serve ${REVISION}${fact}.`);
  }
  if (lowest.length === 0) {
    return finding(
      "warning",
      `This line does not tell the version of ${name}, which serves ${REVISION} from ${since}.`,
    );
  }
  const isBelow = (first: string): boolean => lowest.some((each) => each.compare(first) < 0);
  if (isBelow(since))
    return finding(
      "error",
      `${name} ${version} allows a version that cannot serve ${REVISION}. Require ${soundFrom ?? since} or later.`,
    );
  if (isOldApi) return finding("error", `This code uses the API of ${name} that serves 2025 only.`);
  if (soundFrom && isBelow(soundFrom))
    return finding("warning", `${name} ${version} serves ${REVISION} with faults. Require ${soundFrom} or later.`);
  return finding("note", `${name} ${version} can serve ${REVISION}.`);
}

function usesOldApi(snapshot: Snapshot, root: string, { sources, server, modernApi }: OtherSdk): boolean {
  const texts = snapshot.paths.flatMap((path) =>
    modernApi && sources.test(path) && path.startsWith(root) ? (snapshot.read(path) ?? []) : [],
  );
  return texts.some((text) => server.test(text)) && !texts.some((text) => modernApi?.test(text));
}

/** The floor of each alternative. In all these registries that is its first version which is no upper bound. */
function lowestVersions(range = ""): NonNullable<ReturnType<typeof coerce>>[] {
  if (range.startsWith("dev-")) return [];
  return range
    .split("|")
    .filter((alternative) => /\d/.test(alternative))
    .map((alternative) => alternative.replaceAll(/(<=?|!=|^[([]\s*,)\s*[\w.-]+/g, ""))
    .flatMap((floor) => coerce(/\d/.test(floor) ? floor : "0", { includePrerelease: true }) ?? []);
}

function isOnlyClient(snapshot: Snapshot, root: string, { sources, client, server }: OtherSdk): boolean {
  let isClient = false;
  for (const path of snapshot.paths) {
    if (!sources.test(path) || !path.startsWith(root && `${root}/`)) continue;
    if (isTestFile(path, root)) continue;
    const text = snapshot.read(path) ?? "";
    if (server.test(text)) return false;
    isClient ||= client.test(text);
  }
  return isClient;
}

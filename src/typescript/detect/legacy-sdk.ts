import semver from "semver";
import type { Finding } from "../../core/finding.ts";
import { FIRST_SERVING_VERSION, SDK_V1, SERVER_PACKAGE } from "../../spec/npm-sdks.ts";
import { REVISION } from "../../spec/revision.ts";
import { fileOf, spanOf } from "../program/syntax.ts";
import { isV1ServerModule } from "../model/sdk-exports.ts";
import { loadsOf, packageOf } from "../model/sdk-loads.ts";
import type { Analysis, Detector } from "../model/analysis.ts";
import { owningRoot } from "../manifest/package-roots.ts";
import { type Dependency, dependencyOf, floorOf } from "../manifest/dependencies.ts";
import { frameworkFindings } from "../frameworks/frameworks.ts";

/** Version 1 in a manifest proves nothing by itself: a client or a dependency may need it. */
export const detectLegacySdk: Detector = (analysis) => {
  const onVersion1 = declarationsBehind(analysis, SDK_V1, isV1ServerModule).map(({ span }): Finding => ({
    ...span,
    rule: "legacy-sdk",
    severity: "error",
    message: `No version of ${SDK_V1} serves ${REVISION}. Its successor ${SERVER_PACKAGE} serves both eras.`,
  }));
  const onPrerelease = declarationsBehind(analysis, SERVER_PACKAGE, (module) => packageOf(module) === SERVER_PACKAGE)
    .filter(({ range }) => allowsPrerelease(range))
    .map(({ span, range }): Finding => ({
      ...span,
      rule: "legacy-sdk",
      severity: "error",
      message: `The range ${range} allows a prerelease of ${SERVER_PACKAGE} from before ${REVISION} was final.`,
    }));
  return [...frameworkFindings(analysis), ...onVersion1, ...onPrerelease];
};

export function allowsPrerelease(range: string): boolean {
  const floor = floorOf(range);
  return floor !== undefined && semver.prerelease(floor) !== null && semver.lt(floor, FIRST_SERVING_VERSION);
}

/** The manifest line of each package whose own code loads a module. Where there is none, the first import. */
function declarationsBehind(
  { program, snapshot, isTest }: Analysis,
  name: string,
  test: (module: string) => boolean,
): Pick<Dependency, "span" | "range">[] {
  const loads = loadsOf(program, test).filter((load) => !isTest(fileOf(load)));
  const firstByRoot = new Map(loads.toReversed().map((load) => [owningRoot(fileOf(load), snapshot), load]));
  return [...firstByRoot].map(
    ([root, load]) => dependencyOf(snapshot, root, name) ?? { span: spanOf(load), range: "*" },
  );
}

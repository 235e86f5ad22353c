import type { Span } from "../../core/edits.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import type { Registry } from "../../spec/other-sdks.ts";
import type { ManifestFormat } from "../files.ts";
import { childAt, type Setting, valueAt, walk } from "../setting.ts";
import { nearest } from "./lockfiles.ts";

export interface Dependency extends Span {
  readonly registry: Registry;
  readonly name: string;
  /** A version or range as the registry writes it. Undefined for a git or path dependency, or one set elsewhere. */
  readonly version: string | undefined;
  /** The manifest turns on only the SDK's client. */
  readonly isOnlyClient?: boolean;
}

type Reader = (file: string, text: string, snapshot: Snapshot) => Dependency[] | Promise<Dependency[]>;

export const MANIFEST_READERS: Readonly<Record<ManifestFormat, Reader>> = {
  cargo: crates,
  maven: mavenArtifacts,
  gradle: gradleArtifacts,
  catalog: catalogArtifacts,
  msbuild: nugetPackages,
  bundler: gems,
  composer: composerPackages,
  swift: swiftPackages,
};

async function crates(file: string, text: string): Promise<Dependency[]> {
  const { readToml } = await import("../formats/toml.ts");
  return walk(readToml(file, text))
    .filter(({ setting, parents }) => parents[0]?.key === "dependencies" && !childAt(setting, "workspace"))
    .map(({ setting }) => {
      const name = valueAt(setting, "package") ?? setting.key;
      const chosen = childAt(setting, "features")?.values ?? [];
      const isOnlyClient =
        valueAt(setting, "defaultfeatures") === "false" &&
        chosen.includes("client") &&
        !/server|macros/.test(chosen.join());
      return {
        ...dependencyAt(setting, "crates", name, setting.values[0] ?? valueAt(setting, "version")),
        isOnlyClient,
      };
    });
}

async function mavenArtifacts(file: string, text: string): Promise<Dependency[]> {
  const { readXml } = await import("../formats/xml.ts");
  const project = childAt(readXml(file, text), "project");
  const properties = childAt(project, "properties")?.children ?? [];
  return (project ? walk(project) : [])
    .filter(({ setting }) => setting.key === "dependency" && valueAt(setting, "scope") !== "test")
    .map(({ setting }) => {
      const name = `${valueAt(setting, "groupid")}:${valueAt(setting, "artifactid")}`;
      return dependencyAt(setting, "maven", name, resolved(valueAt(setting, "version"), properties));
    });
}

function gradleArtifacts(file: string, text: string): Dependency[] {
  const coordinates =
    /["']([\w.-]+)(?::|["'],\s*name\s*[:=]\s*["'])([\w.-]+)(?:(?::|["'],\s*version\s*[:=]\s*["'])([^"'\n]+))?["']/;
  // Comments and test dependencies are matched so as to be passed over.
  const ignored = /(?<!:)\/\/.*|\/\*[^]*?\*\/|\btest[A-Z]\w*[ (].*/;
  return [...text.matchAll(new RegExp(`${ignored.source}|${coordinates.source}`, "g"))]
    .filter((match) => match[1])
    .map((match) => dependencyAt(spanOf(file, match), "maven", `${match[1]}:${match[2]}`, resolved(match[3], [])));
}

async function catalogArtifacts(file: string, text: string): Promise<Dependency[]> {
  const { readToml } = await import("../formats/toml.ts");
  const catalog = readToml(file, text);
  const versions = childAt(catalog, "versions")?.children ?? [];
  return (childAt(catalog, "libraries")?.children ?? []).map((library) => {
    const written = library.values[0] ?? valueAt(library, "module");
    const [group, artifact, inline] = written?.split(":") ?? [valueAt(library, "group"), valueAt(library, "name")];
    const shared = versions.find(({ key }) => key === valueAt(library, "version", "ref"))?.values[0];
    return dependencyAt(library, "maven", `${group}:${artifact}`, inline ?? valueAt(library, "version") ?? shared);
  });
}

async function nugetPackages(file: string, text: string, snapshot: Snapshot): Promise<Dependency[]> {
  const { readXml } = await import("../formats/xml.ts");
  const visits = walk(readXml(file, text));
  const shared = nearest(snapshot, file, "Directory.Build.props");
  const properties = [...visits, ...(shared === undefined ? [] : walk(readXml(file, shared)))]
    .filter(({ parents }) => parents[0]?.key === "PropertyGroup")
    .map(({ setting }) => setting);
  const isCentral = nearest(snapshot, file, "Directory.Packages.props") !== undefined;
  return visits.flatMap(({ setting }) => {
    if (setting.key !== "PackageReference" && setting.key !== "PackageVersion") return [];
    const version = valueAt(setting, "versionoverride") ?? valueAt(setting, "version");
    if (version === undefined && isCentral) return [];
    return [dependencyAt(setting, "nuget", valueAt(setting, "include") ?? "", resolved(version, properties))];
  });
}

function gems(file: string, text: string): Dependency[] {
  const declaration =
    /^[ \t]*(?:gem|\w+\.add(?:_runtime)?_dependency)[ (]+["']([\w-]+)["']((?:,\s*\[?["'][^"'\n]*["'])*)/gm;
  return [...text.matchAll(declaration)].map((match) => {
    const [, name = "", constraints = ""] = match;
    const range = constraints.match(/[<>~=!\d][^"']*/g)?.join(", ");
    return dependencyAt(spanOf(file, match), "rubygems", name, range);
  });
}

async function composerPackages(file: string, text: string): Promise<Dependency[]> {
  const { readYaml } = await import("../formats/yaml.ts");
  const required = childAt(readYaml(file, text)[0], "require")?.children ?? [];
  return required.map((setting) => dependencyAt(setting, "packagist", setting.key, setting.values[0]));
}

function swiftPackages(file: string, text: string): Dependency[] {
  const declaration = /^[^/\n]*?\.package\(\s*(?:name:[^,]*,\s*)?url:\s*"[^"]*?([\w-]+\/[\w-]+?)(?:\.git)?"([^)]*)\)/gm;
  return [...text.matchAll(declaration)].map((match) =>
    dependencyAt(spanOf(file, match), "swift", match[1] ?? "", /"(\d[^"]*)"/.exec(match[2] ?? "")?.[1]),
  );
}

function dependencyAt({ file, start, end }: Span, registry: Registry, name: string, version?: string): Dependency {
  return { file, start, end, registry, name, version };
}

function spanOf(file: string, match: RegExpExecArray): Span {
  const end = match.index + match[0].length;
  return { file, start: end - match[0].trimStart().length, end };
}

/** Fills in Maven's `${name}` and MSBuild's `$(name)`. */
function resolved(version: string | undefined, properties: readonly Setting[]): string | undefined {
  const filled = version?.replaceAll(
    /\$[({]([\w.-]+)[)}]/g,
    (reference, name) => properties.find(({ key }) => key === name)?.values[0] ?? reference,
  );
  return filled?.includes("$") ? undefined : filled;
}

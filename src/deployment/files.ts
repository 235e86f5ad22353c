export type GatewayFormat = "nginx" | "haproxy" | "terraform" | "yaml" | "toml";

export type ManifestFormat = "cargo" | "maven" | "gradle" | "catalog" | "msbuild" | "bundler" | "composer" | "swift";

const TEMPLATE_SUFFIX = /\.(template|tmpl|tpl|tftpl|gotmpl|j2|example|sample)$/;

/** The first match counts. */
const GATEWAY_FILES: readonly (readonly [RegExp, GatewayFormat | undefined])[] = [
  [/[.-]lock\.\w+$|(^|\/)\.github\//, undefined],
  [/\.ya?ml$|(^|\/)(vercel|[^/]*envoy[^/]*|[^/]*\.template)\.json$/, "yaml"],
  [/\.(tf|tofu)$/, "terraform"],
  [/haproxy.*\.(conf|cfg)$|(?<!(^|\/)setup)\.cfg$/, "haproxy"],
  [/\.(conf|nginx)$|(^|\/)sites-(available|enabled)\/[^/]+$/, "nginx"],
  [/traefik.*\.toml$|(^|\/)(netlify|dynamic[^/]*)\.toml$/, "toml"],
];

const MANIFEST_FILES: readonly (readonly [RegExp, ManifestFormat])[] = [
  [/(^|\/)Cargo\.toml$/, "cargo"],
  [/(^|\/)pom\.xml$/, "maven"],
  [/\.gradle(\.kts)?$/, "gradle"],
  [/\.versions\.toml$/, "catalog"],
  [/\.[cf]sproj$|(^|\/)Directory\.(Packages|Build)\.props$/, "msbuild"],
  [/(^|\/)(Gemfile|gems\.rb)$|\.gemspec$/, "bundler"],
  [/(^|\/)composer\.json$/, "composer"],
  [/(^|\/)Package\.swift$/, "swift"],
];

export function gatewayFormatOf(path: string): GatewayFormat | undefined {
  const name = path.replace(TEMPLATE_SUFFIX, "");
  return GATEWAY_FILES.find(([pattern]) => pattern.test(name))?.[1];
}

export function manifestFormatOf(path: string): ManifestFormat | undefined {
  return MANIFEST_FILES.find(([pattern]) => pattern.test(path))?.[1];
}

const OTHER_LANGUAGES: ReadonlyMap<unknown, string> = new Map(
  Object.entries({
    C: "c",
    "C++": "cc cpp cxx hpp",
    "C#": "cs",
    Dart: "dart",
    Elixir: "ex",
    Go: "go",
    Haskell: "hs",
    Java: "java",
    Kotlin: "kt",
    Lua: "lua",
    Perl: "pl pm",
    PHP: "php",
    Ruby: "rb",
    Rust: "rs",
    Scala: "scala",
    Swift: "swift",
    Zig: "zig",
  }).flatMap(([language, extensions]) => extensions.split(" ").map((extension) => [extension, language] as const)),
);

/** The language of a source file in which a server without an SDK is not analysed. */
export function otherLanguageOf(path: string): string | undefined {
  return OTHER_LANGUAGES.get(/\.(\w+)$/.exec(path)?.[1]);
}

export function isDeploymentFile(path: string): boolean {
  return (gatewayFormatOf(path) ?? manifestFormatOf(path) ?? otherLanguageOf(path)) !== undefined;
}

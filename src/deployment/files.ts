export type GatewayFormat = "nginx" | "haproxy" | "terraform" | "yaml" | "toml";

export type ManifestFormat = "cargo" | "maven" | "gradle" | "catalog" | "msbuild" | "bundler" | "composer";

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
];

export function gatewayFormatOf(path: string): GatewayFormat | undefined {
  const name = path.replace(TEMPLATE_SUFFIX, "");
  return GATEWAY_FILES.find(([pattern]) => pattern.test(name))?.[1];
}

export function manifestFormatOf(path: string): ManifestFormat | undefined {
  return MANIFEST_FILES.find(([pattern]) => pattern.test(path))?.[1];
}

export function isDeploymentFile(path: string): boolean {
  return gatewayFormatOf(path) !== undefined || manifestFormatOf(path) !== undefined;
}

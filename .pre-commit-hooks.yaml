- id: mcp-migrate
  name: mcp-migrate scan
  description: Reports what keeps an MCP server from serving revision 2026-07-28.
  language: node
  entry: mcp-migrate scan
  # Sources, manifests, and proxy and cluster configuration. One run reads each package once, however many changed.
  files: |-
    (?x)
    \.([cm]?[jt]s|[jt]sx|py|go|rs|java|kt|scala|cs|rb|php|swift|c|cc|cpp|cxx|hpp|dart|ex|hs|lua|p[lm]|zig)$
    |(^|/)(package\.json|composer\.json|Pipfile|go\.(mod|work)|Gemfile|pom\.xml|Directory\.(Packages|Build)\.props)$
    |requirements.*\.(txt|in)$
    |\.([cf]sproj|gemspec|gradle(\.kts)?)$
    |(\.(ya?ml|toml|tf|tofu|conf|cfg|nginx)|(vercel|envoy[^/]*|\.template)\.json)(\.(template|tmpl|tpl|tftpl|gotmpl|j2|example|sample))?$
    |(^|/)sites-(available|enabled)/
  require_serial: true

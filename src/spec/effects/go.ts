import { anyOf, type CallEffect, type EffectTable } from "./effect.ts";

// Names are as in ../go-sdks.ts: "log/slog.Default().Info", "builtin.len".

export const GO_CALLS: EffectTable<CallEffect> = [
  [
    "action",
    anyOf(
      /.*\.(Fatal|Panic|DPanic|Exit)(f|ln|w)?(\(\).*)?|builtin\.panic/,
      /.*\.(SetLevel|SetDefault|SetOutput|SetGlobalLevel|LevelVar\.Set)/,
      /(database\/sql|net|os\/exec)\.(Open\w*|Dial\w*|Listen\w*|Command\w*)|os\.(Create\w*|OpenFile|Mkdir\w*)/,
      /time\.(NewTicker|Tick|AfterFunc)/,
    ),
  ],
  [
    "log",
    anyOf(
      /(log|log\/slog|expvar)\..*|fmt\.Print\w*|builtin\.print(ln)?|os\.Stderr\.Write\w*/,
      /(go\.uber\.org\/zap|go\.opentelemetry\.io|k8s\.io\/klog)[./].*/,
      /github\.com\/(sirupsen\/logrus|rs\/zerolog|go-logr\/logr|golang\/glog|hashicorp\/go-hclog)[./].*/,
      /github\.com\/(charmbracelet\/log|go-kit\/log|prometheus\/client_golang|VictoriaMetrics\/metrics)[./].*/,
      /github\.com\/(getsentry\/sentry-go|DataDog\/datadog-go)[./].*/,
    ),
  ],
  [
    "pure",
    anyOf(
      /builtin\.(append|cap|len|make|new|min|max|recover|string|bool|byte|rune|any|u?int\d*|float\d+|error\.Error)/,
      /(strings|bytes|strconv|errors|math|path|unicode|unicode\/utf8|cmp|regexp|net\/url)\.[A-Z]\w*/,
      /fmt\.(Sprint\w*|Errorf)|encoding\/json\.Marshal\w*|path\/filepath\.(Join|Base|Dir|Ext|Clean)/,
      /(slices|maps)\.(Contains\w*|Index\w*|Keys|Values|Clone|Collect|Sorted|Equal)|regexp\..*\.(Match|Find)\w*/,
      /time\.(Now|Since|Duration|Time)\b.*|os\.(Getenv|LookupEnv|ReadFile|Stat)|context\.(Background|TODO|Context\.(Value|Err))/,
      /net\/http\.(HandlerFunc|CanonicalHeaderKey|Request\.(Context|UserAgent|PathValue|BasicAuth|URL\.(String|Query(\(\)\.Get)?)))/,
      /(net\/http|mcp-go|go-sdk)\b.*\.Header\.(Get|Values)/,
      /mcp-go\/mcp\.([A-Z]\w*|\w+Request\.(Get|Require)\w+)|mcp-go\/server\.(\w+FromContext|\w+Func|With\w+)/,
      /mcp-go\/server\.ClientSession\.(SessionID|Initialized|GetClient\w+)/,
      /go-sdk\/mcp\.(ServerSession\.(ID|InitializeParams)|\w*Request\.(Get\w+|Client\w+|ProtocolVersion)|Middleware|\w+Handler)/,
    ),
  ],
];

import { anyOf, type CallEffect, type EffectTable } from "./effect.ts";

// A name is dotted, with "()" for each call on the way: "pathlib.Path().exists", "builtins.len".

/** These tell who is calling, wherever they are used. */
export const PYPI_CALLER = anyOf(
  /(flask|quart)\.(request|g|session)\b.*/,
  /(fast)?mcp\..*\.(get_access_token|get_http_headers|get_http_request|get_context|auth_context_var|request_ctx)\b.*/,
  /mcp\.RequestContext\(\).*|mcp_compat\.(request_ctx|client_params|state_key)\b.*|contextvars\.ContextVar\(\)\..*/,
);

/** These have no effect, and give another value each time. */
export const PYPI_VARIES = anyOf(/datetime\..*\.(now|utcnow|today)|time\.\w+|(uuid|secrets|random)\..*|os\.urandom/);

export const PYPI_CALLS: EffectTable<CallEffect> = [
  [
    "log",
    anyOf(
      /builtins\.print|sys\.stderr\.(write|flush)|traceback\.print_\w+|warnings\.warn/,
      /(logging|structlog|loguru|logfire|opentelemetry|sentry_sdk|prometheus_client|statsd)\..*/,
      /(flask|quart)\..*\.logger\.\w+|(fast)?mcp\..*\.get_logger(\(\)\.\w+)?/,
      /(fast)?mcp\.Context\(\)\.(debug|info|warning|error|log)/,
    ),
  ],
  [
    "pure",
    anyOf(
      /builtins\.(abs|all|any|bool|bytes|dict|dir|enumerate|float|format|frozenset|getattr|hasattr|id|int|isinstance)/,
      /builtins\.(len|list|max|min|range|repr|reversed|round|set|sorted|str|sum|super|tuple|type|vars|zip)/,
      /builtins\.(staticmethod|classmethod|property|\w*(Error|Exception))|functools\.wraps/,
      /json\.(dumps|loads)|(math|re|textwrap|string|typing|urllib\.parse|os\.path)\.\w+|os\.(getenv|listdir|getcwd)/,
      /copy\.(deep)?copy|dataclasses\.\w+|types\.SimpleNamespace|collections\.\w+|os\.environ\.get|traceback\.format_\w+/,
      /datetime\..*|time\.(time|monotonic|perf_counter)(_ns)?|time\.strftime/,
      /uuid\.uuid[147]|secrets\.token_\w+|os\.urandom(\(\)\.hex)?/,
      /pathlib\.Path|pathlib\.Path.*\.(exists|is_\w+|resolve|read_text|glob|iterdir|stat|expanduser)/,
      /pydantic\.(Field|AnyUrl|create_model)|(fast)?mcp\..*\.[A-Z]\w*|mcp\.MCPError(\.from_error_data)?/,
      /(fast)?mcp\..*\.(get_context|get_access_token|get_http_headers|check_client_capability|report_progress)/,
      /mcp_compat\.(client_params|state_key)/,
    ),
  ],
];

/** What the object is that a call makes. One that no row knows may be anything. */
export const PYPI_OBJECTS: EffectTable<"data" | "http-client" | "lock" | "own"> = [
  [
    "data",
    anyOf(
      /(builtins|json|re|copy|collections|dataclasses|types|weakref|heapq|pydantic|cachetools|queue)\..*/,
      /asyncio\.(\w*Queue|Event)|os\.(environ|getenv|path)\b.*/,
    ),
  ],
  ["http-client", anyOf(/httpx2?\.(Async)?Client|requests\.[Ss]ession|aiohttp\.ClientSession/)],
  ["lock", anyOf(/(threading|asyncio|anyio)\.R?Lock/)],
  [
    // Whoever makes one has it to itself: a scratch folder, a browser, a process, a limiter.
    "own",
    anyOf(
      /(tempfile|playwright|selenium|pyppeteer|pexpect|jupyter_client|mechanize|http\.cookiejar)\..*/,
      /subprocess\.Popen|asyncio\.create_subprocess_\w+|io\.(String|Bytes)IO|code\.Interactive\w+|itertools\.count/,
      /(aiolimiter|limits|pyrate_limiter|asyncio_throttle)\..*/,
    ),
  ],
];

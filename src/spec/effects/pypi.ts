import { anyOf, type CallEffect, type EffectTable } from "./effect.ts";

// A name is dotted, with "()" for each call on the way: "pathlib.Path().exists", "builtins.len".

export const PYPI_CALLS: EffectTable<CallEffect> = [
  [
    "pure",
    anyOf(
      /builtins\.(abs|all|any|bool|bytes|dict|enumerate|float|format|frozenset|getattr|hasattr|int|isinstance|len|list)/,
      /builtins\.(max|min|range|repr|reversed|round|set|sorted|str|sum|super|tuple|type|zip|\w*(Error|Exception))/,
      /json\.(dumps|loads)|(math|re|textwrap|string|typing|urllib\.parse|os\.path)\.\w+|os\.(getenv|listdir|getcwd)/,
      /pathlib\.Path|pathlib\.Path.*\.(exists|is_\w+|resolve|read_text|glob|iterdir|stat|expanduser)/,
      /pydantic\.(Field|AnyUrl|create_model)|(fast)?mcp\..*\.[A-Z]\w*|mcp\.MCPError(\.from_error_data)?/,
      /.*\.(get_context|get_access_token|get_http_headers|check_client_capability|report_progress)/,
      /mcp_compat\.(client_params|state_key)/,
    ),
  ],
];

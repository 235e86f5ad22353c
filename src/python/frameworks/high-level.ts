import { names } from "../../spec/pypi-names.ts";
import { CONTEXT, HIGH_LEVEL } from "../model/sdk-facts.ts";
import type { Framework } from "./framework.ts";

const HTTP_OPTIONS = `host port sse_path message_path streamable_http_path json_response stateless_http event_store
  retry_interval transport_security max_request_body_size session_idle_timeout max_sessions`;

/** The helper code brings these back on the low-level server inside. */
export const INNER_DECORATORS = names(`
  list_tools call_tool list_prompts get_prompt list_resources list_resource_templates read_resource completion
  set_logging_level`);

/** `FastMCP` of mcp 1, which is `MCPServer` in mcp 2. */
export const HIGH_LEVEL_SERVER: Framework = {
  kind: HIGH_LEVEL,
  sdk: "mcp",
  helper: { part: "mcpserver", name: "MCPServer" },
  positional: ["instructions", "website_url", "icons", "auth_server_provider", "token_verifier", "event_store"],
  keptOptions: names(`
    name instructions title description version website_url icons auth_server_provider token_verifier tools debug
    log_level warn_on_duplicate_resources warn_on_duplicate_tools warn_on_duplicate_prompts lifespan auth
    dependencies`),
  httpOptions: names(HTTP_OPTIONS),
  changedOverrides: names(`
    call_tool read_resource get_prompt sse_app streamable_http_app run_sse_async run_streamable_http_async`),
  appBuilder: { name: "streamable_http_app", options: names(HTTP_OPTIONS) },
  readOnly: names("version title description middleware extensions"),
  portedMembers: {
    [HIGH_LEVEL]: `get_context _mcp_server _tool_manager _resource_manager _prompt_manager _custom_starlette_routes
      _token_verifier _auth_server_provider`,
    [`${HIGH_LEVEL}.settings`]: `debug log_level auth lifespan dependencies ${HTTP_OPTIONS}`,
    [`${HIGH_LEVEL}._mcp_server`]: `name version instructions website_url icons lifespan run
      create_initialization_options get_capabilities experimental ${[...INNER_DECORATORS].join(" ")}`,
    [`${HIGH_LEVEL}._tool_manager`]: "_tools get_tool list_tools add_tool remove_tool",
    [`${HIGH_LEVEL}._resource_manager`]: "_resources _templates list_resources list_templates add_resource",
    [`${HIGH_LEVEL}._prompt_manager`]: "_prompts get_prompt list_prompts add_prompt",
    [CONTEXT]: "fastmcp client_id",
  },
};

import { names } from "../../spec/pypi-names.ts";
import { STANDALONE, STANDALONE_CONTEXT } from "../model/sdk-facts.ts";
import type { Framework } from "./framework.ts";

const HTTP_OPTIONS = "host port log_level json_response stateless_http sse_path streamable_http_path";

/** The helper's class brings these back. */
export const REMOVED_METHODS = names(
  "get_tools get_prompts get_resources get_resource_templates remove_tool import_server add_tool_transformation",
);

/** `fastmcp.FastMCP`. */
export const STANDALONE_SERVER: Framework = {
  kind: STANDALONE,
  sdk: "fastmcp",
  helper: { part: "standalone", name: "FastMCP" },
  keptOptions: names(`
    name instructions version website_url icons auth middleware providers transforms lifespan tools on_duplicate
    mask_error_details dereference_schemas strict_input_validation list_page_size session_state_store client_log_level
    experimental_capabilities tasks`),
  httpOptions: names(HTTP_OPTIONS),
  changedOverrides: names(`
    http_app _setup_handlers _list_tools _list_prompts _list_resources _list_resource_templates _get_tool _get_prompt
    _get_resource _get_resource_template _run_middleware`),
  newlyCalled: {
    since: "3",
    names: names(
      "list_tools call_tool list_prompts render_prompt list_resources list_resource_templates read_resource",
    ),
  },
  appBuilder: {
    name: "http_app",
    options: names(`
      path transport middleware json_response stateless_http host_origin_protection allowed_hosts allowed_origins`),
  },
  portedMembers: {
    [STANDALONE]: `_mcp_server _additional_http_routes settings as_proxy ${[...REMOVED_METHODS].join(" ")}`,
    [`${STANDALONE}.settings`]: HTTP_OPTIONS,
    [`${STANDALONE}._mcp_server`]: "name version instructions",
    "fastmcp.FastMCP": "from_openapi from_fastapi as_proxy",
    "fastmcp.settings": `host port debug log_level log_enabled sse_path message_path streamable_http_path json_response
      stateless_http mask_error_details strict_input_validation check_for_updates home`,
    [STANDALONE_CONTEXT]: `sample sample_step list_roots send_tool_list_changed send_prompt_list_changed
      send_resource_list_changed`,
  },
  earlierMembers: {
    [STANDALONE]: `sse_app streamable_http_app run_sse_async run_streamable_http_async from_client get_context unmount
      add_resource_fn dependencies resource_prefix_format _mcp_call_tool _mcp_get_prompt _mcp_list_prompts
      _mcp_list_resource_templates _mcp_list_resources _mcp_list_tools _mcp_read_resource _apply_middleware`,
    [STANDALONE_CONTEXT]: "get_http_request",
  },
};

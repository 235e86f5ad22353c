import { names } from "../../spec/pypi-names.ts";
import { LOW_LEVEL, REQUEST_CONTEXT, SESSION } from "../model/sdk-facts.ts";
import type { Framework } from "./framework.ts";

/** The helper's class brings these back. */
export const DECORATORS = names(`
  list_tools call_tool list_prompts get_prompt list_resources list_resource_templates read_resource completion
  set_logging_level subscribe_resource unsubscribe_resource`);

/** `mcp.server.Server`. */
export const LOW_LEVEL_SERVER: Framework = {
  kind: LOW_LEVEL,
  sdk: "mcp",
  helper: { part: "lowlevel", name: "Server" },
  positional: ["version", "instructions", "website_url", "icons", "lifespan"],
  httpOptions: names(""),
  changedOverrides: names("run get_capabilities"),
  readOnly: names("middleware extensions session_manager server_info cache_hints"),
  portedMembers: {
    [LOW_LEVEL]: `request_context experimental ${[...DECORATORS].join(" ")}`,
    [REQUEST_CONTEXT]: "request_id meta session lifespan_context request experimental close_sse_stream",
    [SESSION]: `client_params _client_params check_client_capability send_log_message send_progress_notification
      send_notification send_request send_resource_updated send_resource_list_changed send_tool_list_changed
      send_prompt_list_changed send_ping create_message list_roots elicit elicit_form elicit_url send_elicit_complete
      experimental`,
    "mcp.ClientSession()": `initialize list_tools call_tool list_prompts get_prompt list_resources
      list_resource_templates read_resource complete send_ping set_logging_level subscribe_resource
      unsubscribe_resource`,
  },
  earlierMembers: { [LOW_LEVEL]: "notification_options" },
};

import type { Node } from "../program/node.ts";
import type { Program } from "../program/program.ts";
import { assignedTo } from "../program/syntax.ts";
import { INNER, LOW_LEVEL } from "./sdk-facts.ts";

/** The requests whose handlers are ported from `request_handlers`, with the decorator that serves each. */
export const TABLE_REQUESTS: ReadonlyMap<string, string> = new Map([
  ["ListToolsRequest", "list_tools"],
  ["CallToolRequest", "call_tool"],
  ["ListPromptsRequest", "list_prompts"],
  ["GetPromptRequest", "get_prompt"],
  ["ListResourcesRequest", "list_resources"],
  ["ListResourceTemplatesRequest", "list_resource_templates"],
  ["ReadResourceRequest", "read_resource"],
  ["CompleteRequest", "completion"],
  ["SetLevelRequest", "set_logging_level"],
]);

/** `server.request_handlers[key] = value`. */
export interface TableEntry {
  readonly member: Node;
  readonly key: Node;
  readonly value: Node;
  readonly decorator: string;
}

/** The entry that a `request_handlers` is given, if both its request and its function are known. */
export function tableEntryOf(program: Program, member: Node): TableEntry | undefined {
  const slot = member.role === "value" && member.parent?.type === "subscript" ? member.parent : undefined;
  const [key, value] = [slot?.field("subscript"), slot?.role === "left" ? assignedTo(slot) : undefined];
  const isPlain = slot?.parent?.type === "assignment" && slot.parent.parent?.type === "expression_statement";
  const isOnServer = [LOW_LEVEL, INNER].some((owner) => program.is(member.field("object"), owner));
  const [path = "", other] = program.pathsOf(key);
  const decorator = other === undefined ? TABLE_REQUESTS.get(path.replace("mcp.types.", "")) : undefined;
  const isFollowed = value && /^(identifier|attribute)$/.test(value.type) && program.functionsOf(value).length > 0;
  return isPlain && isOnServer && isFollowed && key && decorator ? { member, key, value, decorator } : undefined;
}

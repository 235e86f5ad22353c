import type { Span } from "../../../src/core/edits.ts";
import { membersOf } from "../../../src/python/model/model.ts";
import { STANDALONE } from "../../../src/python/model/sdk-facts.ts";
import type { Node } from "../../../src/python/program/node.ts";
import { argumentOf, argumentsOf, callOf, nameOf, parametersOf } from "../../../src/python/program/syntax.ts";
import type { StepContext } from "../step.ts";
import { noteAt } from "./note-at.ts";

/** `FastMCP.as_proxy(backend)` becomes `create_proxy(backend, mode="legacy")`, since the backend may serve only 2025. */
export function portProxy({ program, writer }: StepContext, call: Node): void {
  const keyword = argumentsOf(call).keywords.get("backend")?.field("name");
  writer.replace(call.field("function") ?? call, writer.import(call, "fastmcp.server", "create_proxy"));
  if (keyword) writer.replace(keyword, "target");
  if (!program.is(argumentOf(call, "backend", 0), /^fastmcp\..*(Client|FastMCP)\(\)$/))
    writer.setDefault(call, "mode", writer.string(call, "legacy"));
}

const PLAIN_TYPES = /^(\b(str|int|float|bool|None|Any|Optional|Union|[dD]ict|[lL]ist|typing)\b|[\s|,.[\]])*$/;

/** fastmcp 4 has no `exclude_args`. The helper code takes them out of the schema, which their types must then allow. */
export function portHiddenArguments({ program, model, writer, unported }: StepContext): void {
  for (const call of membersOf(program, STANDALONE, ["tool"]).flatMap((member) => callOf(member) ?? [])) {
    const option = argumentsOf(call).keywords.get("exclude_args");
    if (!option) continue;
    const list = program.resolve(option.field("value") ?? option);
    const hidden = list.type === "list" ? list.children.map((item) => program.constantOf(item)) : [undefined];
    const tools = model.handlers.filter(({ registration }) => registration.contains(call));
    const isPlain = (fn: Node, name: unknown): boolean =>
      parametersOf(fn).some((one) => one.name.text === name && PLAIN_TYPES.test(one.annotation?.text ?? ""));
    const isOwnClass = model.servers.every((server) => !program.is(server.call.field("function"), /\.(from|as)_\w+$/));
    if (isOwnClass && tools.length > 0 && tools.every(({ fn }) => hidden.every((name) => isPlain(fn, name))))
      writer.enable("exclude_args");
    else unported(option, "fastmcp 4 has no `exclude_args`. Give the argument a default of `Depends(...)` instead.");
  }
}

function declareTasks({ program, sdks, writer, note }: StepContext): void {
  const hasExtra = ({ file, start, end }: Span): boolean =>
    /\btasks\b/.test(program.snapshot.read(file)?.slice(start, end) ?? "");
  const { requirements } = sdks.fastmcp;
  for (const entry of requirements)
    if (!hasExtra(entry) && entry.addBeside) writer.edit(entry.addBeside("fastmcp-tasks", ""));
  if (requirements.length === 0) note("Background tasks need the package fastmcp-tasks now.");
}

/** fastmcp 4 runs only tools in the background, only for 2026-07-28 clients, and only with an extension. */
export function portTasks(context: StepContext): void {
  const { program, model, writer, unported } = context;
  const options = model.nodes("keyword_argument").filter((argument) => /^tasks?$/.test(nameOf(argument) ?? ""));
  const calleeOf = (argument: Node): Node | undefined => argument.parent?.parent?.field("function");
  const ofTools = options.filter((it) =>
    program.is(calleeOf(it), /^fastmcp\..*(\.tool|Tool\.from_function)$|^fastmcp\.FastMCP$/),
  );
  const ofOthers = options.filter((it) =>
    program.is(calleeOf(it), /^fastmcp\..*(\.prompt|\.resource|(Prompt|Resource|Template)\.from_function)$/),
  );
  for (const argument of ofOthers) writer.removeItem(argument);
  const isOn = (argument: Node): boolean =>
    !/^(false|none)$/.test(program.resolve(argument.field("value") ?? argument).type);
  const running = [...ofTools, ...ofOthers].filter(isOn);
  for (const argument of running) {
    const config = program.resolve(argument.field("value") ?? argument);
    if (config.type === "call" && program.constantOf(argumentOf(config, "mode", 0)) === "required")
      unported(argument, "fastmcp 4 runs no task for a 2025 client, which could then not use this at all.");
  }
  noteAt(context, running, "2025 clients now wait for the answer. Only tools run as tasks, for 2026-07-28 clients.");
  if (!ofTools.some(isOn)) return;

  declareTasks(context);
  for (const { call } of model.servers.filter(({ kind }) => kind === STANDALONE)) {
    const holder = call.parent?.type === "assignment" ? call.parent.field("left") : undefined;
    if (!holder) unported(call, "Assign the server to a variable, so that it can be given the tasks extension.");
    else
      writer.insertAfter(
        call,
        `${holder.text}.add_extension(${writer.import(call, "fastmcp_tasks", "TasksExtension")}())`,
      );
  }
}

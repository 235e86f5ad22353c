import { Refused } from "../../../src/core/refusal.ts";
import { ADAPTERS } from "../../../src/typescript/detect/feature.ts";
import { adapterCalls, checkCopiable, isTemplate, sdkClassOf } from "../../../src/typescript/proofs/templates.ts";
import { connectsEitherEra, type Entry, receiverOf } from "../../../src/typescript/model/entries.ts";
import { spanOf, unwrap } from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import type { StepContext } from "../step.ts";
import { type Code, code } from "../../../src/typescript/writer/code.ts";

/** Leaves a server's set-up where it is, and has it recorded, so that it can be repeated on copies. */
export function makeTemplates(context: StepContext, entry: Entry): void {
  const { program, model, writer, note } = context;
  const sites = entry.servers.filter((site) => !isTemplate(program, site));
  if (sites.length === 0 && entry.servers.length > 0) return;
  checkCopiable(context, entry);
  for (const { node, isModern, servers } of model.entries) {
    if (node === entry.node || !isModern || !servers.some((site) => sites.includes(site))) continue;
    const [server] = ts.isCallExpression(node) && connectsEitherEra(program, node) ? node.arguments : [];
    if (!server)
      throw new Refused("tangled-server", spanOf(node), "This entry point builds the same server in another way.");
    writer.wrap(server, `${writer.helper(node, "onlyCopyOf")}(`, ")");
  }

  for (const site of sites) {
    const name = sdkClassOf(program, site);
    const className = name && program.sdkExportOf(name)?.path;
    if (!name || !className)
      throw new Refused("tangled-server", spanOf(site), "The server's class could not be traced to the SDK.");
    writer.replace(name, writer.helper(name, `${className}Template`));
  }
  for (const call of adapterCalls(program, sites, ADAPTERS)) {
    const [target, ...options] = call.arguments;
    const adapt =
      options.length === 0
        ? call.expression
        : code`(copy) => ${call.expression}(copy${options.map((option) => [", ", option])})`;
    writer.replace(call, code`${writer.helper(call, "onEachCopy")}(${target ?? ""}, ${adapt})`);
  }
  note(
    "The server is still set up once. It is now a template, and each connection or request is served by a copy of it.",
  );
}

/** The server that a `connect` is called on. */
export function connected(connect: ts.CallExpression): Code {
  const receiver = receiverOf(connect);
  return unwrap(receiver).kind === ts.SyntaxKind.SuperKeyword ? "this" : receiver;
}

/** A new copy of the template that a `connect` is called on. */
export function copyFor({ writer }: StepContext, entry: Entry, connect: ts.CallExpression): Code {
  return code`${writer.helper(connect, entry.serverLifetime === "process" ? "copyOf" : "onlyCopyOf")}(${connected(connect)})`;
}

import { refuse } from "../../core/refusal.ts";
import { frameworkNamed } from "../../spec/npm-frameworks.ts";
import { REVISION } from "../../spec/revision.ts";
import { dependencyOf } from "../manifest/dependencies.ts";
import { owningRoot } from "../manifest/package-roots.ts";
import type { Analysis } from "../model/analysis.ts";
import { packageOf } from "../model/sdk-loads.ts";
import { HELPER_MODULE, isSdkModule } from "../program/sdk-roles.ts";
import { fileOf, spanOf } from "../program/syntax.ts";
import type { ts } from "../program/ts.ts";
import type { FrameworkUse } from "./use.ts";

const REGISTERS = /^(.*\(\))\.(addTool|tool|registerTool|setRequestHandler)$/;
const STARTS = /^(.*\(\))\.(start|connect|listen|serve|run)$/;

/** A fork or a wrapper shows by its API: something of another package is given tools and then started. */
export function unknownUses(analysis: Analysis): FrameworkUse[] {
  const { program, snapshot, isTest } = analysis;
  const objectsCalledWith = (method: RegExp): [object: string, module: string, call: ts.CallExpression][] =>
    program.calls.flatMap((call) =>
      program.externalsOf(call.expression).flatMap(({ module, path }): [string, string, ts.CallExpression][] => {
        const made = method.exec(path)?.[1];
        const isKnown =
          isSdkModule(module) || module === HELPER_MODULE || module === "global" || /^[.#~]|^@\//.test(module);
        return made && !isKnown && !isTest(fileOf(call)) ? [[`${module} ${made}`, packageOf(module), call]] : [];
      }),
    );
  const registered = new Set(objectsCalledWith(REGISTERS).map(([object]) => object));
  const started =
    registered.size === 0
      ? []
      : objectsCalledWith(STARTS).filter(([object, name, call]) => {
          const namesTransport = /\btransport(Type)?\b|stdio/i.test(
            call.arguments.map((argument) => argument.getText()).join(),
          );
          return registered.has(object) && (namesTransport || /mcp/i.test(object)) && !frameworkNamed(name);
        });
  return [...new Map(started.map(([, name, call]) => [name, call]))].map(([name, call]) => {
    const place = spanOf(call);
    const declared = dependencyOf(snapshot, owningRoot(place.file, snapshot), name);
    const message = `${name} is used as an MCP server framework, and no version of it is known to serve ${REVISION}.`;
    const steps =
      "Test it with `verify`. If it fails, ask its maintainers, or move the tools to @modelcontextprotocol/server.";
    const refusal = refuse("npm-framework", place, `The server runs on ${name}. ${steps}`);
    const finding = { ...(declared?.span ?? place), rule: "legacy-sdk", severity: "error", message, refusal } as const;
    return { name, place, isEntry: true, finding };
  });
}

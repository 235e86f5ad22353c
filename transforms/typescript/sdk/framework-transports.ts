import { isFrameworkTransport } from "../../../src/spec/npm-frameworks.ts";
import { SERVER_PACKAGE } from "../../../src/spec/npm-sdks.ts";
import { frameworkTransports } from "../../../src/typescript/frameworks/transports.ts";
import { bindingOf } from "../../../src/typescript/program/scopes.ts";
import { descendants, isAccess, memberName, methodCall } from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import { type Code, code, joined } from "../../../src/typescript/writer/code.ts";
import type { Upgrade } from "./upgrade.ts";

const SUCCESSOR = "WebStandardStreamableHTTPServerTransport";

/** Puts the SDK's Fetch transport in the place of a framework's. The route then migrates like any other. */
export function replaceFrameworkTransports(upgrade: Upgrade): void {
  const { program, writer, note } = upgrade;
  const entries = frameworkTransports(upgrade);
  if (entries.length === 0) return;
  const isUse = (node: ts.Node): node is ts.Node =>
    (isAccess(node) || (ts.isIdentifier(node) && bindingOf(node)?.references.includes(node) === true)) &&
    program.externalsOf(node).some(isFrameworkTransport);
  for (const use of program.trees.flatMap((tree) => descendants(tree, isUse)))
    writer.replace(use, writer.importName(use, SERVER_PACKAGE, SUCCESSOR));

  // The framework passed on what a middleware had stored under this name.
  const setsAuth = program.calls.some(
    (call) => methodCall(call)?.name === "set" && call.arguments[0] && program.constantOf(call.arguments[0]) === "auth",
  );
  for (const { node, handles } of entries) {
    const [options] = node.arguments ?? [];
    const members = options && ts.isObjectLiteralExpression(options) ? options.properties : undefined;
    const strict = members?.find((member) => memberName(member) === "strictAcceptHeader");
    if (members && strict) writer.removeItem(members, strict);
    for (const { arguments: given } of handles) {
      const [context, body] = given;
      if (!context) continue;
      const extras: Code[] = [
        ...(body ? [code`parsedBody: ${body}`] : []),
        ...(setsAuth ? [code`authInfo: ${context.getText()}.get("auth")`] : []),
      ];
      if (body) writer.removeItem(given, body);
      writer.wrap(context, "", [".req.raw", extras.length > 0 ? code`, { ${joined(extras, ", ")} }` : ""]);
    }
  }
  note("The SDK's transport wants a 2025 client to accept both JSON and event streams, as the specification does.");
}

import { type FunctionNode, parametersOf } from "../../../src/typescript/program/syntax.ts";
import { canRewrite, draftReadsOf } from "../../../src/typescript/detect/draft-meta.ts";
import type { Step } from "../step.ts";
import { code, type Code } from "../../../src/typescript/writer/code.ts";
import { SERVER_PACKAGE } from "../../../src/spec/npm-sdks.ts";

/** Reads the client from where the final revision puts it. */
export const readFinalMeta: Step = (step) => {
  const { writer } = step;
  const added = new Map<FunctionNode, string>();
  const contextOf = (handler: FunctionNode): Code => {
    const [request, second] = parametersOf(handler);
    const known = second?.name ?? added.get(handler);
    if (known !== undefined || !request) return known ?? "";
    const name = writer.freshName(handler, "ctx", "context");
    const parameter = [name, request.type ? `: ${writer.importType(handler, SERVER_PACKAGE, "ServerContext")}` : ""];
    const isBare = request.getSourceFile().text[handler.parameters.pos - 1] !== "(";
    writer.wrap(request, isBare ? "(" : "", [", ", parameter, isBare ? ")" : ""]);
    added.set(handler, name);
    return name;
  };
  for (const { access, context, handler } of draftReadsOf(step).filter(canRewrite)) {
    writer.replace(
      access,
      code`${writer.helper(access, "callingClient")}(${handler ? contextOf(handler) : (context ?? "")})`,
    );
  }
};

import { demand } from "../../src/analysis/proof.ts";
import { allowLists, IDENTITY, KEEP_ALIVE } from "../../src/go/detect/features.ts";
import {
  argumentsOf,
  callOf,
  memberName,
  type Node,
  parametersOf,
  quoted,
  sidesOf,
  valueGivenTo,
} from "../../src/go/program/syntax.ts";
import { proveAskable, QUESTION } from "../../src/go/proofs/question.ts";
import { ELICIT as GO_SDK_ELICIT, REQUEST_PARAMS, SESSION_PARAMS } from "./go-sdk-helpers.ts";
import { ELICIT as MCP_GO_ELICIT } from "./mcp-go-helpers.ts";
import type { Step, StepContext } from "./step.ts";

export const readIdentity: Step = ({ analysis, writer, unported }) => {
  for (const use of analysis.uses(IDENTITY)) {
    const [call, session] = [callOf(use), use.field("operand")];
    if (!call || !session) {
      unported(use, `${quoted(use)} is not called here.`);
      continue;
    }
    const owner = memberName(session) === "Session" ? session.field("operand") : undefined;
    const request = analysis.types.nameOf(owner).startsWith("go-sdk/") ? owner : undefined;
    writer.insert(call.file, call.start, `${writer.helper(use, request ? REQUEST_PARAMS : SESSION_PARAMS)}(`);
    writer.replace({ ...call.span, start: (request ?? session).end }, ")");
  }
};

function zeroOf({ analysis: { types } }: StepContext, type: Node): string {
  const made = types.underlying(types.of(type));
  if (type.type === "pointer_type" || made === "builtin.any") return "nil";
  if (typeof made !== "object") return `*new(${type.text})`;
  return made.type === "struct_type" ? `${type.text}{}` : made.type === "array_type" ? `*new(${type.text})` : "nil";
}

export const returnQuestions: Step = (context) => {
  const { analysis, writer } = context;
  for (const use of analysis.uses(QUESTION)) {
    const { call, statement, handler, request } = demand(proveAskable(analysis, use));
    const [[answer], last] = [sidesOf(statement).targets, argumentsOf(call).at(-1)];
    if (!answer || !last) continue;
    const isMcpGo = analysis.types.nameOf(use).startsWith("mcp-go/");
    const [question, name] = [
      writer.freeName(use, "question"),
      request.text === "_" ? writer.freeName(use, "request") : request.text,
    ];
    const outputs = parametersOf(handler, "result")
      .slice(1, -1)
      .flatMap(({ type }) => (type ? zeroOf(context, type) : []));
    writer.replace(request, name);
    writer.insert(use.file, answer.end, `, ${question}`);
    writer.replace(use, writer.helper(use, isMcpGo ? MCP_GO_ELICIT : GO_SDK_ELICIT));
    writer.append(last, isMcpGo ? [use.field("operand")?.text ?? "", name] : [name]);
    writer.addAfter(statement, [
      `if ${question} != nil {`,
      `\treturn ${[question, ...outputs, "nil"].join(", ")}`,
      "}",
    ]);
  }
};

export const dropKeepAlive: Step = ({ analysis, writer, note, unported }) => {
  for (const key of analysis.uses(KEEP_ALIVE)) {
    const [element, value] = [key.parent?.parent, valueGivenTo(key)];
    if (key.type !== "identifier" || !element || !value || value.text === "0") continue;
    // Go does not build with a variable that has lost its only use.
    const { locals } = analysis.program.source(key.file);
    if (value.descendants("identifier").some((name) => locals.has(name)))
      unported(key, "`KeepAlive` has to go, with the variable that it reads.");
    else writer.remove(element);
    note(
      "`KeepAlive` is gone: it would end the session of a 2026-07-28 client. The server still ends when stdin closes.",
    );
  }
};

export const allowRoutingHeaders: Step = ({ analysis, entries, writer }) => {
  for (const { last, isJoined, missing } of allowLists(analysis, entries)) {
    if (isJoined) writer.insert(last.file, last.end - 1, `, ${missing.join(", ")}`);
    else
      writer.append(
        last,
        missing.map((header) => `"${header}"`),
      );
  }
};

import type { Finding } from "../../core/finding.ts";
import { refuse } from "../../core/refusal.ts";
import { reservedCodeFault } from "../../spec/reserved-codes.ts";
import { ERROR_CODES, RETIRED_CODES } from "../../spec/revision.ts";
import { functionsRunBy } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { descendants, enclosingFunction, fileOf, isAssignment, memberName, spanOf, unwrap } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Analysis, Detector, UsageDetector } from "../model/analysis.ts";
import { METHOD_OF_SCHEMA } from "../../spec/npm-surface.ts";

/** An error that a handler behind the SDK may throw. */
interface ThrownError {
  readonly error: ts.Node;
  readonly code: ts.Expression;
}

export interface WrongCode extends ThrownError {
  readonly rule: "error-code" | "draft-wire";
  readonly from: number;
  readonly to: number;
}

/** The release candidate's codes. Servers use the same numbers for errors of their own, so the words must fit too. */
const DRAFT_CODES: ReadonlyMap<unknown, readonly [to: number, meaning: RegExp]> = new Map([
  [-32001, [ERROR_CODES.headerMismatch, /header.?mismatch/i]],
  [-32003, [ERROR_CODES.missingCapability, /capabilit/i]],
  [-32004, [ERROR_CODES.unsupportedVersion, /protocol.?version/i]],
]);
const MISSING_RESOURCE = /resource.*(not.?found|missing|unknown|not exist)|(no|unknown|missing).*resource/i;
const OTHER_MEANING = /auth|token|session|forbid|permission|denied|initiali|conflict|rate/i;

function errorClassOf(program: Program, callee: ts.Node): string | undefined {
  return program.sdkExportOf(callee)?.path ?? program.helperOf(callee);
}

/** `new McpError(code)`, `super(code)` in a subclass, and a thrown object or an error that is given a `code`. */
function thrownErrors({ program, model, isTest }: Analysis): ThrownError[] {
  if (model.servers.length === 0 && program.registrations.length === 0) return [];
  const isErrorClass = (node: ts.Node | undefined): boolean =>
    node !== undefined && /^(Mcp|Protocol)Error$/.test(errorClassOf(program, node) ?? "");
  const baseOf = (node: ts.Node): ts.Node | undefined =>
    ts.findAncestor(node, ts.isClassLike)?.heritageClauses?.[0]?.types[0]?.expression;
  const constructed = [
    ...program.constructions.filter(({ expression }) => isErrorClass(expression)),
    ...program.calls.filter(
      (call) => call.expression.kind === ts.SyntaxKind.SuperKeyword && isErrorClass(baseOf(call)),
    ),
  ].flatMap((error) => (error.arguments?.[0] ? [{ error, code: error.arguments[0] }] : []));
  const improvised = program.trees
    .filter(({ text }) => /320\d\d/.test(text))
    .flatMap((tree) => descendants(tree, ts.isThrowStatement))
    .flatMap((error) => codesGivenTo(program, error.expression).map((code) => ({ error, code })));
  const all = [...constructed, ...improvised].filter(({ error }) => !isTest(fileOf(error)));
  return [...new Map(all.map((thrown) => [thrown.code, thrown])).values()];
}

function codesGivenTo(program: Program, thrown: ts.Expression): ts.Expression[] {
  const value = program.resolve(thrown);
  const objects =
    ts.isCallExpression(value) && value.expression.getText() === "Object.assign" ? value.arguments : [value];
  const members = objects.flatMap((object) => (ts.isObjectLiteralExpression(object) ? [...object.properties] : []));
  const listed = members.flatMap((member) =>
    ts.isPropertyAssignment(member) && memberName(member) === "code" ? member.initializer : [],
  );
  const assigned = descendants(thrown.parent.parent, isAssignment).filter(
    ({ left }) =>
      ts.isPropertyAccessExpression(left) &&
      left.name.text === "code" &&
      unwrap(left.expression).getText() === unwrap(thrown).getText(),
  );
  return [...listed, ...assigned.map(({ right }) => right)];
}

/** -32002 counts where it means a missing resource: by its words, or else by the handler that throws it. */
export function wrongCodesOf(analysis: Analysis): WrongCode[] {
  const { program } = analysis;
  const servesResource = (error: ts.Node): boolean => {
    const readers = program.registrations.filter(
      ({
        kind,
        call: {
          arguments: [first],
        },
      }) => {
        const method =
          first && (program.constantOf(first) ?? METHOD_OF_SCHEMA.get(program.sdkExportOf(first)?.path ?? ""));
        return kind === "resource" || (kind === "request" && method === "resources/read");
      },
    );
    const fn = enclosingFunction(error);
    return (
      fn !== undefined &&
      functionsRunBy(
        program,
        readers.flatMap(({ functions }) => functions),
      ).has(fn)
    );
  };
  return thrownErrors(analysis).flatMap((thrown): WrongCode[] => {
    const from = program.constantOf(thrown.code);
    if (typeof from !== "number") return [];
    const words =
      `${ts.findAncestor(thrown.error, ts.isClassLike)?.name?.text.match(/.*Error$/)?.[0] ?? ""} ${thrown.error.getText()}`.replaceAll(
        "\n",
        " ",
      );
    const [to, meaning] = DRAFT_CODES.get(from) ?? [];
    if (to && meaning?.test(words)) return [{ ...thrown, rule: "draft-wire", from, to }];
    const isMissingResource =
      from === RETIRED_CODES.resourceNotFound &&
      (MISSING_RESOURCE.test(words) || (!OTHER_MEANING.test(words) && servesResource(thrown.error)));
    return isMissingResource ? [{ ...thrown, rule: "error-code", from, to: ERROR_CODES.invalidParams }] : [];
  });
}

/** Whether the server throws -32002 for any reason. Version 2 sends it as -32602, to every client. */
export function throwsRetiredCode(analysis: Analysis): boolean {
  return thrownErrors(analysis).some(
    ({ code }) => analysis.program.constantOf(code) === RETIRED_CODES.resourceNotFound,
  );
}

export const detectWrongCodes: Detector = (analysis) =>
  wrongCodesOf(analysis).map(({ code, rule, from, to }): Finding => ({
    ...spanOf(code),
    rule,
    severity: "error",
    message:
      rule === "error-code"
        ? `A missing resource is now ${to}, and ${from} must not be sent.`
        : `${from} is the release candidate's code for this error. The final revision has ${to}.`,
  }));

export const detectReservedCodes: Detector = (analysis) =>
  thrownErrors(analysis).flatMap(({ error, code }): Finding[] => {
    const fault = reservedCodeFault(analysis.program.constantOf(code), error.getText());
    return fault ? [{ ...spanOf(code), rule: "error-code", ...fault }] : [];
  });

/** Asking the user to open a URL by throwing -32042 gives a modern client an internal error. */
export const detectUrlElicitationErrors: UsageDetector = (analysis) => {
  const { program, model, isTest } = analysis;
  const byClass = program.constructions.filter(
    (node) =>
      model.servers.length > 0 &&
      !isTest(fileOf(node)) &&
      errorClassOf(program, node.expression) === "UrlElicitationRequiredError",
  );
  const byCode = thrownErrors(analysis).filter(
    ({ code }) =>
      program.constantOf(code) === RETIRED_CODES.urlElicitationRequired ||
      program.sdkExportOf(code)?.path.endsWith(".UrlElicitationRequired"),
  );
  return [...byClass, ...byCode.map(({ error }) => error)].map((error) => ({
    finding: {
      ...spanOf(error),
      rule: "error-code",
      severity: "error",
      message: `Error ${RETIRED_CODES.urlElicitationRequired} is gone. A 2026-07-28 client would get an internal error, and no URL to open.`,
      refusal: refuse(
        "unsafe-question",
        spanOf(error),
        "Return `inputRequired({ inputRequests: { open: inputRequired.elicitUrl(...) } })` from the handler instead.",
      ),
    },
    servers: [],
    blocks: ["stdio", "http"],
    needsSession: false,
  }));
};

import type { Finding } from "../../core/finding.ts";
import type { Analysis } from "../model/analysis.ts";
import { isPartOfRequest } from "../model/caller.ts";
import { headerNameAt } from "../model/session-code.ts";
import { optionOf } from "../model/options.ts";
import { isV1ServerModule } from "../model/sdk-exports.ts";
import { loadsOf } from "../model/sdk-loads.ts";
import { zodMajorOf } from "../manifest/dependencies.ts";
import { functionsRunBy } from "../program/call-graph.ts";
import { holdsOnlyData } from "../program/registrations.ts";
import {
  type AccessNode,
  descendants,
  fileOf,
  isAccess,
  memberName,
  methodCall,
  returnedExpressions,
  spanOf,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";

/** What version 2 of the SDK does otherwise, where that is neither kept nor refused. */
interface Difference {
  readonly message: string;
  readonly find: (analysis: Analysis) => ts.Node[];
}

const ASKS_CLIENT = /^(elicitInput|createMessage|listRoots|request|ping|sendRequest)$/;

const DIFFERENCES: readonly Difference[] = [
  {
    message:
      "The new SDK adds a text block to a result that has only `structuredContent`, and checks it against the output schema.",
    find: ({ program }) =>
      program.registrations
        .flatMap(({ kind, functions }) => (kind === "tool" ? functions.flatMap(returnedExpressions) : []))
        .filter((result) => {
          const literal = program.resolve(result);
          const names = ts.isObjectLiteralExpression(literal) ? literal.properties.map(memberName) : [];
          return names.includes("structuredContent") && !names.includes("content") && !names.includes(undefined);
        }),
  },
  {
    message:
      "The new SDK answers a call of a disabled tool with error -32602 instead of a failed result, and no longer reads a disabled resource template.",
    find: ({ program }) =>
      program.sdkCalls.filter(({ expression }) =>
        program.sdkMembersOf(expression, "registration").some(({ path }) => path === "disable"),
      ),
  },
  {
    message:
      "This is no object of zod fields, so the SDK takes it for annotations and gives the handler no arguments. That stays so.",
    find: ({ program }) =>
      program.registrations
        .flatMap(({ call, method }) => (method === "tool" ? call.arguments.slice(1, -1) : []))
        .filter((argument) => holdsOnlyData(program, argument) && optionOf(program, argument, "properties")),
  },
  {
    message:
      "The new SDK lists this prompt argument by its JSON Schema: it is optional if it has a default, and has the description from before `optional()`.",
    find: ({ program, snapshot, roots }) =>
      program.registrations
        .filter(({ kind }) => kind === "prompt" && zodMajorOf(snapshot, roots[0] ?? "") === 4)
        .flatMap(({ call }) => call.arguments.slice(1, -1).flatMap((one) => descendants(one, ts.isCallExpression)))
        .filter((call) => {
          const { name = "", receiver } = methodCall(call) ?? {};
          const hides = name === "optional" && receiver && ts.isCallExpression(receiver) && methodCall(receiver);
          return name === "default" || (hides && hides.name === "describe" && ts.isPropertyAssignment(call.parent));
        }),
  },
  {
    message:
      "The new `McpServer` answers the lists and calls of each capability that it declares, so those never get here.",
    find: ({ program }) =>
      program.assignments.flatMap(({ left }) => {
        const declares = program.sdkMembersOf(left, "protocol").some(({ path, site, className }) => {
          const options = site && ts.isNewExpression(site) ? site.arguments?.[1] : undefined;
          return (
            path === "fallbackRequestHandler" && className === "McpServer" && optionOf(program, options, "capabilities")
          );
        });
        return declares ? left : [];
      }),
  },
  {
    message:
      "Handlers now see this header as it is set here. Recent releases of the old SDK gave it to them as it was sent.",
    find: ({ program }) => {
      const nameOf = (node: ts.Node): string | undefined => headerNameAt(program, node) ?? memberName(node);
      const changes = program.assignments
        .map(({ left }) => left)
        .filter(
          (left) =>
            isAccess(left) &&
            memberName(left.expression) === "headers" &&
            isPartOfRequest(program, { node: left.expression }),
        );
      const isOfHandler = ({ expression }: AccessNode): boolean =>
        program.sdkMembersOf(expression, "context").some(({ path }) => path === "requestInfo.headers");
      const read = new Set(changes.length > 0 ? program.accesses.filter(isOfHandler).map(nameOf) : []);
      return changes.filter((left) => read.has(nameOf(left)));
    },
  },
  {
    message: "The new SDK takes this member for a setting of its own, and leaves it out of the resource's listing.",
    find: ({ program }) =>
      program.registrations
        .filter(({ kind, call }) => kind === "resource" && call.arguments.length === 4)
        .flatMap(({ call }) => ["cacheHint", "scopeChallenge"].map((key) => optionOf(program, call.arguments[2], key)))
        .filter((member) => member !== undefined),
  },
  {
    message:
      "A request to the client that times out or is cut off now fails with an `SdkError`, which this test does not match.",
    find: ({ program }) =>
      program.trees
        .flatMap((tree) => (tree.text.includes("McpError") ? descendants(tree, ts.isTryStatement) : []))
        .filter(({ tryBlock }) =>
          [tryBlock, ...functionsRunBy(program, [tryBlock])]
            .flatMap((code) => descendants(code, ts.isCallExpression))
            .flatMap(({ expression }) => program.sdkMembersOf(expression, "protocol", "context"))
            .some(({ path }) => ASKS_CLIENT.test(path)),
        )
        .flatMap(({ catchClause }) => (catchClause ? descendants(catchClause, ts.isBinaryExpression) : []))
        .filter(({ right }) => program.sdkExportOf(right)?.path === "McpError"),
  },
];

export function detectSdkDifferences(analysis: Analysis): Finding[] {
  if (loadsOf(analysis.program, isV1ServerModule).length === 0) return [];
  return DIFFERENCES.flatMap(({ message, find }) =>
    find(analysis)
      .filter((node) => !analysis.isTest(fileOf(node)))
      .map((node): Finding => ({ rule: "sdk-difference", severity: "note", message, ...spanOf(node) })),
  );
}

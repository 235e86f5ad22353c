import type { Finding } from "../../core/finding.ts";
import { faultsOf } from "../../core/helper-stamp.ts";
import { refuse } from "../../core/refusal.ts";
import type { Analysis } from "../model/analysis.ts";
import { callsFactoryOnce } from "../model/one-call.ts";
import { parseSource } from "../program/parse.ts";
import { descendants, spanOf } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { editionOf, HELPER_FAULTS, isRenewable } from "../writer/helper-editions.ts";
import { isHelperFile } from "../writer/helper-file.ts";
import { declaredName } from "../writer/helper-parts.ts";
import { packageRootOf } from "../writer/module-system.ts";

export function helperFilesOf({ snapshot, roots }: Pick<Analysis, "snapshot" | "roots">): ts.SourceFile[] {
  return snapshot.paths.flatMap((path) => {
    const text = isHelperFile(path) && roots.includes(packageRootOf(path, snapshot)) ? snapshot.read(path) : undefined;
    const parsed = text === undefined ? undefined : parseSource(path, text);
    return parsed && "tree" in parsed ? parsed.tree : [];
  });
}

/** The rest of the analysis takes a helper file's exports for what they are named. This reads the file itself. */
export function detectHelpers(analysis: Analysis): Finding[] {
  return helperFilesOf(analysis).flatMap((helper) => [...knownFaults(helper), ...sharedServers(helper)]);
}

export function knownFaults(helper: ts.SourceFile): Finding[] {
  const declared = new Map(helper.statements.map((statement) => [declaredName(statement) ?? "", statement]));
  const faults = faultsOf(HELPER_FAULTS, editionOf(helper.text) ?? Infinity, new Set(declared.keys()));
  return faults.map(({ parts, problem }): Finding => {
    const [statement = helper] = parts.flatMap((part) => declared.get(part) ?? []);
    const place = spanOf(ts.getNameOfDeclaration(statement as ts.Declaration) ?? statement);
    const refusal = isRenewable(helper) ? undefined : refuse("edited-helper", place, "This file has been edited.");
    return { rule: "outdated-helper", severity: "warning", message: problem, ...place, refusal };
  });
}

function sharedServers(helper: ts.SourceFile): Finding[] {
  const returnsOneServer = ({ expression, arguments: [factory] }: ts.CallExpression): boolean =>
    /\bserveStdio$/.test(expression.getText()) &&
    !!factory &&
    ts.isArrowFunction(factory) &&
    ts.isIdentifier(factory.body);
  const message = "This factory returns the same server every time. A client that probes and then falls back fails.";
  return descendants(helper, ts.isCallExpression)
    .filter((call) => returnsOneServer(call) && !callsFactoryOnce(call))
    .map((call): Finding => {
      const refusal = refuse("edited-helper", spanOf(call), "`server/discover` can reach this server.");
      return { rule: "shared-server", severity: "error", message, ...spanOf(call), refusal };
    });
}

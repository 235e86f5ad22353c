import type { Finding } from "../../core/finding.ts";
import { refuse } from "../../core/refusal.ts";
import { SDK_V1 } from "../../spec/npm-sdks.ts";
import { isLoader } from "../program/flow/modules.ts";
import { descendants, spanOf } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Analysis } from "../model/analysis.ts";

/** `import(`${SDK}/server/mcp.js`)`: nothing that it gives can be followed, and it would be left without its package. */
export function computedLoadFindings({ program }: Analysis): Finding[] {
  const textsIn = (specifier: ts.Node): string[] =>
    descendants(
      program.resolve(specifier),
      (node): node is ts.Node =>
        ts.isIdentifier(node) || ts.isStringLiteralLike(node) || ts.isTemplateLiteralToken(node),
    ).map((part) => (ts.isTemplateLiteralToken(part) ? part.text : String(program.constantOf(part) ?? "")));
  return program.calls.flatMap((call): Finding | [] => {
    const [specifier] = call.arguments;
    if (!specifier || ts.isStringLiteralLike(specifier) || !isLoader(call.expression)) return [];
    const spelt = textsIn(specifier).join("/");
    if (!spelt.includes(SDK_V1) || !/\bserver\b/.test(spelt)) return [];
    const place = spanOf(call);
    const refusal = refuse("untraced-sdk-use", place, "Write the module's name as a plain string.");
    const message = "The SDK is loaded by a computed name here, so the server that is built on it was not analysed.";
    return { ...place, rule: "not-analysed", severity: "error", message, refusal };
  });
}

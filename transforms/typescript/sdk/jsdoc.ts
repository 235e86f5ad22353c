import { isTypeScriptPath } from "../../../src/typescript/program/parse.ts";
import { HELPER_MODULE } from "../../../src/typescript/program/sdk-roles.ts";
import { SERVER_PACKAGE } from "../../../src/spec/npm-sdks.ts";
import type { ts } from "../../../src/typescript/program/ts.ts";
import type { Home } from "../../../src/typescript/model/sdk-exports.ts";
import type { Upgrade } from "./upgrade.ts";

const JSDOC = /\/\*\*(?:(?!\*\/)[^])*\*\//g;
const IMPORT_TYPE = /import\((["'])(@modelcontextprotocol\/sdk[^"']*)\1\)\.(\w+)(<[^{}]*>)?/g;
const IMPORT_TAG = /@import \{([^}]*)\} from (["'])(@modelcontextprotocol\/sdk[^"']*)\2/g;

/** JSDoc cannot share the helper file's types, which JavaScript does not get. */
const NEAREST_TYPES: Readonly<Record<string, string>> = {
  ListToolsResult: "ListToolsResult",
  McpError: "ProtocolError",
  RequestHandlerExtra: "ServerContext",
  Tool: "Tool",
};

/** Moves the types that JavaScript imports in its comments. */
export function moveJsDocTypes(upgrade: Upgrade): void {
  for (const source of upgrade.program.trees.filter(({ fileName }) => !isTypeScriptPath(fileName))) {
    for (const { 0: comment, index: start } of source.text.matchAll(JSDOC)) {
      const moved = withMovedTypes(upgrade, source, comment);
      // The comment is already in the file's style, so the writer must not indent it again.
      comment.split("\n").reduce((offset, line, number) => {
        const changed = moved.split("\n")[number] ?? line;
        const margin = line.length - line.trimStart().length;
        if (changed !== line)
          upgrade.writer.replace({ source, start: offset + margin, end: offset + line.length }, changed.trimStart());
        return offset + line.length + 1;
      }, start);
    }
  }
}

function withMovedTypes(upgrade: Upgrade, source: ts.SourceFile, comment: string): string {
  const homeOf = (module: string, name: string): Home => {
    const home = upgrade.homeFor(source, module, name) ?? { module, name };
    const nearest = NEAREST_TYPES[name];
    return home.module !== HELPER_MODULE
      ? home
      : nearest
        ? { module: SERVER_PACKAGE, name: nearest }
        : { module, name };
  };
  return comment
    .replaceAll(IMPORT_TYPE, (_whole, quote: string, module: string, name: string, typeArguments = "") => {
      const home = homeOf(module, name);
      const kept = home.name === "ServerContext" ? typeArguments.replaceAll(/[^\n]/g, "") : typeArguments;
      return `import(${quote}${home.module}${quote}).${home.name}${kept}`;
    })
    .replaceAll(IMPORT_TAG, (whole, list: string, quote: string, module: string) => {
      const modules = new Set<string>();
      const renamed = list.replaceAll(/(\w+)( as \w+)?/g, (entry, name: string, alias?: string) => {
        const home = homeOf(module, name);
        modules.add(home.module);
        return home.name === name ? entry : home.name + (alias ?? ` as ${name}`);
      });
      return modules.size === 1 ? `@import {${renamed}} from ${quote}${[...modules].join()}${quote}` : whole;
    });
}

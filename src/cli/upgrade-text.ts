import type { ChalkInstance } from "chalk";
import { codeBlock, prose } from "../report/markdown-text.ts";
import { oneLine, printable } from "../report/printable.ts";
import type { Section } from "../upgrade/wording.ts";

export function sectionsAsText(sections: readonly Section[], colour: ChalkInstance): string[] {
  return sections.map(({ title, items }) =>
    [
      colour.bold(`${oneLine(title)}:`),
      ...items.flatMap(({ message, details = [], output }) => [
        `  ${oneLine(message)}`,
        ...details.map((detail) => `    ${oneLine(detail)}`),
        ...(output ? [colour.dim(printable(output).replaceAll(/^/gm, "    | "))] : []),
      ]),
    ].join("\n"),
  );
}

export function sectionsAsMarkdown(sections: readonly Section[]): string[] {
  return sections.map(({ title, items }) =>
    [
      `### ${prose(title)}\n`,
      ...items.flatMap(({ message, details = [], output }) => [
        `- ${prose(message)}`,
        ...details.map((detail) => `  - ${prose(detail)}`),
        ...(output ? [`\n${codeBlock(output)}\n`] : []),
      ]),
    ].join("\n"),
  );
}

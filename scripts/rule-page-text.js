const LANGUAGES = {
  typescript: "TypeScript",
  python: "Python",
  json: "package.json",
  toml: "pyproject.toml",
  nginx: "nginx",
  yaml: "Kubernetes",
};

/** The text of each file in docs/rules/. */
export function rulePages(rules) {
  return Object.fromEntries([
    ["README.md", indexPage(rules)],
    ...rules.map((rule) => [`${rule.id}.md`, rulePage(rule)]),
  ]);
}

/** The text of docs/refusals.md. */
export function refusalsPage(reasons) {
  const rows = Object.entries(reasons)
    .toSorted(([a], [b]) => (a < b ? -1 : 1))
    .map(([id, { title, advice }]) => `| \`${id}\` | ${title[0].toUpperCase()}${title.slice(1)} | ${advice} |`);
  return page("src/core/reasons/", [
    "# Refusals",
    "`apply` leaves an entry point with its 2025 clients when it cannot prove a rewrite safe. The report gives the " +
      "blocking line, and an example of the manual fix in your language. The reason is `refusal.reason` in JSON. " +
      "A refusal that rests on a doubt can be [accepted with a comment](configuration.md#accepting-a-refusal).",
    ["| Reason | Blocked by | What to do |", "| --- | --- | --- |", ...rows].join("\n"),
  ]);
}

function indexPage(rules) {
  const rows = rules.map(({ id, severity, summary }) => `| [\`${id}\`](${id}.md) | ${severity} | ${summary} |`);
  return page("src/rules/", [
    "# Rules",
    "An error means that a 2026-07-28 client cannot use the server, or gets other behaviour. The table gives each " +
      "rule's usual severity; a finding's own follows its effect, so a session id that is only logged is a note. " +
      "`mcp-migrate explain RULE` prints the same text as the rule's page.",
    ["| Rule | Severity | Finds |", "| --- | --- | --- |", ...rows].join("\n"),
    "To change a severity or suppress a finding, see [Configuration](../configuration.md).",
  ]);
}

function rulePage({ id, severity, summary, explanation, specification, examples }) {
  const source = specification ? ` See the [specification](${specification}).` : "";
  return page(`src/rules/${id}.ts`, [
    `# ${id}`,
    `${summary}. Usual severity: ${severity}.${source}`,
    ...explanation,
    ...examples.flatMap(({ language, before, after }) => [
      `## ${LANGUAGES[language]}`,
      "Reported:",
      `\`\`\`${language}\n${before}\`\`\``,
      "Not reported by this rule:",
      `\`\`\`${language}\n${after}\`\`\``,
    ]),
  ]);
}

function page(source, blocks) {
  return `${[`<!-- Generated from ${source} by "npm run docs:rules". -->`, ...blocks].join("\n\n")}\n`;
}

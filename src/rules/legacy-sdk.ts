import { type Rule, specification } from "./rule.ts";

export const legacySdk: Rule = {
  id: "legacy-sdk",
  severity: "error",
  summary: "An SDK or framework version that cannot serve 2026-07-28",
  explanation: [
    "Versions of the SDKs from before the revision answer `server/discover` with an error, whatever the " +
      "server's own code does. A range that still allows such a version is reported too, since a lockfile may " +
      "hold it. A bare `mcp` requirement is only a warning where the code cannot start on mcp 1.",
    "`apply` moves npm and PyPI packages to a version that serves both eras, and ports the code with them. For " +
      "a framework, the finding names the first version that serves the revision, or says that none is known to.",
    "In Rust, Java, Kotlin, C#, Ruby and PHP only the manifest is read. Upgrade the SDK there, and test the " +
      "server with `verify`.",
  ],
  specification: specification("basic/versioning#backward-compatibility-with-initialization-based-versions"),
  examples: [
    {
      language: "json",
      file: "package.json",
      before: `\
{
  "dependencies": { "@modelcontextprotocol/sdk": "^1.25.0" }
}
`,
      after: `\
{
  "dependencies": { "@modelcontextprotocol/server": "^2.6.0" }
}
`,
    },
    {
      language: "toml",
      file: "pyproject.toml",
      before: `\
[project]
name = "tides"
dependencies = ["mcp>=1.20,<2"]
`,
      after: `\
[project]
name = "tides"
dependencies = ["mcp>=2,<3"]
`,
    },
  ],
};

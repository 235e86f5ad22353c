import { describe, expect, test } from "vitest";
import { scan } from "./scan.ts";

const project = (body) => `<Project>\n  ${body}\n</Project>`;
const verdicts = async (files) =>
  (await scan(files, { hasServer: false })).map(({ rule, severity }) => `${severity} ${rule}`);

const MANIFESTS: [string, string, string, (version: string) => Record<string, string>][] = [
  ["Cargo.toml", "0.8", "3.15", (v) => ({ "Cargo.toml": `[dependencies]\nrmcp = { version = "${v}" }` })],
  [
    "a renamed crate",
    "<4, >=2",
    "<4, >=3.15",
    (v) => ({ "Cargo.toml": `[dependencies.sdk]\npackage = "rmcp"\nversion = "${v}"` }),
  ],
  [
    "a Cargo workspace",
    "2.2",
    "3.15",
    (v) => ({
      "Cargo.toml": `[workspace.dependencies]\nrmcp = "${v}"`,
      "tides/Cargo.toml": "[dependencies]\nrmcp.workspace = true",
    }),
  ],
  [
    "a C# project",
    "0.4.0-preview.3",
    "2.*",
    (v) => ({ "Tides.csproj": project(`<PackageReference Include="ModelContextProtocol" Version="${v}" />`) }),
  ],
  [
    "central package versions",
    "[1.0,3.0)",
    "[2.0,3.0)",
    (v) => ({
      "Directory.Build.props": project(`<PropertyGroup><Mcp>${v}</Mcp></PropertyGroup>`),
      "Directory.Packages.props": project(
        '<PackageVersion Include="ModelContextProtocol.AspNetCore" Version="$(Mcp)" />',
      ),
      "src/Tides.csproj": project('<PackageReference Include="ModelContextProtocol.AspNetCore" />'),
    }),
  ],
  ["a Gemfile", "~> 1.1", "~> 1.2", (v) => ({ Gemfile: `gem "mcp", "${v}", require: false` })],
  ["a gemspec", "0.4", "1.3", (v) => ({ "a.gemspec": `  spec.add_dependency('mcp', '< 2', '>= ${v}')` })],
  ["Gemfile.lock", "1.1.0", "1.2.0", (v) => ({ Gemfile: "gem 'mcp'", "Gemfile.lock": `  specs:\n    mcp (${v})\n` })],
  [
    "Cargo.lock",
    "2.2.0",
    "3.16.0",
    (v) => ({
      "Cargo.toml": '[dependencies]\nrmcp = "*"',
      "Cargo.lock": `[[package]]\nname = "rmcp"\nversion = "${v}"\n`,
    }),
  ],
  ["Gradle", "1.0.0", "2.2.0", (v) => ({ "build.gradle": `api "io.modelcontextprotocol.sdk:mcp:${v}"` })],
  ["composer.json", "^0.7 || ^0.8", "^0.8", (v) => ({ "composer.json": `{"require": {"mcp/sdk": "${v}"}}` })],
];

describe.each(MANIFESTS)("%s", (_, old, current, write) => {
  test(`fails the gate at ${old}`, async () => {
    expect(await verdicts(write(old))).toEqual(["error legacy-sdk", "note not-analysed"]);
    expect((await scan(write(old)))[0]?.message).toContain(old);
  });

  test(`points to verify at ${current}`, async () => {
    expect(await scan(write(current))).toMatchObject([
      { severity: "note", message: expect.stringMatching(/can serve 2026-07-28.*not analysed.*mcp-migrate verify/) },
    ]);
  });
});

const MAVEN = "<dependency><groupId>io.modelcontextprotocol.sdk</groupId><artifactId>mcp</artifactId></dependency>";

test.each([
  ["pom.xml", `<project><dependencies>${MAVEN}</dependencies></project>`, "does not tell"],
  ["build.gradle.kts", 'implementation("io.modelcontextprotocol:kotlin-sdk:$mcp")', "No version of"],
  ["build.gradle", "api group: 'io.modelcontextprotocol.sdk', name: 'mcp', version: mcpVersion", "does not tell"],
  ["gradle/libs.versions.toml", '[libraries]\na = { module = "io.modelcontextprotocol:kotlin-sdk" }', "No version of"],
  ["Cargo.toml", '[dependencies]\nrmcp = { git = "https://example.com/sdk" }', "does not tell"],
  ["composer.json", '{"require": {"mcp/sdk": "dev-fix-12"}}', "does not tell"],
  ["Gemfile", 'gem "mcp"', "does not tell"],
  ["Cargo.toml", '[dependencies]\nrmcp = "=3.1.0"', "with faults"],
  [
    "Package.swift",
    '.package(url: "https://github.com/modelcontextprotocol/swift-sdk.git", from: "0.9.0")',
    "No version of",
  ],
])("an unknown version in %s does not fail the gate", async (file, text, message) => {
  expect(await scan({ [file]: text })).toMatchObject([
    { rule: "legacy-sdk", severity: "warning", message: expect.stringContaining(message) },
    { rule: "not-analysed", severity: "note" },
  ]);
});

test.each([
  ["Cargo.toml", '[dev-dependencies]\nrmcp = "0.8"'],
  ["pom.xml", `<project><!-- ${MAVEN} --></project>`],
  [
    "build.gradle",
    '// api "io.modelcontextprotocol.sdk:mcp:1.0.0"\ntestImplementation "io.modelcontextprotocol.sdk:mcp:1"',
  ],
  ["build.gradle.kts", 'implementation("io.modelcontextprotocol:kotlin-sdk-client:0.9.0")'],
  ["Cargo.toml", '[dependencies]\nrmcp = { version = "2", default-features = false, features = ["client"] }'],
  ["Package.swift", '// .package(url: "https://github.com/modelcontextprotocol/swift-sdk.git", from: "0.9.0")'],
  ["Gemfile", '# gem "mcp", "0.1"'],
  ["composer.json", '{"keywords": ["mcp"], "suggest": {"mcp/sdk": "0.1"}}'],
])("%s stays quiet: %j", async (file, text) => {
  expect(await scan({ [file]: text })).toEqual([]);
});

test("a package that is only a client is not reported", async () => {
  const client = { "Cargo.toml": '[dependencies]\nrmcp = "0.8"', "src/main.rs": "use rmcp::RoleClient;" };
  expect(await verdicts({ ...client, "tests/a.rs": "use rmcp::RoleServer;" })).toEqual([]);
  expect(await verdicts({ ...client, "src/serve.rs": "use rmcp::RoleServer;" })).toContain("error legacy-sdk");
});

test("a server in another language makes its deployment matter", async () => {
  const files = { "Cargo.toml": '[dependencies]\nrmcp = "3"', "nginx.conf": "upstream a { ip_hash; }" };
  expect(await verdicts(files)).toContain("warning session-affinity");
});

test.each([
  ["Cargo.toml", '[dependencies\nrmcp = "3"'],
  ["Tides.csproj", '<Project><PackageReference Include="ModelContextProtocol">'],
])("a broken %s that names an SDK fails the gate", async (file, text) => {
  expect(await verdicts({ [file]: text })).toEqual(["error not-analysed"]);
});

test.each([
  ["main.rs", 'match method { "tools/list" => tools(), _ => unknown() }', ["error not-analysed"]],
  ["server.rb", 'when "tools/call" then run\nwhen "server/discover" then describe', ["note not-analysed"]],
  ["Main.java", 'String LIST = "tools/list";\nreturn error(-32601);', ["error not-analysed"]],
  ["client.rs", 'let tools = send("tools/list");', []],
  ["tests/fake.rs", 'match method { "tools/list" => tools() }', []],
  [
    "relay.js",
    'process.stdin.on("data", post);\nprocess.stdout.write(got.headers.get("mcp-session-id"));',
    ["error not-analysed"],
  ],
])("a server without an SDK is not passed in silence: %s", async (file, text, expected) => {
  expect(await verdicts({ [file]: text })).toEqual(expected);
});

import { expect, test } from "vitest";
import { manifest, SERVER, upgrade, V1, V2 } from "./projects.ts";

const after = (files) => {
  const result = upgrade({ "index.ts": SERVER, ...files });
  return { ...result, ...(result.files && JSON.parse(result.files["package.json"])) };
};
const compiling = (devDependencies, compilerOptions = { skipLibCheck: true }) =>
  after({ "package.json": manifest({}, { devDependencies }), "tsconfig.json": JSON.stringify({ compilerOptions }) });

test.each([
  ["^4.9.5", { skipLibCheck: true }, "~5.4.5"],
  ["5.2.2", {}, "5.4.5"],
  ["5.2.2", { skipLibCheck: true }, "5.2.2"],
  ["^5.0.0", {}, "^5.0.0"],
])("TypeScript %s with %j becomes %s", (typescript, options, range) => {
  expect(compiling({ typescript }, options).devDependencies.typescript).toBe(range);
});

test.each([
  [{ module: "commonjs", target: "es2015", lib: ["dom", "es2015"] }, true],
  [{ module: "commonjs", target: "es2022" }, true],
  [{ target: "es2020", esModuleInterop: true, skipLibCheck: false }, true],
  [{ module: "NodeNext", target: "ES2022" }, undefined],
])("with %j, skipLibCheck becomes %s", (options, skipLibCheck) => {
  const { files } = compiling({ typescript: "^5.6.0" }, options);
  expect(JSON.parse(files["tsconfig.json"]).compilerOptions).toEqual({ ...options, skipLibCheck });
});

test("a compiler that cannot be raised is a refusal at what holds it", () => {
  expect(compiling({ typescript: "^4.9.5", "ts-jest": "^27.1.0" }).refusal.text).toContain("ts-jest");
  expect(compiling({ typescript: "^4.9.5" }, { keyofStringsOnly: true }).refusal.text).toContain("keyofStringsOnly");
});

test("an exact peer on the server package is heeded, or refused if it is too old", () => {
  const beside = (agents) => after({ "package.json": manifest({ agents }) });
  expect(beside("^0.33.0").dependencies[V2]).toBe("2.4.0");
  expect(beside("0.24.0").refusal.reason).toBe("conflicting-peer");
  expect(beside("^0.2.19").dependencies[V2]).toBe("^2.6.0");
  const lock = { packages: { "node_modules/tracer": { peerDependencies: { [V2]: "2.5.0" } } } };
  const locked = after({ "package.json": manifest({ tracer: "1" }), "package-lock.json": JSON.stringify(lock) });
  expect(locked.dependencies[V2]).toBe("2.5.0");
});

test.each([
  [">=20", "^1.19.9"],
  [">=22.12", undefined],
])("on Node %s, the adapter's own dependency is held at %s", (node, range) => {
  const { dependencies } = after({
    "package.json": manifest({}, { engines: { node } }),
    "index.ts": `import { StreamableHTTPServerTransport as Http } from "${V1}/server/streamableHttp.js";\n${SERVER}new Http({});`,
  });
  expect(dependencies["@hono/node-server"]).toBe(range);
});

test("a published export with the SDK's types is a breaking change", () => {
  const notesOf = (rest, source) =>
    after({ "package.json": manifest({}, { main: "dist/index.js", ...rest }), "src/index.ts": SERVER + source }).notes;
  const factory = "export function attach(given: McpServer) { return given.isConnected(); }";
  expect(notesOf({}, factory)).toMatch(/exports `attach` .* breaking change/);
  expect(notesOf({ private: true }, factory)).not.toContain("breaking");
  expect(notesOf({}, "export const isUp = () => server.isConnected();")).not.toContain("breaking");
});

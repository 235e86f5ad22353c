import semver from "semver";
import { SERVER_PACKAGE } from "../../../src/spec/npm-sdks.ts";
import { installedRange } from "../../../src/typescript/manifest/dependencies.ts";
import { owningRoot } from "../../../src/typescript/manifest/package-roots.ts";
import {
  fileOf,
  hasModifier,
  isFunctionNode,
  memberName,
  methodCall,
  returnedExpressions,
  unwrap,
} from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import { successorOf, v1Subpath } from "../../../src/typescript/model/sdk-exports.ts";
import { loadsIn, loadsOf, mockOf } from "../../../src/typescript/model/sdk-loads.ts";
import { code, literal } from "../../../src/typescript/writer/code.ts";
import type { Upgrade } from "./upgrade.ts";

const FIRST_WITH_MOCK_OBJECT = "3.2.0";
const AUTOMOCKED: ReadonlyMap<unknown, string> = new Map([
  ["server", "Server"],
  ["server/mcp", "McpServer"],
]);

/** Points `vi.mock` and `jest.mock` at version 2, where several of the old modules are one. */
export function moveMocks(upgrade: Upgrade): void {
  const { program, writer } = upgrade;
  const firstMocks = new Map<string, ts.ObjectLiteralExpression>();
  for (const specifier of loadsOf(program, (module) => v1Subpath(module) !== undefined)) {
    const call = mockOf(specifier);
    const successor = successorOf(specifier.text);
    if (!call || !successor || upgrade.stays(call, specifier.text)) continue;
    writer.replaceString(specifier, successor);
    const factory = call.arguments[1] && unwrap(call.arguments[1]);
    if (!factory && successor === SERVER_PACKAGE) narrowAutomock(upgrade, call, specifier.text);
    if (!factory || !isFunctionNode(factory)) continue;
    const [mocked] = returnedExpressions(factory).map(unwrap).filter(ts.isObjectLiteralExpression);
    if (!mocked) continue;
    renameKeys(upgrade, mocked, specifier.text);

    const key = `${fileOf(call)} ${successor} ${call.parent.parent.pos}`;
    const first = firstMocks.get(key);
    if (first && !ts.isBlock(factory.body) && ts.isExpressionStatement(call.parent)) {
      writer.appendItems(first, first.properties, ...mocked.properties);
      writer.removeStatement(call.parent);
      continue;
    }
    firstMocks.set(key, mocked);
    // An ES module cannot load unless each name that it imports is there.
    if (!successor.endsWith("/stdio") || methodCall(call)?.name === "unstable_mockModule")
      keepOtherExports(upgrade, call, successor, factory, mocked);
  }
}

/** Without a factory, the runner would now mock the SDK's errors along with its server. */
function narrowAutomock({ program, snapshot, writer }: Upgrade, call: ts.CallExpression, module: string): void {
  const { receiver, name = "" } = methodCall(call) ?? {};
  const isAlone = loadsIn(call.getSourceFile()).every(
    (other) => !mockOf(other) || mockOf(other) === call || successorOf(other.text) !== SERVER_PACKAGE,
  );
  const mocked = AUTOMOCKED.get(v1Subpath(module));
  const usesErrors = program.trees.some(({ text }) => text.includes("McpError"));
  const runner = receiver?.getText() ?? "";
  const vitest = installedRange(snapshot, owningRoot(fileOf(call), snapshot), "vitest");
  const canMockOne = runner === "jest" || !semver.validRange(vitest) || !semver.gtr(FIRST_WITH_MOCK_OBJECT, vitest);
  if (!mocked || !canMockOne || !isAlone || !usesErrors || !/^(mock|doMock)$/.test(name)) return;
  const sdk = literal(SERVER_PACKAGE);
  const type = writer.typed(call, () => `<typeof import(${sdk})>`);
  const factory =
    runner === "jest"
      ? code`() => ({\n  ...jest.requireActual${type}(${sdk}),\n  ${mocked}: jest.createMockFromModule${type}(${sdk}).${mocked},\n})`
      : code`async () => ({\n  ...(await ${runner}.importActual${type}(${sdk})),\n  ...${runner}.mockObject({ ${mocked}: (await ${runner}.importActual${type}(${sdk})).${mocked} }),\n})`;
  writer.appendItems(call, call.arguments, factory);
}

function renameKeys(upgrade: Upgrade, mocked: ts.ObjectLiteralExpression, module: string): void {
  for (const property of mocked.properties) {
    const name = memberName(property);
    const home = name === undefined ? undefined : upgrade.homeFor(property, module, name);
    if (!home || home.name === name || !property.name) continue;
    upgrade.writer.replace(
      property.name,
      ts.isShorthandPropertyAssignment(property) ? `${home.name}: ${name}` : home.name,
    );
  }
}

/** The new module also holds what came from others, which the test did not mock. */
function keepOtherExports(
  { writer }: Upgrade,
  call: ts.CallExpression,
  successor: string,
  factory: ts.Node,
  mocked: ts.ObjectLiteralExpression,
): void {
  const { receiver, name } = methodCall(call) ?? {};
  const runner = receiver?.getText();
  const [first] = mocked.properties;
  if (
    !first ||
    mocked.properties.some(ts.isSpreadAssignment) ||
    !/^(mock|doMock|unstable_mockModule)$/.test(name ?? "")
  )
    return;
  const asObject = writer.typed(call, () => (runner === "jest" ? " as object" : "<object>"));
  const module = literal(successor);
  const actual =
    runner === "jest"
      ? [`jest.requireActual(${module})`, asObject]
      : [`await ${runner}.importActual`, asObject, `(${module})`];
  if (runner !== "jest" && !hasModifier(factory, ts.SyntaxKind.AsyncKeyword)) writer.wrap(factory, "async ");
  writer.prependItem(first, ["...(", actual, ")"]);
}

import { SERVER_PACKAGE } from "../../../src/spec/npm-sdks.ts";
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
import { loadsOf, mockOf } from "../../../src/typescript/model/sdk-loads.ts";
import { literal } from "../../../src/typescript/writer/code.ts";
import type { Upgrade } from "./upgrade.ts";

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
    if (successor === SERVER_PACKAGE) keepOtherExports(upgrade, call, factory, mocked);
  }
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

/** The server package also holds what came from modules that the test did not mock. */
function keepOtherExports(
  { writer }: Upgrade,
  call: ts.CallExpression,
  factory: ts.Node,
  mocked: ts.ObjectLiteralExpression,
): void {
  const { receiver, name } = methodCall(call) ?? {};
  const runner = receiver?.getText();
  const [first] = mocked.properties;
  if (!first || mocked.properties.some(ts.isSpreadAssignment) || !/^(mock|doMock)$/.test(name ?? "")) return;
  const asObject = writer.typed(call, () => (runner === "jest" ? " as object" : "<object>"));
  const module = literal(SERVER_PACKAGE);
  const actual =
    runner === "jest"
      ? [`jest.requireActual(${module})`, asObject]
      : [`await ${runner}.importActual`, asObject, `(${module})`];
  if (runner !== "jest" && !hasModifier(factory, ts.SyntaxKind.AsyncKeyword)) writer.wrap(factory, "async ");
  writer.prependItem(first, ["...(", actual, ")"]);
}

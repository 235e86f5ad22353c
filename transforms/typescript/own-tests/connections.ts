import { connectsEitherEra } from "../../../src/typescript/model/entries.ts";
import { loadsIn } from "../../../src/typescript/model/sdk-loads.ts";
import { moduleResolver } from "../../../src/typescript/program/resolve-module.ts";
import { fileOf, methodCall } from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import { type Code, code, joined, literal } from "../../../src/typescript/writer/code.ts";
import { isHelperFile, relativeSpecifier } from "../../../src/typescript/writer/helper-file.ts";
import type { Step, StepContext } from "../step.ts";
import { connectionMocks } from "../../../src/typescript/model/stand-ins.ts";

/** A test that mocks the server or its stdio transport gets the plain `connect` back, which is all that they can do. */
export const connectStandIns: Step = (context) => {
  const { program, snapshot, writer } = context;
  const connects = program.sdkCalls.filter((call) => connectsEitherEra(program, call));
  const mocks = connects.length > 0 ? connectionMocks(context) : [];
  const resolveModule = moduleResolver(snapshot);
  const importsOf = (file: string): string[] => {
    const tree = program.tree(file);
    return tree ? loadsIn(tree).flatMap(({ text }) => resolveModule(text, file) ?? []) : [];
  };
  const statementOf = (call: ts.Node): ts.Node | undefined => ts.findAncestor(call, ts.isExpressionStatement);
  const lastInBlock = new Map(mocks.map((call) => [statementOf(call)?.parent, call]));
  for (const mock of lastInBlock.values()) {
    const loaded = new Set([fileOf(mock)]);
    for (const file of loaded) for (const next of importsOf(file)) loaded.add(next);
    // A file that sets up all tests loads nothing itself.
    const reached = connects.filter((call) => loaded.size === 1 || loaded.has(fileOf(call)));
    const helper = reached.flatMap((call) => importsOf(fileOf(call))).find(isHelperFile);
    const statement = statementOf(mock);
    if (!helper || !statement || /\bconnect(EitherEra|StandingBy)\b/.test(statement.parent.getText())) continue;
    const specifier = literal(relativeSpecifier(mock.getSourceFile(), helper, snapshot));
    writer.insertAfter(statement, helperMock(context, mock, specifier, reached));
  }
};

function helperMock(
  { program, writer }: StepContext,
  model: ts.CallExpression,
  specifier: string,
  connects: readonly ts.CallExpression[],
): Code {
  const { receiver, name } = methodCall(model) ?? {};
  const runner = receiver?.getText();
  const typed = (type: string): Code => writer.typed(model, () => type);
  const connect = code`(server${typed(": { connect(transport: unknown): unknown }")}, transport${typed(": unknown")}) => server.connect(transport)`;
  const introduces = connects.some((call) => /\bintroductionOf\b/.test(call.getText()));
  const members = [
    ...[...new Set(connects.map(({ expression }) => program.helperOf(expression)))].map(
      (one) => code`${one ?? ""}: ${connect}`,
    ),
    ...(introduces ? ["introductionOf: () => ({})"] : []),
  ];
  const mockOver = (async: string, actual: Code): Code =>
    code`${`${runner}.${name}`}(${specifier}, ${async}() => ({\n  ...${actual},\n  ${joined(members, ",\n  ")},\n}));`;
  if (runner !== "jest")
    return mockOver("async ", code`(await ${runner ?? ""}.importActual${typed("<object>")}(${specifier}))`);
  if (name !== "unstable_mockModule")
    return mockOver("", code`(jest.requireActual(${specifier})${typed(" as object")})`);
  const actual = writer.freshName(model, "compat");
  return code`const ${actual} = await import(${specifier});\n${mockOver("", actual)}`;
}

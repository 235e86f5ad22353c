import { SERVER_PACKAGE } from "../../spec/npm-sdks.ts";
import type { Analysis } from "./analysis.ts";
import { loadsOf, mockOf } from "./sdk-loads.ts";
import {
  descendants,
  enclosingFunction,
  fileOf,
  isFunctionNode,
  memberName,
  methodCall,
  returnedExpressions,
  unwrap,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";

export function testTrees({ program, isTest }: Analysis): ts.SourceFile[] {
  return program.trees.filter(({ fileName }) => isTest(fileName));
}

/** Where tests put a function of their own in the place of one of a server's methods. */
export function standInsFor(analysis: Analysis, methods: ReadonlySet<string>): ts.Node[] {
  const isFake = (value: ts.Node): boolean =>
    isFunctionNode(value) || (ts.isCallExpression(value) && /\b(fn|spy|stub|mock)\(/.test(value.getText()));
  const isStandIn = (node: ts.Node): node is ts.Node => {
    if (ts.isCallExpression(node)) {
      const [, name] = /^(spyOn|spy|stub|method)$/.test(methodCall(node)?.name ?? "") ? node.arguments : [];
      return name !== undefined && ts.isStringLiteralLike(name) && methods.has(name.text);
    }
    if ((!ts.isObjectLiteralElement(node) && !ts.isClassElement(node)) || isMockedExport(node)) return false;
    const value = (node as ts.PropertyAssignment).initializer ?? node;
    const known = ts.isShorthandPropertyAssignment(node) ? node.name : value;
    return methods.has(memberName(node) ?? "") && isFake(analysis.program.resolve(known));
  };
  return testTrees(analysis).flatMap((tree) => descendants(tree, isStandIn));
}

/** `vi.mock("ai", () => ({ tool }))` stands in for what a module exports, and no module is a server. */
function isMockedExport({ parent: object }: ts.Node): boolean {
  const factory = enclosingFunction(object);
  const [specifier] = factory && ts.isCallExpression(factory.parent) ? factory.parent.arguments : [];
  const isMock = !!specifier && ts.isStringLiteralLike(specifier) && mockOf(specifier) !== undefined;
  return isMock && !!factory && returnedExpressions(factory).some((result) => unwrap(result) === object);
}

/** Those of `tool()`, `prompt()` and `resource()` that the server's code calls. */
export function shortMethodsCalled({ program, isTest }: Analysis): Set<string> {
  const called = program.registrations.filter(({ call, kind, method }) => kind === method && !isTest(fileOf(call)));
  return new Set(called.map(({ method }) => method));
}

/** Tests' stand-ins for those methods. One that a library makes shows where a test asks it about its calls. */
export function shortMethodStandIns(analysis: Analysis): ts.Node[] {
  const methods = shortMethodsCalled(analysis);
  const isAsked = (node: ts.Node): node is ts.Node =>
    ts.isPropertyAccessExpression(node) &&
    methods.has(node.name.text) &&
    ts.isPropertyAccessExpression(node.parent) &&
    /^(mock|call|getCall|(first|last)Call|args)/.test(node.parent.name.text);
  return [...standInsFor(analysis, methods), ...testTrees(analysis).flatMap((tree) => descendants(tree, isAsked))];
}

/** The mocks of version 2's server or stdio transport, under which only `server.connect(transport)` works. */
export function connectionMocks({ program }: Analysis): ts.CallExpression[] {
  return loadsOf(program, (module) => module === SERVER_PACKAGE || module === `${SERVER_PACKAGE}/stdio`)
    .flatMap((specifier) => mockOf(specifier) ?? [])
    .filter((call) => /^(mock|doMock|unstable_mockModule)$/.test(methodCall(call)?.name ?? ""))
    .filter(({ arguments: [, factory] }) => !factory || /\b(Mcp|Stdio)?Server(Transport)?\b/.test(factory.getText()));
}

import type { Program } from "../program/program.ts";
import { descendants, fileOf, isFunctionNode, memberName, ownDescendants } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { effectsOf, runOf } from "../model/effects/effects.ts";
import { isKeptFromModern } from "../model/era-guards.ts";
import { EVERYWHERE, type Feature, refusalAt } from "./feature.ts";
import { reachOf } from "../program/reach.ts";
import { serversOf, type Survey } from "../model/survey.ts";

const HANDSHAKE = /^(initialize|notifications\/initialized)$/;
const HANDSHAKE_TEST = /^is(InitializeRequest|InitializedNotification)$/;

/** Code that gets at the handshake past the SDK's hooks. */
interface Tap {
  readonly node: ts.Node;
  /** What holds the functions that run. */
  readonly runs: ts.Node;
  /** The part of them that runs only at the handshake, if not all does. */
  readonly branch?: ts.Node;
}

/** Work at the handshake that no adapter can reach: on a transport's messages, or in the SDK's private parts. */
export function findHiddenHooks(survey: Survey): Feature[] {
  const { program, model, isTest } = survey;
  if (model.servers.length === 0) return [];
  return [...transportTaps(program), ...privateTaps(survey)].flatMap(({ node, runs, branch }): Feature | [] => {
    if (isTest(fileOf(node)) || isKeptFromModern(program, node)) return [];
    const functions = isFunctionNode(runs) ? [runs] : program.functionsOf(runs);
    const run = runOf(program, reachOf(program, functions), "counted");
    // The function that a tap passes the message on to is read from where the tap is stored, and is not the tap.
    const others = new Set([...run.functions].filter((owner) => !functions.includes(owner)));
    const effects = effectsOf({ ...run, functions: others }, branch ? [branch] : functions.map(({ body }) => body));
    // The call that passes the message on is no work of its own.
    const work = effects.find((effect) => effect.write || !isOnSdk(program, effect.node));
    if (!work) return [];
    return {
      rule: "initialize-handler",
      node,
      servers: serversOf(survey, []),
      message: "2026-07-28 clients send no handshake, so this never runs for them.",
      breaks: EVERYWHERE,
      needsSession: true,
      refusal: refusalAt(
        "handshake-hook",
        work.node,
        "Do this in `oninitialized`, which `apply` can run for modern clients.",
      ),
    };
  });
}

function isOnSdk(program: Program, call: ts.Node): boolean {
  return ts.isCallExpression(call) && program.sdkMembersOf(call.expression, "protocol", "transport").length > 0;
}

/** `transport.onmessage = (message) => { if (message.method === "initialize") ... }` */
function transportTaps(program: Program): Tap[] {
  const testsForHandshake = (part: ts.Node): part is ts.Expression =>
    ts.isBinaryExpression(part)
      ? /^===?$/.test(part.operatorToken.getText()) && HANDSHAKE.test(String(program.constantOf(part.right)))
      : ts.isCallExpression(part) && HANDSHAKE_TEST.test(program.sdkExportOf(part.expression)?.path ?? "");
  return program.assignments
    .filter(({ left }) => program.sdkMembersOf(left, "transport").some(({ path }) => path === "onmessage"))
    .flatMap(({ right }) =>
      [...reachOf(program, program.functionsOf(right))]
        .flatMap((owner) => ownDescendants(owner, ts.isIfStatement))
        .filter(({ expression }) => descendants(expression, testsForHandshake).length > 0)
        .map(({ expression, thenStatement }) => ({ node: expression, runs: right, branch: thenStatement })),
    );
}

/** `server._requestHandlers.set("initialize", ...)`, `server._oninitialize = ...`, and an override of that method. */
function privateTaps({ program, model }: Survey): Tap[] {
  const isMember = (node: ts.Node, wanted: string): boolean =>
    program.sdkMembersOf(node, "protocol").some(({ path }) => path === wanted);
  const stored = program.sdkCalls.flatMap((call): Tap | [] => {
    const [method, handler] = call.arguments;
    const isStored = method && handler && isMember(call.expression, "_requestHandlers.set");
    return isStored && program.constantOf(method) === "initialize" ? { node: call, runs: handler } : [];
  });
  const assigned = program.assignments
    .filter(({ left }) => isMember(left, "_oninitialize"))
    .map((node) => ({ node, runs: node.right }));
  const overridden = model.servers
    .flatMap(({ site }) => program.valuesOf(site))
    .flatMap((value) => (value.kind === "instance" ? value.node.members : []))
    .filter((member) => memberName(member) === "_oninitialize")
    .map((node) => ({ node, runs: node }));
  return [...stored, ...assigned, ...overridden];
}

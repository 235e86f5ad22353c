import { type Proof, proved } from "../../analysis/proof.ts";
import { type Refusal, refuse } from "../../core/refusal.ts";
import { SDK_NAME } from "../../spec/go-sdks.ts";
import type { Analysis } from "../model/analysis.ts";
import { argumentsOf, bare, functionAround, type Node, quoted, rootOf, sidesOf } from "../program/syntax.ts";
import { effectsIn } from "./only-logs.ts";

/** Objects that exist to be changed, and the SDK's calls that change a server or speak to its sessions. */
const CHANGES =
  /^(sync\/atomic|container\/\w+|golang\.org\/x\/time\/rate)\.|^(sync\.(Map|Once)|bytes\.Buffer|strings\.Builder)\.|^builtin\.(delete|clear|copy)$|^go-sdk\/mcp\.(AddTool|Server\.\w+)$/;

/** The function that gives go-sdk a server can run for each request, and not once for a session. */
export type Repeatable = Proof<
  "repeatable",
  {
    /** It only hands out a server that exists. */
    readonly isLookup: boolean;
    /** Calls of libraries that we do not know, whose objects the handlers use. */
    readonly doubts: readonly Node[];
  }
>;

/** The nodes of a function that run when it does. */
const ownNodes = (owner: Node): Node[] => owner.descendants().filter((node) => functionAround(node) === owner);

function reachedFrom(start: readonly Node[], next: (node: Node) => Node[]): Node[] {
  const functions = new Set(start);
  for (const owner of functions) for (const callee of ownNodes(owner).flatMap(next)) functions.add(callee);
  return [...functions];
}

export function proveRepeatable(analysis: Analysis, getServer: Node): Repeatable | Refusal {
  const { flow, types, program } = analysis;
  const factories = flow.functionsAt(getServer);
  if (factories.length === 0)
    return refuse("untraced-sdk-use", getServer, `${quoted(getServer)} could not be followed to a function.`);
  const building = reachedFrom(factories, (node) => (node.type === "call_expression" ? flow.calleesOf(node) : []));
  const built = building.flatMap(ownNodes);
  const calls = built.filter(({ type }) => type === "call_expression");
  const nameOf = (call: Node): string => types.nameOf(call.field("function"));
  const started =
    built.find(({ type }) => type === "go_statement") ??
    calls.find((call) => flow.effectOf(call) === "action" && !/Fatal|panic/i.test(nameOf(call)));
  if (started)
    return refuse(
      "session-resource",
      started,
      `${quoted(started)} would run for every request, and not once for a session.`,
    );

  const handed = built.flatMap((node) => flow.functionsAt(node)).filter((owner) => !building.includes(owner));
  const later = reachedFrom(handed, (node) => flow.functionsAt(node)).flatMap(ownNodes);
  const unknown = calls.filter(
    (call) => nameOf(call) && !SDK_NAME.test(nameOf(call)) && !flow.effectOf(call) && flow.calleesOf(call).length === 0,
  );
  const made = [
    ...built.filter(({ type }) => type === "composite_literal"),
    ...built
      .filter(({ type }) => type === "var_spec")
      .flatMap((spec) => (spec.field("value") ? [] : spec.fields("name"))),
    ...calls.filter((call) => /^(builtin\.(make|new)|go-sdk\/mcp\.NewServer)$/.test(nameOf(call))),
    ...unknown,
  ];
  const isCaptured = (name: Node): boolean => {
    const [home] = program.declarationsOf(name).flatMap((declaration) => functionAround(declaration) ?? []);
    return home !== undefined && home !== functionAround(name) && building.includes(home);
  };
  const isMade = (object: Node): boolean =>
    [object, rootOf(object)].some((each) =>
      flow.among(made, each).some((origin) => functionAround(origin) !== functionAround(object)),
    );
  const change = later.find(
    (node) => targetsOf(node).some(isCaptured) || objectsChangedBy(analysis, node).some(isMade),
  );
  if (change)
    return refuse(
      "session-state",
      change,
      `${quoted(change)} changes what is made for one session, and would last for one request.`,
    );

  const used = later
    .filter(({ type }) => type === "call_expression")
    .map((call) => call.field("function")?.field("operand"));
  const doubts = unknown.filter((call) => used.some((object) => flow.among([call], object).length > 0));
  return proved({
    isLookup: effectsIn(analysis, factories).length === 0 && !readsRequest(analysis, factories),
    doubts,
  });
}

function targetsOf(node: Node): Node[] {
  if (node.type === "assignment_statement") return sidesOf(node).targets;
  return /^(inc|dec|send)_statement$/.test(node.type) ? node.children.slice(0, 1) : [];
}

function objectsChangedBy({ types }: Analysis, node: Node): Node[] {
  const callee = node.type === "call_expression" ? node.field("function") : undefined;
  if (!callee) return targetsOf(node).flatMap((target) => target.field("operand") ?? []);
  if (!CHANGES.test(types.nameOf(callee))) return [];
  const receiver = callee.field("operand");
  return receiver && types.of(receiver) ? [receiver] : argumentsOf(node).slice(0, 1).map(bare);
}

function readsRequest({ types }: Analysis, factories: readonly Node[]): boolean {
  const names = factories.flatMap((factory) => factory.field("body")?.descendants("identifier") ?? []);
  return names.some((name) => types.nameOf(name) === "net/http.Request");
}

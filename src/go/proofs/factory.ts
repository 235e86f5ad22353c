import { type Proof, proved } from "../../analysis/proof.ts";
import { type Refusal, refuse } from "../../core/refusal.ts";
import { SDK_NAME } from "../../spec/go-sdks.ts";
import type { Analysis } from "../model/analysis.ts";
import {
  argumentsOf,
  assignmentTo,
  bare,
  callAround,
  callOf,
  functionAround,
  type Node,
  operatorOf,
  quoted,
  rootOf,
  selectorOn,
  sidesOf,
} from "../program/syntax.ts";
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

/** The code of a factory. */
interface Factory {
  /** The functions that run when it does, and their nodes. */
  readonly building: readonly Node[];
  readonly built: readonly Node[];
  /** The nodes of the functions that it hands on, such as handlers. */
  readonly later: ReadonlySet<Node>;
  /** Its calls of libraries that we do not know. */
  readonly unknown: readonly Node[];
}

function factoryOf({ flow, types }: Analysis, factories: readonly Node[]): Factory {
  const building = reachedFrom(factories, (node) => (node.type === "call_expression" ? flow.calleesOf(node) : []));
  const built = building.flatMap(ownNodes);
  const handed = built.flatMap((node) => flow.functionsAt(node)).filter((owner) => !building.includes(owner));
  const later = new Set(reachedFrom(handed, (node) => flow.functionsAt(node)).flatMap(ownNodes));
  const unknown = built.filter((node) => {
    const name = node.type === "call_expression" && types.nameOf(node.field("function"));
    return name && !SDK_NAME.test(name) && !flow.effectOf(node) && flow.calleesOf(node).length === 0;
  });
  return { building, built, later, unknown };
}

export function proveRepeatable(analysis: Analysis, getServer: Node): Repeatable | Refusal {
  const { flow, types } = analysis;
  const factories = flow.functionsAt(getServer);
  if (factories.length === 0)
    return refuse("untraced-sdk-use", getServer, `${quoted(getServer)} could not be followed to a function.`);
  const factory = factoryOf(analysis, factories);
  const isAction = (node: Node): boolean =>
    node.type === "call_expression" &&
    flow.effectOf(node) === "action" &&
    !/Fatal|panic/i.test(types.nameOf(node.field("function")));
  const started = factory.built.find(({ type }) => type === "go_statement") ?? factory.built.find(isAction);
  if (started)
    return refuse(
      "session-resource",
      started,
      `${quoted(started)} would run for every request, and not once for a session.`,
    );
  const change = changeOfOwnState(analysis, factory);
  if (change)
    return refuse(
      "session-state",
      change,
      `${quoted(change)} changes what is made for one session, and would last for one request.`,
    );
  const key = mintedKey(analysis, factory);
  if (key)
    return refuse("session-state", key, `${quoted(key)} stands for one session, and would be another in each request.`);

  const isUsed = (holder: Node): boolean => {
    const call = callAround(holder);
    return (
      factory.later.has(holder) && (call ? !flow.effectOf(call) : callOf(selectorOn(holder) ?? holder) !== undefined)
    );
  };
  return proved({
    isLookup: effectsIn(analysis, factories).length === 0 && !readsRequest(analysis, factories),
    doubts: factory.unknown.filter((call) => flow.holdersOf(call).some(isUsed)),
  });
}

/** Where a handler changes a variable or an object of the factory. */
function changeOfOwnState(analysis: Analysis, { building, built, later, unknown }: Factory): Node | undefined {
  const { flow, types, program } = analysis;
  const homeOf = (name: Node): Node | undefined =>
    program
      .declarationsOf(name)
      .flatMap((declaration) => building.find((owner) => owner === functionAround(declaration)) ?? [])[0];
  const isCaptured = (name: Node): boolean => ![undefined, functionAround(name)].includes(homeOf(name));
  const addressed = [...built, ...later].filter(
    (node) => node.type === "unary_expression" && operatorOf(node) === "&" && homeOf(bare(node)),
  );
  const made = [
    ...built.filter(({ type }) => type === "composite_literal"),
    ...built
      .filter(({ type }) => type === "var_spec")
      .flatMap((spec) => (spec.field("value") ? [] : spec.fields("name"))),
    ...built.filter((node) =>
      /^(builtin\.(make|new)|go-sdk\/mcp\.NewServer)$/.test(types.nameOf(node.field("function"))),
    ),
    ...addressed.flatMap((address) => program.declarationsOf(bare(address))),
    ...unknown,
  ];
  const isMade = (object: Node): boolean =>
    [object, rootOf(object)].some((each) =>
      flow.among(made, each).some((origin) => functionAround(origin) !== functionAround(object)),
    );
  const isFilledByLibrary = (node: Node): boolean => {
    const call = addressed.includes(node) && isCaptured(bare(node)) ? callAround(node) : undefined;
    return call !== undefined && !flow.effectOf(call) && flow.calleesOf(call).length === 0;
  };
  return [...later].find(
    (node) =>
      targetsOf(node).some(isCaptured) || objectsChangedBy(analysis, node).some(isMade) || isFilledByLibrary(node),
  );
}

/** Where a handler looks something up by a value that is new for each session, such as a random id. */
function mintedKey(analysis: Analysis, { building, built, later, unknown }: Factory): Node | undefined {
  const { flow, types, program } = analysis;
  const isLocal = (declaration: Node): boolean => building.some((owner) => owner === functionAround(declaration));
  const isFromCaller = (node: Node, seen = new Set<Node>()): boolean =>
    node
      .descendants("identifier")
      .flatMap((name) => program.declarationsOf(name))
      .filter((declaration) => isLocal(declaration) && !seen.has(declaration) && seen.add(declaration))
      .some((declaration) => {
        const owner = assignmentTo(declaration) ?? declaration.parent ?? declaration;
        return (
          owner.type === "parameter_declaration" || sidesOf(owner).values.some((value) => isFromCaller(value, seen))
        );
      });
  const minted = [
    ...unknown.filter((call) => !isFromCaller(call)),
    ...built.filter((node) => /^(time\.Now|go-sdk\/mcp\.NewServer)$/.test(types.nameOf(node.field("function")))),
    ...built
      .flatMap(targetsOf)
      .flatMap((target) => program.declarationsOf(target).filter((counter) => !isLocal(counter))),
  ];
  const isKey = (holder: Node): boolean =>
    holder.role === "index" ||
    (types.nameOf(callAround(holder)?.field("function")).startsWith("sync.Map.") &&
      holder.parent?.children[0] === holder);
  return minted.flatMap((value) => flow.holdersOf(value)).find((holder) => later.has(holder) && isKey(holder));
}

function targetsOf(node: Node): Node[] {
  if (node.type === "assignment_statement") return sidesOf(node).targets;
  return /^(inc|dec|send)_statement$/.test(node.type) ? node.children.slice(0, 1) : [];
}

function objectsChangedBy({ types }: Analysis, node: Node): Node[] {
  if (node.type === "unary_expression") return operatorOf(node) === "<-" ? node.children : [];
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

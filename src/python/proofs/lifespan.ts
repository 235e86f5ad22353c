import type { Analysis } from "../model/analysis.ts";
import type { Node } from "../program/node.ts";
import type { Program } from "../program/program.ts";
import { isTarget } from "../program/scopes.ts";
import {
  argumentsOf,
  assignedTo,
  callOf,
  classOf,
  nameOf,
  ownNodes,
  parametersOf,
  stringOf,
} from "../program/syntax.ts";

const STATE = /^mcp\.RequestContext\(\)\.lifespan_context(\.\w+|\[\])*$/;
const ONLY_OF_CONTAINERS = /^(append|extend|setdefault)$/;
/** A database's client has these too. */
const MUTATORS = /^(append|appendleft|extend|setdefault|add|update|insert|pop|popitem|remove|discard|clear)$/;
const CONTAINER = /^(\[|\{|(set|dict|list|deque|defaultdict)\(|field\(default_factory=(set|dict|list)\))/;

/** In mcp 1 each HTTP session ran the lifespan for itself, so what handlers wrote there was that session's. */
export function lifespanWrites({ program, model, sdks }: Analysis): Node[] {
  if (!sdks.mcp.needsPort || !sdks.mcp.imported || !model.mayServeHttp || sdks.fastmcp.imported) return [];
  const members = model.nodes("attribute", "subscript").filter((node) => program.is(node.children[0], STATE));
  if (members.length === 0) return [];
  const lifespans = model.servers.flatMap(({ call }) =>
    program.functionsOf(argumentsOf(call).keywords.get("lifespan")?.field("value")),
  );
  const calls = [...program.reachableFrom(lifespans)].flatMap((fn) => ownNodes(fn, "call"));
  const classes = calls
    .flatMap((call) => program.definitionsOf(call.field("function") ?? call))
    .flatMap((name) =>
      name.type === "class_definition" ? name : name.parent?.type === "class_definition" ? name.parent : [],
    );
  const made = [...lifespans, ...classes];
  const methods = classes.flatMap((owner) =>
    owner.descendants("function_definition").filter((fn) => classOf(fn) === owner),
  );
  return members.filter((member) => {
    const name = (callOf(member) && nameOf(member)) ?? "";
    if (isTarget(member) || ONLY_OF_CONTAINERS.test(name)) return true;
    const own = methods.filter((method) => nameOf(method) === name);
    return own.length > 0
      ? own.some(keepsWhatItIsGiven)
      : MUTATORS.test(name) && isContainer(program, member.children[0], made);
  });
}

/** Whether the lifespan, or a class that it makes, gives this member a plain container. */
function isContainer(program: Program, holder: Node | undefined, made: readonly Node[]): boolean {
  const read = holder && program.resolve(holder);
  const name = read && (nameOf(read) ?? stringOf(read.field("subscript")));
  const values = made
    .flatMap((code) => code.descendants("yield", "pair", "keyword_argument", "assignment"))
    .flatMap((node) => {
      if (node.type === "yield") return name === "lifespan_context" ? node.children : [];
      const [key] = node.children;
      return key && (nameOf(key) ?? stringOf(key)) === name ? node.children.slice(-1) : [];
    });
  return values.some((value) => CONTAINER.test(program.resolve(value).text));
}

/** A method that counts, or stores its arguments, in its own object. Sharing a cache or a connection does no harm. */
function keepsWhatItIsGiven(method: Node): boolean {
  const [self, ...given] = parametersOf(method).map(({ name }) => name.text);
  const isGiven = (value: Node | undefined): boolean =>
    value !== undefined &&
    !value.descendants("await").length &&
    value.descendants("identifier").some(({ text }) => given.includes(text));
  return ownNodes(method, "attribute", "subscript").some((node) => {
    if (!node.text.startsWith(`${self}.`) || /cache/i.test(node.text)) return false;
    if (isTarget(node)) return node.parent?.type === "augmented_assignment" || isGiven(assignedTo(node));
    const field = node.children[0];
    const owner = classOf(method);
    const isPlain = owner
      ?.descendants("assignment")
      .some(
        (one) =>
          one.children[0] &&
          field &&
          nameOf(one.children[0]) === nameOf(field) &&
          CONTAINER.test(one.children.at(-1)?.text ?? ""),
      );
    return callOf(node) !== undefined && MUTATORS.test(nameOf(node) ?? "") && isPlain;
  });
}

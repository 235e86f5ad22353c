import { type Refusal, refuse } from "../../core/refusal.ts";
import {
  alternativesOf,
  ancestorsOf,
  atomsOf,
  child,
  childrenAs,
  contains,
  headOf,
  isTarget,
  type Node,
  nodesIn,
  ownerOf,
  unwrap,
} from "../code/tree.ts";
import type { Dispatch } from "../model/dispatch.ts";
import { effectOf, isInLog, quote } from "../model/effects.ts";
import type { Slot } from "../model/handshake.ts";
import type { SessionIds } from "../model/session-ids.ts";
import { type Assumptions, World } from "../model/world.ts";
import { Caller } from "./caller.ts";
import { type Breach, Plumbing } from "./plumbing.ts";

/** The two ways into a server, as the requests that take them. */
export interface Ways {
  readonly dispatch: Dispatch;
  readonly ids: SessionIds;
  readonly roots: readonly Node[];
  /** The messages with which a 2025 client begins. */
  readonly opening: readonly Assumptions[];
  /** Each request that a modern client may send with no handshake before it. */
  readonly modern: readonly Assumptions[];
  /** What the server's own code does for a handshake. Undefined before an SDK, where it may only hand it on. */
  readonly own?: OwnHandshake;
}

export interface OwnHandshake {
  /** The nodes that build or hold the answer. */
  readonly answering: ReadonlySet<Node>;
  readonly slots: readonly Slot[];
  readonly isRecord: (node: Node | undefined) => boolean;
}

/**
 * Why a modern request cannot do without the handshake. Whatever the handshake runs, and some modern request does not,
 * must be plumbing; and whatever decides on its outcome must decide on each modern request too.
 */
export function findSkippedWork(ways: Ways): Refusal[] {
  const found = ways.opening.flatMap((opening) => new Skipped(ways, opening).breaches());
  const outermost = found.filter(
    ({ node }, index) => !found.some((other, at) => contains(other.node, node) && (other.node !== node || at < index)),
  );
  return outermost
    .toSorted((a, b) => Number(b.isCheck) - Number(a.isCheck))
    .map(({ node, isCheck }) =>
      isCheck
        ? refuse(
            "handshake-check",
            headOf(node),
            `Only the handshake meets ${quote(node)}, which may turn a caller away.`,
          )
        : refuse("handshake-hook", headOf(node), `${quote(node)} runs only at the handshake.`),
    );
}

/** Conditions times the nodes of a route. Middleware that leads into a whole application would take minutes. */
const MAX_NODES_WALKED = 2_000_000;

/** The code that one opening message runs, and some modern request does not. */
class Skipped {
  readonly #ways: Ways;
  readonly #opening: Assumptions;
  readonly #ran: ReadonlySet<Node>;
  readonly #modern: readonly ReadonlySet<Node>[];
  readonly #caller: Caller;
  readonly #plumbing: Plumbing;

  constructor(ways: Ways, opening: Assumptions) {
    const { dispatch, ids, own } = ways;
    this.#ways = ways;
    this.#opening = opening;
    this.#ran = this.#reach(opening);
    this.#modern = ways.modern.map((given) => this.#reach(given));
    const isFlag = (node: Node): boolean =>
      own !== undefined &&
      (own.isRecord(node) || own.slots.some(({ isRead, write }) => write.operator === "=" && isRead(node)));
    this.#caller = new Caller(dispatch, ids, (node) => this.#ran.has(node), isFlag);
    this.#plumbing = new Plumbing(dispatch, ids, this.#caller, {
      keeps: (write) => this.#keeps(write),
      carriesAnswer: (node) => this.#carriesAnswer(node),
      isSettled: (callee, call) => {
        const body = child(callee, "body") ?? callee;
        return this.#isSkipped(body) || (this.#isShared(body) && this.#carriesAnswer(call));
      },
    });
  }

  breaches(): Breach[] {
    const ran = [...this.#ran];
    // A catch that only the handshake has can catch nothing but what plumbing throws.
    const isCaught = (node: Node): boolean =>
      ancestorsOf(node).some((above) => above.operator === "catch" && this.#isSkipped(above));
    const skipped = ran.filter((node) => this.#isSkipped(node) && !isCaught(node));
    const checks = [
      ...(skipped.length > 0 ? this.#ownChecksAmong(ran.flatMap(choicesAt).filter((atom) => !isCaught(atom))) : []),
      ...skipped.filter((node) => this.#isVerdict(node) || this.#isOwnEnding(node)),
      ...ran.flatMap(choicesAt).filter((atom) => this.#hidesMethod(atom)),
    ];
    return [
      ...checks.map((node) => ({ node, isCheck: true })),
      ...skipped.flatMap((node) => this.#plumbing.breachAt(node) ?? []),
    ];
  }

  #reach(given: Assumptions, atom?: Node, holds?: boolean, roots = this.#ways.roots): Set<Node> {
    const decides = (test: Node): boolean | undefined => (test === atom ? holds : given.decides?.(test));
    return new World(this.#ways.dispatch, { ...given, decides }).reach(roots);
  }

  #isShared(node: Node): boolean {
    return this.#modern.length > 0 && this.#modern.every((reached) => reached.has(node));
  }

  #isSkipped(node: Node): boolean {
    return this.#ran.has(node) && !this.#isShared(node);
  }

  #carriesAnswer(node: Node): boolean {
    const answering = this.#ways.own?.answering;
    return answering !== undefined && nodesIn(node).some((one) => answering.has(one));
  }

  /** Later requests get what the handshake stores from `_meta`, or are refused where they read it. */
  #keeps(write: Node): boolean {
    const { own, ids, dispatch } = this.#ways;
    if (!own || write.kind === "delete" || ids.sends.includes(write)) return false;
    if (write.kind === "assign")
      return (
        ["name", "member"].includes(child(write, "target")?.kind ?? "") ||
        own.slots.some((slot) => slot.write === write && slot.target.kind !== "array" && slot.target.kind !== "object")
      );
    const holders = dispatch.flow.valuesOf(child(child(write, "callee"), "object"));
    return holders.length > 0 && holders.every(({ origin, isOutside }) => !isOutside && this.#ran.has(origin));
  }

  /** Each is judged by walks of the whole route. The first that is too many for the budget stands unproved. */
  #ownChecksAmong(atoms: readonly Node[]): Node[] {
    const affordable = Math.floor(MAX_NODES_WALKED / this.#ran.size);
    const steersSkipped = this.#steeringTest();
    const judged = atoms.slice(0, affordable).filter((atom) => this.#isOwnCheck(atom, steersSkipped));
    return [...judged, ...atoms.slice(affordable, affordable + 1)];
  }

  /** Tells whether a condition decides on any skipped code. Its walks leave out the calls that lead to none. */
  #steeringTest(): (atom: Node) => boolean {
    const skipped = [...this.#ran].filter((node) => this.#isSkipped(node));
    const leading = new World(this.#ways.dispatch, this.#opening).callsLeadingTo(this.#ran, skipped);
    const narrow = { ...this.#opening, skips: (call: Node) => !leading.has(call) || !!this.#opening.skips?.(call) };
    return (atom) => {
      const [ifSo, ifNot] = [this.#reach(narrow, atom, true), this.#reach(narrow, atom, false)];
      return skipped.some((node) => ifSo.has(node) !== ifNot.has(node));
    };
  }

  /** A condition on which the outcome of the handshake depends, and that of some modern request does not. */
  #isOwnCheck(atom: Node, steersSkipped: (atom: Node) => boolean): boolean {
    const isDecided = new World(this.#ways.dispatch, this.#opening).truth(atom) !== undefined;
    const subject = atom.role === "label" ? child(atom.parent?.parent, "value") : atom;
    if (isDecided || this.#caller.isRoutine(subject ?? atom) || !steersSkipped(atom)) return false;
    const [ifSo, ifNot] = [this.#reach(this.#opening, atom, true), this.#reach(this.#opening, atom, false)];
    const [onlySo, onlyNot] = [without(ifSo, ifNot), without(ifNot, ifSo)];
    // It chooses how the answer is sent, as JSON or as an event.
    const answers = (nodes: readonly Node[]): boolean => nodes.some((node) => this.#ways.own?.answering.has(node));
    const isFraming = answers(onlySo) && answers(onlyNot);
    const matters = (node: Node): boolean =>
      this.#isSkipped(node) && (this.#opensSession(node) || (!isFraming && this.#mayShow(node)));
    return (
      (onlySo.some(matters) && !this.#stopsModern(atom, false, onlyNot)) ||
      (onlyNot.some(matters) && !this.#stopsModern(atom, true, onlySo))
    );
  }

  /** Whether no modern request is served when a condition comes out so. `met` is what the handshake then meets. */
  #stopsModern(atom: Node, holds: boolean, met: readonly Node[]): boolean {
    const endings = met.filter((node) => this.#isShared(node) && this.#turnsAway(node));
    const roots = this.#rootsToJudge(atom, holds);
    return (
      this.#ways.modern.every((given, index) => {
        const reached = this.#reach(given, atom, holds, roots);
        const own = without(this.#modern[index] ?? new Set(), this.#ran);
        return endings.some((node) => reached.has(node)) || (own.length > 0 && own.every((node) => !reached.has(node)));
      }) && this.#modern.length > 0
    );
  }

  /**
   * With stdio beside HTTP, a condition on one way in says nothing of the other. That holds only if each way serves a
   * whole handshake of its own: otherwise the condition may be what keeps a caller from using the other.
   */
  #rootsToJudge(atom: Node, holds: boolean): readonly Node[] {
    const { roots, own, opening } = this.#ways;
    const from = (root: Node, given: Assumptions): Set<Node> => this.#reach(given, undefined, undefined, [root]);
    const answers = (root: Node): boolean =>
      opening.some((given) => [...from(root, given)].some((node) => own?.answering.has(node)));
    if (roots.length === 1 || !roots.every(answers)) return roots;
    const meeting = roots.filter((root) => from(root, this.#opening).has(atom));
    const otherwise = this.#reach(this.#opening, atom, holds);
    const isNeeded = [...this.#ran].some((node) => !otherwise.has(node) && this.#opensSession(node));
    return meeting.length > 0 && !isNeeded ? meeting : roots;
  }

  #turnsAway(node: Node): boolean {
    const { flow } = this.#ways.dispatch;
    const value = node.kind === "return" && flow.calls.to(ownerOf(node)).length === 0 && child(node, "value");
    if (value) return unwrap(value).value !== null && !this.#handsOn(unwrap(value)) && unwrap(value).kind !== "name";
    return (node.kind === "throw" || node.kind === "call") && this.#plumbing.mayEnd(node);
  }

  #handsOn(node: Node): boolean {
    return node.kind === "call" && effectOf(node, this.#ways.dispatch.flow) === "hand-on";
  }

  #opensSession(node: Node): boolean {
    const { ids, own } = this.#ways;
    const isReadLater = ({ isRead }: Slot): boolean => this.#modern.some((reached) => [...reached].some(isRead));
    return (
      ids.sends.includes(node) ||
      ids.stores.some(({ writes }) => writes.includes(node)) ||
      (own?.slots.some((slot) => slot.write === node && isReadLater(slot)) ?? false)
    );
  }

  /** Whether the client, or code that all requests share, may notice that this ran. */
  #mayShow(node: Node): boolean {
    const isLeaving = ["return", "continue"].includes(node.kind) && this.#isCalledByShared(ownerOf(node));
    return (
      isLeaving ||
      this.#turnsAway(node) ||
      this.#handsOn(node) ||
      this.#feedsShared(node) ||
      (this.#ways.own?.answering.has(node) ?? false)
    );
  }

  #isCalledByShared(fn: Node): boolean {
    const links = this.#ways.dispatch.flow.calls.to(fn);
    return links.length === 0
      ? this.#ways.roots.some((root) => root === fn || ownerOf(root) === fn)
      : links.some(({ call }) => this.#isShared(call));
  }

  /** Whether a value is one that skipped code assigns or returns, and that shared code goes on with. */
  #feedsShared(node: Node): boolean {
    const { flow } = this.#ways.dispatch;
    const holder = ancestorsOf(node).find(({ kind }) => !["logical", "conditional", "wrap"].includes(kind));
    const value = child(holder, "value");
    if (!holder || !value || !alternativesOf(value).includes(node)) return false;
    if (holder.kind === "return") return flow.calls.to(ownerOf(holder)).some(({ call }) => this.#isShared(call));
    const target = child(holder, "target");
    if (holder.kind !== "assign" || !target || this.#ways.own?.slots.some(({ write }) => write === holder))
      return false;
    const isSame = (other: Node): boolean =>
      target.variable ? other.variable === target.variable : other.kind === "member" && other.name === target.name;
    const isFresh = flow.valuesOf(child(target, "object")).some(({ origin }) => this.#isSkipped(origin));
    return (
      !isFresh &&
      [...this.#ran].some(
        (other) => isSame(other) && !isTarget(other) && this.#isShared(other) && !isInLog(other, flow),
      )
    );
  }

  /** `allowed = key === KEY`, where shared code then looks at `allowed`. */
  #isVerdict(node: Node): boolean {
    const { dispatch, ids, own } = this.#ways;
    if (!this.#feedsShared(node) || this.#carriesAnswer(node) || own?.isRecord(node) || ids.isId(node)) return false;
    const values = dispatch.flow.valuesOf(node);
    const isObject =
      ["object", "array"].includes(node.kind) ||
      (node.kind === "call" && values.length > 0 && values.every(({ origin }) => origin.kind === "object"));
    return !isObject && !this.#handsOn(node) && !this.#plumbing.mayEnd(node) && this.#caller.decides(node);
  }

  /** Before an SDK no skipped code may answer. Nor may it anywhere after shared code has failed. */
  #isOwnEnding(node: Node): boolean {
    const isAfterFailure = ancestorsOf(node).some((above) => above.operator === "catch");
    return (!this.#ways.own || isAfterFailure) && !this.#carriesAnswer(node) && this.#turnsAway(node);
  }

  /** A test that picks methods by their spelling, in a way that cannot be worked out, and decides on a rejection. */
  #hidesMethod(atom: Node): boolean {
    const { dispatch } = this.#ways;
    const { flow } = dispatch;
    const inside = nodesIn(flow.modules.definitionOf(atom));
    const isSpelling = (node: Node): boolean => {
      const items = flow.modules.itemsOf(node) ?? [node];
      return items.some((item) =>
        /^\W*(init|tools|resources|prompts)/.test(
          item.name && item.kind === "entry" ? item.name : String(flow.modules.constantOf(item)),
        ),
      );
    };
    const isOpen =
      atom.role !== "label" &&
      inside.some(dispatch.isMethod) &&
      inside.some(isSpelling) &&
      inside.every((node) => flow.functionsOf(node).length === 0 && flow.calls.from(node).length === 0) &&
      !dispatch.branches.some(
        ({ handlers, subjects }) => handlers.length > 0 && subjects.some((one) => inside.includes(one)),
      ) &&
      atomsOf(flow.modules.definitionOf(atom)).length === 1 &&
      [this.#opening, ...this.#ways.modern].every((given) => new World(dispatch, given).truth(atom) === undefined);
    if (!isOpen) return false;
    const [ifSo, ifNot] = [this.#reach(this.#opening, atom, true), this.#reach(this.#opening, atom, false)];
    const chosen = [...without(ifSo, ifNot), ...without(ifNot, ifSo)];
    return chosen.some(
      (node) => this.#plumbing.breachAt(node) || choicesAt(node).some((other) => this.#caller.decides(other)),
    );
  }
}

/** The simple tests by which a node chooses what runs. */
function choicesAt(node: Node): Node[] {
  if (node.kind === "case") return childrenAs(node, "label");
  const test =
    node.kind === "logical" ? child(node, "left") : node.operator === "assert" ? undefined : child(node, "test");
  return test ? atomsOf(test) : [];
}

function without(all: ReadonlySet<Node>, others: ReadonlySet<Node>): Node[] {
  return [...all].filter((node) => !others.has(node));
}

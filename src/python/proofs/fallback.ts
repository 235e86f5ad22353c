import type { Analysis } from "../model/analysis.ts";
import { SESSION, STANDALONE_CONTEXT } from "../model/sdk-facts.ts";
import type { Node } from "../program/node.ts";
import { argumentOf, functionOf, nameOf } from "../program/syntax.ts";

/**
 * The calls with which a handshake hook stores who the client is, for code that looks there only after it has asked
 * the request itself. Such code was written for both eras, and a modern request loses nothing by skipping the hook.
 */
export function fallbackWrites({ program, model }: Analysis): Node[] {
  const keyOf = (call: Node): unknown => program.constantOf(argumentOf(call, "key", 0));
  const asksRequest = model.members(SESSION, "client_params").map((read) => ({ read, fn: functionOf(read) }));
  const isSecondChoice = (call: Node): boolean => {
    const fn = functionOf(call);
    const earlier = fn?.descendants("call").filter(({ end }) => end <= call.start) ?? [];
    const helpers = program.reachableFrom(earlier.flatMap((other) => program.calleesOf(other)));
    return asksRequest.some((asked) =>
      asked.fn === fn ? asked.read.end <= call.start : asked.fn && helpers.has(asked.fn),
    );
  };
  const reads = model.calls(STANDALONE_CONTEXT, "get_state");
  return model.calls(STANDALONE_CONTEXT, "set_state").filter((write) => {
    const hook = functionOf(write);
    const own = reads.filter((read) => keyOf(read) === keyOf(write));
    const isOfClient = hook && nameOf(hook) === "on_initialize" && keyOf(write) !== undefined;
    const inputs = isOfClient ? program.reachableFrom([hook]) : [];
    const readsName = [...inputs].some((fn) =>
      fn.descendants("identifier", "string_content").some(({ text }) => /^client_?info$/i.test(text)),
    );
    return readsName && own.length > 0 && own.every(isSecondChoice);
  });
}

/** Such writes, the tests for `None` around them, and the helpers that the requests' own way to the client runs too. */
export function fallbackCode(analysis: Analysis): Node[] {
  const { program, model } = analysis;
  const writes = fallbackWrites(analysis);
  const askers = (writes.length > 0 ? model.members(SESSION, "client_params") : []).flatMap(
    (it) => functionOf(it) ?? [],
  );
  const tests = writes.flatMap((write) => write.ancestor("if_statement")?.fields("condition") ?? []);
  const isForNone = ({ text }: Node): boolean =>
    text.split(/\s+and\s+/).every((it) => /^[\w.]+( is not None)?$/.test(it));
  const helpers = [...program.reachableFrom(askers)].filter(
    (fn) => fn.descendants("raise_statement", "assert_statement").length === 0,
  );
  return [...writes, ...tests.filter(isForNone), ...helpers];
}

import { optionOf } from "../model/options.ts";
import type { Program } from "../program/program.ts";
import { ts } from "../program/ts.ts";
import { adapterCall, type Feature, refusalAt, type Remedy } from "./feature.ts";
import type { Handler, Survey } from "../model/survey.ts";

interface State {
  readonly node: ts.Node;
  /** The handlers that use it. */
  readonly users: readonly Handler[];
  /** It lives in the server's closure or instance, not under the session's id. */
  readonly isInServer: boolean;
  /** Code that needs a real session, so that no handle can stand in for one. */
  readonly obstacle?: { readonly node: ts.Node; readonly detail: string } | undefined;
}

/** What `--state handles` does for some session state, or why it stays refused. */
export function handlesFor(
  survey: Survey,
  { node, users, isInServer, obstacle }: State,
): Pick<Feature, "remedy" | "refusal"> {
  const { program, options } = survey;
  const other = users.find(({ method }) => method !== "tools/call");
  if (other)
    return {
      refusal: refusalAt(
        "session-state",
        other.node,
        "This handler uses state that belongs to one session. Only a tool can take a handle.",
      ),
    };
  if (obstacle)
    return {
      refusal: refusalAt("session-state", obstacle.node, `${obstacle.detail}, so no handle can stand for it.`),
    };

  const names = users.map(({ registration }) => {
    const name = registration?.kind === "tool" ? registration.call.arguments[0] : undefined;
    return name && program.constantOf(name);
  });
  const tools = names.length > 0 && names.every((name) => typeof name === "string") ? names : undefined;
  const remedy = { adapters: ["useStateHandles"], handles: { tools, keepsServer: isInServer } } as const;
  const installed = users.flatMap(({ servers }) =>
    servers.flatMap((server) => adapterCall(survey, server, "useStateHandles") ?? []),
  );
  const stale = installed.find((call) => !covers(program, call.arguments[1], remedy.handles));
  if (stale)
    return {
      refusal: refusalAt("session-state", stale, "These options leave out some of the state, or a tool that uses it."),
    };
  if (options.state === "handles" || installed.length > 0) return { remedy };
  const fate = isInServer ? "It would be reset for every request" : "All modern callers would share one key";
  return { refusal: { ...refusalAt("session-state", node, `${fate}.`), flag: "--state handles" } };
}

/** Whether the options of an earlier `useStateHandles` still fit, after the code has changed. */
function covers(
  program: Program,
  options: ts.Node | undefined,
  { tools, keepsServer }: NonNullable<Remedy["handles"]>,
): boolean {
  if (keepsServer && !optionOf(program, options, "keepServer")) return false;
  const listed = optionOf(program, options, "tools");
  if (!listed || !ts.isArrayLiteralExpression(listed)) return true;
  const names = listed.elements.map((element) => program.constantOf(element));
  return tools?.every((name) => names.includes(name)) ?? false;
}

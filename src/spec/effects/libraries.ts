import { anyOf, type CallEffect, type EffectTable } from "./effect.ts";
import { NPM_CALLS } from "./npm.ts";
import { PYPI_CALLER, PYPI_CALLS } from "./pypi.ts";

/** One ecosystem's table, for an analysis that serves several languages, and what a server with no SDK adds to it. */
export interface Libraries {
  readonly calls: EffectTable<CallEffect>;
  /** The name of a module, or of the language's own scope. */
  readonly root: (module: string | undefined) => string;
  /** These build or send a reply. */
  readonly replies: RegExp;
  /** These write to standard output, which is a log until it is given JSON. */
  readonly prints: RegExp;
  /** These add to a file, as a project's own logger does. */
  readonly appends: RegExp;
  readonly timers: RegExp;
  /** These fail for no argument, or at most for a missing one. */
  readonly total: RegExp;
  readonly totalIfPresent: RegExp;
  readonly caller: RegExp;
  /** Whether a missing key is an error, and not just a missing value. */
  readonly subscriptsThrow: boolean;
}

export const NPM: Libraries = {
  calls: NPM_CALLS,
  root: (module) => `${module?.replace(/^node:/, "") ?? "global"}:`,
  replies: anyOf(/(global:process\.|process:)stdout\.write|global:Response(\.json)?|next\/server:NextResponse\b.*/),
  prints: anyOf(/global:console\.(log|info)/),
  appends: anyOf(/fs(\/promises)?:(appendFile(Sync)?|createWriteStream\(\)\.write)|fastify:.*\.log\.\w+/),
  timers: anyOf(/global:(setTimeout(\(\)\.unref)?|clearTimeout)/),
  total: anyOf(/global:(String|Boolean|Number|JSON\.stringify|Array\.isArray|Object\.freeze|structuredClone|\w*Error)/),
  totalIfPresent: anyOf(/global:(Object\.(keys|values|entries)|Buffer\.byteLength)/),
  caller: anyOf(/async_hooks:.*\.getStore\b.*|next\/headers:.*/),
  subscriptsThrow: false,
};

export const PYPI: Libraries = {
  calls: PYPI_CALLS,
  root: (module) => module ?? "builtins",
  replies: anyOf(
    /sys\.stdout(\.buffer)?\.(write|flush)|(flask|quart)\.(jsonify|make_response|abort|Response)/,
    /(starlette|fastapi|django\.http)\b.*\.(\w*Response|HTTPException)|aiohttp\.web\.(json_response|\w*Response|HTTP\w+)/,
  ),
  prints: anyOf(/builtins\.print/),
  appends: anyOf(/sys\.stderr\.buffer\.write/),
  timers: anyOf(/threading\.Timer(\(\)\.(start|cancel))?/),
  total: anyOf(
    /builtins\.(str|repr|bool|type|id|dir|isinstance|hasattr|\w*(Error|Exception))/,
    /json\.dumps|copy\.(deep)?copy|types\.SimpleNamespace|typing\.cast/,
  ),
  totalIfPresent: anyOf(/builtins\.(len|dict|list|sorted|vars)/),
  caller: PYPI_CALLER,
  subscriptsThrow: true,
};

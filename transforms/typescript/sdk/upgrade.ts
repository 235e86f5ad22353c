import { hasV1Before } from "../../../src/typescript/manifest/dependencies.ts";
import type { Registration } from "../../../src/typescript/program/registrations.ts";
import { HELPER_MODULE } from "../../../src/typescript/program/sdk-roles.ts";
import { fileOf } from "../../../src/typescript/program/syntax.ts";
import type { ts } from "../../../src/typescript/program/ts.ts";
import {
  type Home,
  homeOf,
  isV1ClientModule,
  isV1ServerModule,
  v1Subpath,
} from "../../../src/typescript/model/sdk-exports.ts";
import { loadsOf } from "../../../src/typescript/model/sdk-loads.ts";
import type { StepContext } from "../step.ts";
import { contextIsTraceable } from "./context-tracing.ts";
import { indirectRegistration } from "./short-methods.ts";
import { toolTypeFor } from "./tool-types.ts";

/** What the parts of the upgrade must agree on. */
export interface Upgrade extends StepContext {
  /** What makes the package keep `tool()`, `prompt()` and `resource()`, if anything does. */
  readonly indirectUse: ts.Node | undefined;
  /** Those on servers of version 1, without the calls of methods that are kept. */
  readonly registrations: readonly Registration[];
  /** Whether every use of a handler's context is in sight, so that each can be given its new spelling. */
  readonly rewritesContext: boolean;
  /** Whether the installed release is one whose `JSONRPCResponse` is always a result. */
  readonly hasOldResponses: boolean;
  /** Whether a file goes on loading a module from version 1. */
  readonly stays: (at: ts.Node, module: string) => boolean;
  /** Where a file finds an export from now on. Undefined if it is gone. */
  readonly homeFor: (at: ts.Node, module: string, name: string) => Home | undefined;
}

/** Errors that a client of version 1 throws are caught anywhere, so the whole package keeps their class. */
const CLIENT_ERRORS = new Set(["McpError", "ErrorCode"]);
/** From this release on, `JSONRPCResponse` covers errors too. */
const FIRST_WITH_ERROR_RESPONSES = "1.25.0";
/** Only a server of version 2 can use these. */
const SERVER_ONLY = new Set(["RequestHandlerExtra", "UrlElicitationRequiredError"]);

export function planUpgrade(context: StepContext): Upgrade {
  const { program, isTest } = context;
  const clientLoads = loadsOf(program, isV1ClientModule);
  const clientUses =
    clientLoads.length > 0
      ? program.accesses.filter(({ expression }) => program.sdkValuesOf(expression, "client").length > 0)
      : [];
  const clientFiles = new Set([...clientLoads, ...clientUses].map(fileOf));
  const runsClient = [...clientFiles].some((file) => !isTest(file));

  const indirectUse = indirectRegistration(context);
  const registrations = program.registrations.filter(
    ({ kind, method, servers }) =>
      !(indirectUse && method === kind) && servers.some(({ site }) => !site || !isBuiltOnV2(context, site)),
  );
  const rewritesContext = !indirectUse && contextIsTraceable(context, registrations);
  const toolType = toolTypeFor(context);
  const hasOldResponses = hasV1Before(context.snapshot, context.roots[0] ?? "", FIRST_WITH_ERROR_RESPONSES);

  // Client code is left as it is, with the types and schemas that it is written in.
  const stays = (at: ts.Node, module: string): boolean => {
    const subpath = v1Subpath(module);
    if (subpath === "inMemory") return clientFiles.size > 0;
    return isV1ClientModule(module) || (clientFiles.has(fileOf(at)) && !subpath?.startsWith("server"));
  };
  const homeFor = (at: ts.Node, module: string, name: string): Home | undefined => {
    const isKept = stays(at, module) || (runsClient && CLIENT_ERRORS.has(name));
    if (isKept && !SERVER_ONLY.has(name)) return { module, name };
    if (hasOldResponses && /^JSONRPCResponse(Schema)?$/.test(name))
      return homeOf(module, name.replace("Response", "ResultResponse"));
    if (toolType && name === "Tool") return { module: HELPER_MODULE, name: toolType };
    if (toolType && name === "ListToolsResult") return { module: HELPER_MODULE, name };
    return name === "RequestHandlerExtra" && !rewritesContext ? { module: HELPER_MODULE, name } : homeOf(module, name);
  };
  return { ...context, indirectUse, registrations, rewritesContext, hasOldResponses, stays, homeFor };
}

function isBuiltOnV2({ program }: StepContext, site: ts.Node): boolean {
  const made = program.sdkExportOf((site as ts.NewExpression).expression);
  return made !== undefined && !isV1ServerModule(made.module);
}

/** The export of version 1 that a node is, such as "McpError" or "ErrorCode.InvalidParams". */
export function v1ExportOf({ program }: StepContext, node: ts.Node): { module: string; path: string } | undefined {
  return program.externalsOf(node).find(({ module }) => v1Subpath(module) !== undefined);
}

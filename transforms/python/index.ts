import {
  addCacheHints,
  addRoutingHeaders,
  guardClientReads,
  publishNotices,
  replaceRetiredCodes,
} from "./small-fixes.ts";
import { openGates } from "./gates.ts";
import { keepContextVariables } from "./port/context-variables.ts";
import { portErrors } from "./port/errors.ts";
import { keepExtraFields } from "./port/extra-fields.ts";
import { portFields, portUris } from "./port/fields.ts";
import { refuseInstrumentation } from "./port/foreign.ts";
import { portHandlerTable, portServerResults } from "./port/handler-table.ts";
import { portHighLevelServers } from "./port/high-level.ts";
import { portInnerHandlers } from "./port/inner-handlers.ts";
import { noteLimits } from "./port/limits.ts";
import { portLowLevelServers } from "./port/low-level.ts";
import { checkParameters } from "./port/parameters.ts";
import { portServers } from "./port/servers.ts";
import { portImports, portStrings } from "./port/imports.ts";
import { portMembers, portReflection, portUnresolvedMembers } from "./port/members.ts";
import { addEndpoints } from "./port/sse.ts";
import { keepResourceNames } from "./port/resource-names.ts";
import { portStandalone } from "./port/standalone.ts";
import { portTypeArguments, portTypes } from "./port/types.ts";
import { askInRounds } from "./questions.ts";
import { updateRequirements } from "./requirements.ts";
import { useStateHandles } from "./state-handles.ts";
import type { Step } from "./step.ts";

/** For a package whose code is written for an old SDK. */
export const PORT: readonly Step[] = [
  portStrings,
  portServers,
  keepExtraFields,
  portInnerHandlers,
  portHandlerTable,
  portServerResults,
  portHighLevelServers,
  portLowLevelServers,
  portStandalone,
  keepResourceNames,
  portMembers,
  portReflection,
  portUnresolvedMembers,
  portImports,
  checkParameters,
  refuseInstrumentation,
  portTypes,
  portFields,
  portUris,
  portTypeArguments,
  portErrors,
  keepContextVariables,
  noteLimits,
];

/** These leave code that needs nothing alone. The last one comes last because it asks what the others used. */
export const FIXES: readonly Step[] = [
  guardClientReads,
  askInRounds,
  useStateHandles,
  publishNotices,
  replaceRetiredCodes,
  addRoutingHeaders,
  openGates,
  addEndpoints,
  addCacheHints,
  updateRequirements,
];

import { MOVED_MODULES, MOVED_NAMES } from "../../spec/pypi-moves.ts";
import { PYPI_SDKS, type SdkName, SINCE } from "../../spec/pypi-sdks.ts";
import { lockedVersion } from "../manifest/locks.ts";
import { allowsBelow, allowsFrom } from "../manifest/ranges.ts";
import type { Manifest, Requirement } from "../manifest/requirement.ts";
import type { Node } from "../program/node.ts";
import type { Program } from "../program/program.ts";
import { argumentsOf, wrapped } from "../program/syntax.ts";
import { helperSectionOf, isHelperCode } from "../writer/helper-section.ts";
import type { Model } from "./model.ts";
import { LOW_LEVEL, STANDALONE, STANDALONE_CONTEXT } from "./sdk-facts.ts";
import { chainsOf, type SdkImport, sdkImportsOf } from "./spelling.ts";

/** How a package stands with one SDK. */
export interface SdkUse {
  readonly requirements: readonly Requirement[];
  /** An import of it in the server's own code. */
  readonly imported: Node | undefined;
  /** Code that does not run on the versions which serve the revision. */
  readonly oldCode: Node | undefined;
  /** Whether the code fails to start on the versions before those. */
  readonly needsNew: boolean;
  /** Whether the code has to be taken for that of an old version. */
  readonly needsPort: boolean;
  /** Whether the code may be running on a version before this one today. */
  readonly mayPredate: (version: string) => boolean;
  /** Whether a fresh install, short of the versions that serve the revision, gets one before this. */
  readonly predates: (version: string) => boolean;
  /** The same, or the lockfile holds such a version. */
  readonly ranBefore: (version: string) => boolean;
}

const NEW_NAMES = /^mcp_types\b|\.(mcpserver|MCPServer|MCPError|ServerRequestContext)\b|^mcp\.Client$/;
const FASTMCP_2_OPTIONS =
  /^(host|port|debug|log_level|dependencies|description|json_response|stateless_http|\w+_path|on_duplicate_\w+|(in|ex)clude_tags|tool_serializer)$/;

/** `try: import new / except ImportError: import old` runs on both. */
export function isFallbackImport({ module, entry }: SdkImport): boolean {
  const attempt = entry.statement.ancestor("try_statement");
  const siblings = module.imports.filter(({ statement }) => attempt?.contains(statement));
  return siblings.some(({ from, name }) => NEW_NAMES.test(`${from}.${name}`));
}

function isOldName(path: string): boolean {
  const isMovedModule = [...MOVED_MODULES.keys()].some((module) => path.startsWith(`${module}.`));
  return isMovedModule || (MOVED_NAMES.has(path) && path !== "fastmcp.exceptions.McpError");
}

export function sdkUses(
  program: Program,
  model: Model,
  manifests: readonly Manifest[],
  root: string,
): Record<SdkName, SdkUse> {
  const imports = sdkImportsOf(program).filter((found) => !model.isTest(found.module.file));
  const spellings = imports.flatMap((found) => {
    const steps = [{ node: found.entry.statement, path: found.path }, ...chainsOf(program, found).flat()];
    return steps.map((step) => ({ ...step, isOld: isOldName(step.path) && !isFallbackImport(found) }));
  });
  const oldName = (sdk: SdkName): Node | undefined =>
    spellings.find(({ path, isOld }) => isOld && path.startsWith(`${sdk}.`))?.node;
  const hasHelper = program.modules.some((module) => helperSectionOf(module.root));
  const lowLevel = model.handlers.filter(({ server }) => server === LOW_LEVEL);
  const decorator = lowLevel.find(({ role }) => !/^on_|\/|^ping$|^request_handler$/.test(role));
  const isOnlyForNew =
    spellings.some(({ node, path }) => NEW_NAMES.test(path) && node.parent?.type === "module") ||
    (lowLevel.length > 0 && lowLevel.every(({ role }) => role.startsWith("on_")));

  function use(name: SdkName, oldCode: Node | undefined, hasNewCode: boolean, oldCeiling: string | undefined): SdkUse {
    const requirements = manifests.flatMap((manifest) => manifest.requirements.filter((entry) => entry.name === name));
    const allows = (test: typeof allowsFrom, version: string): boolean =>
      requirements.every(({ specifier }) => test(specifier, version));
    const mayBeOld =
      !requirements.some(({ isLinked }) => isLinked) &&
      requirements.some(({ specifier }) => allowsBelow(specifier, PYPI_SDKS[name].serves));
    const locked = lockedVersion(program.snapshot, root, name);
    const predates = (version: string): boolean =>
      !allows(allowsFrom, version) || (oldCeiling !== undefined && !allowsFrom(`<${oldCeiling}`, version));
    return {
      requirements,
      imported: imports.find(({ path }) => path.split(".")[0] === name)?.entry.statement,
      oldCode,
      needsNew: name === "mcp" && oldCode === undefined && isOnlyForNew,
      needsPort: oldCode !== undefined || (mayBeOld && !hasNewCode),
      mayPredate: (version) => allows(allowsBelow, version),
      predates,
      ranBefore: (version) =>
        predates(version) || (locked !== undefined && allows(allowsBelow, version) && !allowsFrom(locked, version)),
    };
  }

  const { twoOnly, removed } = oldFastmcpCode(program, model, hasHelper);
  const hasNewCode =
    hasHelper || spellings.some(({ path }) => NEW_NAMES.test(path)) || (lowLevel.length > 0 && !decorator);
  const hasUnknownOption = twoOnly.some((node) => node.field("name")?.text === "description");
  const ceiling = hasUnknownOption ? SINCE.fastmcpRejectsUnknownOptions : twoOnly[0] && "3";
  const fastmcp = use("fastmcp", twoOnly[0] ?? oldName("fastmcp") ?? removed[0], hasNewCode, ceiling);
  const isOnNewFastmcp = fastmcp.requirements.length > 0 && !fastmcp.needsPort;
  const mcp = use(
    "mcp",
    oldName("mcp") ?? (hasHelper ? undefined : decorator?.registration),
    hasNewCode || isOnNewFastmcp,
    undefined,
  );
  // An old fastmcp brings mcp 1, whose types the code then uses too.
  return { mcp: { ...mcp, needsPort: mcp.needsPort || fastmcp.needsPort }, fastmcp };
}

/** The code that only fastmcp 2 runs, and the uses of what later versions removed. */
function oldFastmcpCode(program: Program, model: Model, hasHelper: boolean): { twoOnly: Node[]; removed: Node[] } {
  const isFromHelper = (call: Node): boolean =>
    program.definitionsOf(call.field("function") ?? call).some(isHelperCode);
  const twoOnly = [
    ...(hasHelper
      ? []
      : model.calls(STANDALONE, "tool").flatMap((call) => argumentsOf(call).keywords.get("enabled") ?? [])),
    ...model.servers.flatMap(({ kind, call }) => {
      const keywords = kind === STANDALONE && !isFromHelper(call) && !hasHelper ? [...argumentsOf(call).keywords] : [];
      return keywords.flatMap(([keyword, node]) => (FASTMCP_2_OPTIONS.test(keyword) ? [node] : []));
    }),
    ...model
      .calls(STANDALONE_CONTEXT, "get_state", "set_state")
      .filter((call) => wrapped(call) === call && call.parent?.type !== "argument_list"),
  ];
  const removed = [
    ...model.members(STANDALONE_CONTEXT, "sample", "list_roots"),
    ...model.members([STANDALONE, "fastmcp.FastMCP"], "as_proxy"),
    ...(hasHelper ? [] : model.members(STANDALONE, "import_server", "add_tool_transformation", "remove_tool")),
  ];
  return { twoOnly, removed };
}

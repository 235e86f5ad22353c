import type { Node } from "../../../src/python/program/node.ts";
import { argumentsOf } from "../../../src/python/program/syntax.ts";
import { isHelperCode } from "../../../src/python/writer/helper-section.ts";
import { CHANGED_PARAMETERS, shortName } from "../../../src/spec/pypi-names.ts";
import { PYPI_SDKS, type SdkName } from "../../../src/spec/pypi-sdks.ts";
import type { StepContext } from "../step.ts";

/** Callables whose every change another step ports or refuses. */
const PORTED_WHOLE =
  /^mcp\.(MCPServer|Server|MCPError|Context\.\w+|ServerSession\.elicit\w*)$|^fastmcp\.Context\.elicit$/;
const PORTED_KEYWORDS =
  /^fastmcp\.FastMCP\.(tool (enabled|exclude_args)|mount prefix)$|^fastmcp\.[\w.]*(prompt|resource|(Prompt|Resource|Template)\.from_function) task$/;

function checkCall({ unported }: StepContext, call: Node, callable: string, sdk: SdkName): void {
  const { keywords, positional, splats } = argumentsOf(call);
  const version = `${sdk} ${PYPI_SDKS[sdk].serves}`;
  for (const change of CHANGED_PARAMETERS.get(callable) ?? []) {
    const [, required, position] = /^\+(\w+):(-?\d+)$/.exec(change) ?? [];
    const gone = PORTED_KEYWORDS.test(`${callable} ${change}`) ? undefined : keywords.get(change);
    const moved = positional[Number(change)];
    if (gone) unported(gone, `${version} has no argument \`${change}\` here.`);
    if (moved) unported(moved, `This position is another parameter's in ${version}. Pass the argument by keyword.`);
    if (required && !keywords.has(required) && !positional[Number(position)] && splats.length === 0)
      unported(call, `${version} needs \`${required}\` here, and does not read it from the environment.`);
  }
}

/** Refuses a call that gives what the new version no longer takes, or lacks what it now needs. */
export function checkParameters(context: StepContext): void {
  const { program, sdks } = context;
  for (const call of program.nodes("call").filter((node) => !isHelperCode(node))) {
    for (const path of program.pathsOf(call.field("function"))) {
      const sdk = /^(fast)?mcp(?=\.)/.exec(path)?.[0] as SdkName | undefined;
      const callable = shortName(path.replace(/\(\)\.__init__$/, ""));
      const isProtocolType = path.startsWith("mcp.types.");
      if (sdk && sdks[sdk].needsPort && !isProtocolType && !PORTED_WHOLE.test(callable))
        checkCall(context, call, callable, sdk);
    }
  }
}

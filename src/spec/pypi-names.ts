import SURFACE from "./pypi-surface.json" with { type: "json" };

// pypi-surface.json compares the installed SDKs, old with new. `npm run surface:pypi` writes it.

/** Splits a list of names at white space. */
export function names(text: string): ReadonlySet<string> {
  return new Set(text.split(/\s+/).filter(Boolean));
}

function tableOf(lists: Readonly<Record<string, string>>): ReadonlyMap<string, ReadonlySet<string>> {
  return new Map(Object.entries(lists).map(([key, text]) => [key, names(text)]));
}

/** Names that the comparison leaves out, since they were another kind of thing, and that serve the same uses. */
const REMADE: Readonly<Record<string, string>> = {
  fastmcp: "__version__",
  "fastmcp.prompts": "Message PromptResult",
  "fastmcp.prompts.base": "Message PromptResult",
  "mcp.server": "ServerRequestContext",
  "mcp.types": "ServerResult",
};

/** By module of the new SDKs, the names that mean what they did. A name that is not here is never assumed to. */
export const SURVIVING_NAMES = tableOf(
  Object.fromEntries(
    Object.entries(SURFACE.names).map(([module, text]) => [module, `${text} ${REMADE[module] ?? ""}`]),
  ),
);

/** How the tables below name a class, a function or a method: "fastmcp.Tool.from_function". */
export function shortName(path: string): string {
  return path.replace(/(?<=^\w+\.)(?:[a-z\d_]+\.)+/, "").replaceAll("()", "");
}

/** The members that the servers and contexts have in every new version. */
export const MEMBERS = tableOf(SURFACE.members);

/** By class, the members that an old version has and a new one lacks. */
export const GONE_MEMBERS = tableOf(SURFACE.goneMembers);

/**
 * By callable: each keyword that is gone, "+name:position" for a parameter that is now required,
 * and the number of positions that keep their meaning if others do not.
 */
export const CHANGED_PARAMETERS = tableOf(SURFACE.changedParameters);

/** The fields of each protocol type, as the wire and mcp 1 spell them. */
export const PROTOCOL_FIELDS = tableOf(SURFACE.fields);

export const STANDARD_LIBRARY = names(SURFACE.standardLibrary);

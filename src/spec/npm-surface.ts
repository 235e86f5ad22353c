import SURFACE from "./npm-surface.json" with { type: "json" };

// `npm run surface:npm` writes that file from the installed SDKs.

const setsOf = (lists: Record<string, string>): ReadonlyMap<string, ReadonlySet<string>> =>
  new Map(Object.entries(lists).map(([key, names]) => [key, new Set(names.split(" "))]));

/** The values and types of each module of version 2. */
export const EXPORTS_OF_V2 = setsOf(SURFACE.exports);

/** Every member, private ones too, that either version gives a "server" or the "protocol" inside it. */
export const SERVER_MEMBERS = setsOf(SURFACE.members);

/** The method of each message, by the name of its schema in version 1. */
export const METHOD_OF_SCHEMA: ReadonlyMap<string, string> = new Map(Object.entries(SURFACE.methodOfSchema));

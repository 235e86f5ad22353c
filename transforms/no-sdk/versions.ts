import { Refused } from "../../src/core/refusal.ts";
import { headOf, textOf } from "../../src/no-sdk/code/tree.ts";
import { quote } from "../../src/no-sdk/model/effects.ts";
import {
  findKeyListing,
  findMetaFilter,
  findVersionChecks,
  findVersionChoice,
} from "../../src/no-sdk/server/versions.ts";
import { type Rewrite, untraced } from "./rewrite.ts";

/** Lets modern versions past the server's own checks of the version header, and on to the gate. */
export function admitModernVersions(rewrite: Rewrite): void {
  const { server, reader, editor, dialect } = rewrite;
  const filter = findMetaFilter(server.flow);
  if (filter)
    throw new Refused("meta-filtered", headOf(filter), `${quote(filter)} leaves \`_meta\` out of each request.`);
  const listing = findKeyListing(server, server.live);
  if (listing)
    throw new Refused("meta-filtered", headOf(listing), `${quote(listing)} would find \`_meta\` among the params.`);
  const choice = findVersionChoice(server, server.live);
  if (choice)
    throw new Refused("handshake-hook", headOf(choice), `${quote(choice)} would take 2026-07-28 for an old version.`);

  for (const { test, version, accepts } of findVersionChecks(server.flow, reader.isHelper)) {
    if (accepts === undefined) throw untraced(test, `${quote(test)} may turn away the version header of 2026-07-28.`);
    const isModern = `${rewrite.helper("isModernVersion", test)}(${textOf(version)})`;
    const joint = accepts ? "or" : "and";
    const isBare =
      test.role === "test" || test.parent?.operator === joint || ["assign", "return"].includes(test.parent?.kind ?? "");
    const start = `${accepts ? "" : dialect.not}${isModern} ${dialect[joint]} `;
    editor.wrap(test, isBare ? start : `(${start}`, isBare ? "" : ")");
  }
}

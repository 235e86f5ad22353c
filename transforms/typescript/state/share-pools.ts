import { scopesOf } from "../../../src/typescript/program/scopes.ts";
import { fileOf } from "../../../src/typescript/program/syntax.ts";
import { madePerSession } from "../../../src/typescript/proofs/lifetimes.ts";
import { proveSharedPool } from "../../../src/typescript/proofs/shared-pools.ts";
import { withComments } from "../../../src/typescript/writer/layout.ts";
import type { StepContext } from "../step.ts";

/** Moves a pool that each session made, and that depends on no caller, to the top of its file. */
export function sharePools(context: StepContext): void {
  const { program, model, writer } = context;
  const pools = model.entries.flatMap((entry) => madePerSession(context, entry)).filter(({ kind }) => kind === "pool");
  const moved = new Set<string>();
  for (const call of new Set(pools.map((pool) => pool.node))) {
    const proof = proveSharedPool(program, call);
    if (!proof) continue;
    const { declaration, name, place } = proof;
    const { bindings, unresolved } = scopesOf(place.getSourceFile());
    const isTaken =
      bindings.some((other) => other.name === name.text && other.scope === place.parent) ||
      unresolved.some(({ text }) => text === name.text) ||
      moved.has(`${fileOf(place)} ${name.text}`);
    if (isTaken) continue;
    moved.add(`${fileOf(place)} ${name.text}`);
    writer.insertBefore(place, [withComments(declaration), "\n"]);
    writer.removeStatement(declaration);
  }
}

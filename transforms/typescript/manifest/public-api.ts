import type { JsonFile } from "../../../src/typescript/manifest/package-json.ts";
import type { Analysis } from "../../../src/typescript/model/analysis.ts";
import { v1Subpath } from "../../../src/typescript/model/sdk-exports.ts";
import { moduleResolver } from "../../../src/typescript/program/resolve-module.ts";
import { hasRole } from "../../../src/typescript/program/sdk-roles.ts";
import { descendants, hasModifier, memberName } from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import type { Value } from "../../../src/typescript/program/values.ts";

const NAMED = 3;

/** Whoever imports a published package's server, or passes it one, must move to the new SDK with it. */
export function breakingChangeNote(before: Analysis, { file, data }: JsonFile): string[] {
  if (data.private === true || typeof data.name !== "string" || !(data.main ?? data.exports)) return [];
  const resolveModule = moduleResolver(before.snapshot);
  const subpaths = Object.keys(data.exports ?? {}).filter((key) => key.startsWith("./") && !key.includes("*"));
  const files = ["", ...subpaths.map((key) => key.slice(1))].flatMap(
    (subpath) => resolveModule(`${String(data.name)}${subpath}`, file) ?? [],
  );
  const names = [...new Set(files)]
    .flatMap((path) => before.program.valuesIn({ kind: "module", file: path }))
    .flatMap((value) => (showsSdk(before, value) ? `\`${nameOf(value)}\`` : []));
  const distinct = [...new Set(names)];
  if (distinct.length === 0) return [];
  const listed = distinct.slice(0, NAMED).join(", ") + (distinct.length > NAMED ? " and more" : "");
  return [
    `${data.name} exports ${listed} with types of the SDK, which are now those of version 2. That is a breaking change for whoever imports it: release a new major version.`,
  ];
}

function nameOf(value: Value): string {
  const node = value.kind === "sdk" ? value.site : "node" in value ? value.node : undefined;
  const declaration = node && ts.findAncestor(node, (one) => ts.isStatement(one) || ts.isVariableDeclaration(one));
  return (declaration && memberName(declaration)) ?? "default";
}

function showsSdk({ program }: Analysis, value: Value): boolean {
  const isServer = (one: Value): boolean => hasRole(one, "server", "protocol", "transport");
  const namesSdk = (type: ts.Node | undefined): boolean =>
    type !== undefined &&
    descendants(type, ts.isIdentifier).some((name) =>
      program.externalsOf(name).some(({ module }) => v1Subpath(module) !== undefined),
    );
  const isInSignature = (fn: ts.SignatureDeclaration): boolean =>
    namesSdk(fn.type) ||
    fn.parameters.some(({ name, type }) => namesSdk(type) || program.valuesOf(name).some(isServer));
  if (value.kind === "function") return isInSignature(value.node) || program.returnedBy(value.node).some(isServer);
  if (value.kind !== "class") return isServer(value);
  const shown = value.node.members.filter((member) => !hasModifier(member, ts.SyntaxKind.PrivateKeyword));
  return (
    namesSdk(value.node.heritageClauses?.[0]) ||
    shown.some((member) =>
      ts.isFunctionLike(member) ? isInSignature(member) : ts.isPropertyDeclaration(member) && namesSdk(member.type),
    )
  );
}

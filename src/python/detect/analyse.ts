import type { Finding } from "../../core/finding.ts";
import type { MigrationOptions } from "../../core/plan.ts";
import { refuse } from "../../core/refusal.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { isSdk } from "../../spec/pypi-sdks.ts";
import { DETECTORS } from "./index.ts";
import type { Manifest } from "../manifest/requirement.ts";
import { type Analysis, finding } from "../model/analysis.ts";
import { Model } from "../model/model.ts";
import { sdkUses } from "../model/versions.ts";
import { type Package, readManifest } from "../model/packages.ts";
import { strictSyntaxError } from "../program/strict.ts";
import { mayDispatch, mayUseSdk, type Workspace } from "../model/workspace.ts";

export function analyse(
  workspace: Workspace,
  snapshot: Snapshot,
  { root, files, manifests: paths }: Package,
  options: MigrationOptions,
): Analysis {
  const program = workspace.program(snapshot, files);
  const model = new Model(program, root);
  const manifests = withoutLocks(paths.map((file) => readManifest(workspace, snapshot, file)));
  return { root, files, options, program, model, manifests, sdks: sdkUses(program, model, manifests, root) };
}

/** Empties the frozen lists that are made from another manifest. */
function withoutLocks(manifests: readonly Manifest[]): readonly Manifest[] {
  const isDeclared = manifests.some(
    ({ file, requirements }) =>
      /(pyproject\.toml|setup\.(py|cfg)|\.in)$/.test(file) &&
      requirements.some(({ name, isOptional }) => isSdk(name) && !isOptional),
  );
  return manifests.map((manifest) => (isDeclared && manifest.isFrozen ? { ...manifest, requirements: [] } : manifest));
}

/** A package that only calls servers, or only borrows the SDK's types, is not ours to judge. */
export function holdsSdkServer({ model }: Analysis): boolean {
  return model.servers.length > 0 || model.unmadeClasses.length > 0 || model.handlers.length > 0;
}

export function findingsOf(analysis: Analysis): Finding[] {
  const found = holdsSdkServer(analysis) ? DETECTORS.flatMap((detect) => detect(analysis)) : [];
  const distinct = new Map(found.map((one) => [`${one.rule} ${one.file} ${one.start}`, one]));
  return [...distinct.values(), ...unanalysed(analysis)];
}

function unanalysed(analysis: Analysis): Finding[] {
  const { program, files, manifests } = analysis;
  const { snapshot } = program;
  const mayHoldMcp = (text: string | undefined): boolean => text === undefined || mayUseSdk(text) || mayDispatch(text);
  const faults = [
    ...files.flatMap((file) => {
      const { cause, glimpse } = snapshot.unreadable(file) ?? {};
      return cause ? [{ file, start: 0, end: 0, cause, matters: mayHoldMcp(glimpse) }] : [];
    }),
    ...program.modules.flatMap(({ fault, text }) => {
      // Tree-sitter lacks a few forms that Python has, such as defaults for type parameters. It reads on after them.
      const isValid = fault?.cause.includes("syntax") && strictSyntaxError(text) === undefined;
      return fault && !isValid ? [{ ...fault, matters: mayHoldMcp(text) }] : [];
    }),
    ...manifests.flatMap(({ file, fault }) => {
      const text = snapshot.read(file) ?? snapshot.unreadable(file)?.glimpse;
      return fault
        ? [{ file, start: 0, end: 0, cause: fault, matters: text?.includes("mcp") ?? holdsSdkServer(analysis) }]
        : [];
    }),
  ];
  return faults.map(({ cause, matters, ...at }) => {
    const refusal = matters
      ? refuse("unreadable-file", at, "It may hold MCP code, which would have to move with the rest.")
      : undefined;
    return finding("not-analysed", matters ? "error" : "note", at, `This file was not analysed: ${cause}.`, refusal);
  });
}

import type { Snapshot } from "../../core/snapshot.ts";
import { isTestFile } from "../../core/test-files.ts";
import { isSdk, PYPI_SDKS } from "../../spec/pypi-sdks.ts";
import { allowsBelow } from "../manifest/ranges.ts";
import { type Package, readManifest } from "./packages.ts";
import { mayUseSdk, needsLook, type Workspace } from "./workspace.ts";

/** Whether a manifest rules out the old versions of an SDK. Such a package is seldom rewritten. */
export function requiresNewSdk(workspace: Workspace, snapshot: Snapshot, { manifests }: Package): boolean {
  return manifests
    .flatMap((file) => readManifest(workspace, snapshot, file).requirements)
    .some(({ name, specifier }) => isSdk(name) && !allowsBelow(specifier, PYPI_SDKS[name].serves));
}

/** Leaves out the tests that only import the server's code, unless what is read imports them in turn. */
export function withoutDistantTests(workspace: Workspace, snapshot: Snapshot, pkg: Package): Package {
  const { layout } = workspace;
  const isDistant = (file: string): boolean => isTestFile(file, pkg.root) && !needsLook(snapshot, file);
  const near = new Set(workspace.connected(snapshot, pkg.files, layout, mayUseSdk, isDistant));
  const distant = new Set(workspace.connected(snapshot, pkg.files, layout).filter((file) => !near.has(file)));
  return distant.size > 0 ? { ...pkg, files: pkg.files.filter((file) => !distant.has(file)) } : pkg;
}

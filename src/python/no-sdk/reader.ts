import type { Span } from "../../core/edits.ts";
import type { Flow } from "../../no-sdk/code/flow.ts";
import type { Files } from "../../no-sdk/code/modules.ts";
import {
  ancestorsOf,
  calledName,
  child,
  childrenAs,
  contains,
  enclosing,
  type Node,
  nodesIn,
  type Source,
  visibleAt,
} from "../../no-sdk/code/tree.ts";
import type { Host, Reader } from "../../no-sdk/language.ts";
import { PYPI } from "../../spec/effects/libraries.ts";
import { Layout } from "../program/layout.ts";
import { Module } from "../program/module.ts";
import type { Parse } from "../program/parser.ts";
import { HELPER_MODULE, helperSectionOf } from "../writer/helper-section.ts";
import { lowerPython } from "./lower.ts";

const FRAMEWORKS: ReadonlyMap<string, Host["kind"]> = new Map([
  ["fastapi", "starlette"],
  ["starlette", "starlette"],
  ["aiohttp", "aiohttp"],
  ["django", "django"],
  ["flask", "flask"],
  ["quart", "flask"],
]);

export function pythonReader(files: readonly string[], parse: Parse): Reader {
  const lowered = new Map<string, { text: string; source: Source | undefined }>();
  const sections = new WeakMap<Source, Span | undefined>();
  const lower = (file: string, text: string): Source | undefined => {
    if (lowered.get(file)?.text !== text) {
      const parsed = parse(file, text);
      const source = parsed.fault ? undefined : lowerPython(Module.of(parsed));
      if (source) sections.set(source, helperSectionOf(parsed.root));
      lowered.set(file, { text, source });
    }
    return lowered.get(file)?.source;
  };
  return {
    isHelper(node) {
      const section = sections.get(node.source);
      return section !== undefined && contains(section, node);
    },
    hostAt,
    load(snapshot) {
      const created = snapshot.changes().flatMap(({ file }) => (file.endsWith(`${HELPER_MODULE}.py`) ? [file] : []));
      const paths = [...new Set([...files, ...created])];
      const sources = paths.flatMap((file) => lower(file, snapshot.read(file) ?? "") ?? []);
      return pythonFiles(sources, new Layout(paths));
    },
  };
}

export function pythonFiles(sources: readonly Source[], layout: Layout): Files {
  return {
    libraries: PYPI,
    sources,
    resolve(specifier, from, member) {
      const joint = member === undefined || specifier.endsWith(".") ? "" : ".";
      return layout.resolve(`${specifier}${joint}${member ?? ""}`, from)?.file;
    },
  };
}

function hostAt(place: Node, flow: Flow): Host | undefined {
  const functions = [place, ...ancestorsOf(place)].filter(({ kind }) => kind === "function");
  if (functions.length === 0) return undefined;
  if (isRequestHandler(enclosing(place, "class"), flow))
    return { kind: "http.server", headers: "self.headers", response: "self" };

  const frameworkOf = (nodes: readonly Node[]): Host["kind"] | undefined =>
    nodes
      .map(({ kind, value }) => (kind === "specifier" ? FRAMEWORKS.get(String(value).split(".")[0] ?? "") : undefined))
      .find(Boolean);
  const own = functions.flatMap((fn) => nodesIn(fn));
  for (const { name, definitions } of visibleAt(place).values()) {
    const specifier = definitions[0]?.parent;
    const isFlask =
      specifier?.kind === "specifier" && frameworkOf([specifier]) === "flask" && own.some((node) => node.name === name);
    if (isFlask && specifier.name === "request") return { kind: "flask", headers: `${name}.headers` };
    if (isFlask && specifier.name === "*") return { kind: "flask", headers: `${name}.request.headers` };
  }
  const kind = frameworkOf(place.source.nodes) ?? frameworkOf(flow.nodes);
  for (const parameter of functions.flatMap((fn) => childrenAs(fn, "parameter"))) {
    const name = child(parameter, "target")?.name;
    const keys = flow
      .valuesOf(parameter)
      .flatMap((value) => (value.origin.kind === "parameter" && !value.parent ? value.keys : []));
    const types = childrenAs(parameter, "type").flatMap((type) => nodesIn(type).map((node) => node.name));
    // FastAPI hands a route its response too, which has `headers` as well.
    if (types.includes("Response")) continue;
    const isAnnotated = types.includes("Request");
    const isRead =
      !keys.includes("params") && ["json", "body", "text", "read", "headers"].some((key) => keys.includes(key));
    if (kind && kind !== "flask" && (isAnnotated || isRead)) return { kind, headers: `${name}.headers` };
    if (keys.includes("body") && place.source.nodes.some((node) => node.name === "statusCode"))
      return { kind: "lambda", headers: `${name}.get("headers") or {}` };
  }
  const isRoute = functions.some((fn) =>
    childrenAs(fn, "decorator").some((decorator) => /^(post|api_route)$/.test(calledName(decorator))),
  );
  return kind === "starlette" && isRoute ? { kind, headers: undefined } : undefined;
}

function isRequestHandler(definition: Node | undefined, flow: Flow): boolean {
  return childrenAs(definition, "base").some((base) => {
    const own = flow.modules.definitionOf(base);
    return own.kind === "class"
      ? own !== definition && isRequestHandler(own, flow)
      : (own.name ?? "").endsWith("HTTPRequestHandler");
  });
}

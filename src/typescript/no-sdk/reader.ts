import type { Flow } from "../../no-sdk/code/flow.ts";
import { ancestorsOf, child, childrenAs, type Node, nodesIn, type Source } from "../../no-sdk/code/tree.ts";
import type { Host, Reader } from "../../no-sdk/language.ts";
import { NPM } from "../../spec/effects/libraries.ts";
import { parseSource } from "../program/parse.ts";
import { moduleResolver } from "../program/resolve-module.ts";
import { isHelperFile } from "../writer/helper-file.ts";
import { lowerTypeScript } from "./lower.ts";

const NODE_RESPONSE = ["writeHead", "setHeader", "end", "statusCode", "sendStatus", "status", "json"];

export function typeScriptReader(files: readonly string[]): Reader {
  const lowered = new Map<string, { text: string; source: Source | undefined }>();
  const lower = (file: string, text: string): Source | undefined => {
    if (lowered.get(file)?.text !== text) {
      const parsed = parseSource(file, text);
      lowered.set(file, { text, source: "tree" in parsed ? lowerTypeScript(parsed.tree) : undefined });
    }
    return lowered.get(file)?.source;
  };
  return {
    isHelper: ({ file }) => isHelperFile(file),
    hostAt,
    load(snapshot) {
      const resolve = moduleResolver(snapshot);
      const created = snapshot.changes().flatMap(({ file }) => (isHelperFile(file) ? [file] : []));
      const sources = [...new Set([...files, ...created])].flatMap(
        (file) => lower(file, snapshot.read(file) ?? "") ?? [],
      );
      return {
        libraries: NPM,
        sources,
        resolve: (specifier, from, member) => (member === undefined ? resolve(specifier, from) : undefined),
      };
    },
  };
}

/** A framework shows in what the project does with the parameters that it is handed. */
function hostAt(place: Node, flow: Flow): Host | undefined {
  for (const fn of [place, ...ancestorsOf(place)].filter(({ kind }) => kind === "function")) {
    const parameters = childrenAs(fn, "parameter").flatMap((parameter) => {
      const values = flow.valuesOf(parameter).filter(({ origin, parent }) => origin.kind === "parameter" && !parent);
      const name = child(parameter, "target")?.name;
      const position = childrenAs(values[0]?.origin.parent, "parameter").findIndex((one) => one === values[0]?.origin);
      const uses = (...keys: string[]): boolean => values.some((value) => keys.some((key) => value.keys.includes(key)));
      return name !== undefined && values.length > 0
        ? [{ name, position, uses, givenTo: values[0]?.origin.parent }]
        : [];
    });
    const request = parameters.find(({ position }) => position === 0);
    const response = parameters.find(({ position, uses }) => position === 1 && uses(...NODE_RESPONSE, "code", "send"));
    if (response) {
      const imports = (name: string): boolean =>
        flow.nodes.some(({ kind, value }) => (kind === "import" || kind === "literal") && value === name);
      const kind =
        response.uses("code") || (imports("fastify") && !response.uses("writeHead", "json")) ? "fastify" : "node";
      const fallback = `${response.name}.${kind === "node" ? "req" : "request"}`;
      return { kind, headers: `${request?.name ?? fallback}.headers`, response: response.name };
    }
    if (!request) continue;
    const { name, uses, givenTo } = request;
    if (uses("status", "body") && uses("request")) return { kind: "koa", headers: `${name}.headers`, response: name };
    if (uses("req") && uses("json", "body", "text")) return { kind: "fetch", headers: `${name}.req.raw.headers` };
    if (uses("json", "text", "arrayBuffer")) return { kind: "fetch", headers: `${name}.headers` };
    const setsStatusCode =
      givenTo &&
      nodesIn(givenTo.source.nodes[0] ?? givenTo).some((node) => node.kind === "entry" && node.name === "statusCode");
    if (uses("body") && setsStatusCode) return { kind: "lambda", headers: `${name}.headers` };
  }
  return undefined;
}

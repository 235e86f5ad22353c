import { ancestorsOf, child, entriesOf, isTopLevel, type Node, nodesIn, textOf } from "../../src/no-sdk/code/tree.ts";
import type { Server } from "../../src/no-sdk/server/server.ts";
import { importBeside } from "./imports.ts";
import { lineStartOf, marginOf } from "./layout.ts";
import type { Rewrite } from "./rewrite.ts";

const NAME = "SERVER_INFO";

function serverInfoOf({ answer, flow }: Server): Node | undefined {
  return child(answer && entriesOf(answer).find((entry) => flow.modules.keyOf(entry) === "serverInfo"), "value");
}

/** Moves the server's name and version into a constant, since each result now tells them. Returns whether it did. */
export function nameServerInfo({ server, editor, dialect }: Rewrite): boolean {
  const info = serverInfoOf(server);
  const top = info && ancestorsOf(info).find(({ parent }) => parent?.kind === "module");
  if (info?.kind !== "object" || !top || info.source.variables.some(({ name }) => name === NAME)) return false;
  const isFixed = (node: Node): boolean => {
    const { kind, variable } = node;
    if (kind !== "name") return ["object", "entry", "literal", "member", "template"].includes(kind);
    return (
      variable !== undefined &&
      isTopLevel(variable, node.source) &&
      variable.definitions.every(({ end }) => end < top.start)
    );
  };
  if (!nodesIn(info).every(isFixed)) return false;

  const text = textOf(info).replaceAll(`\n${marginOf(info)}`, "\n");
  const isElsewhere = server.receivers.some(({ origin }) => origin.file !== info.file);
  const isExported = isElsewhere && !dialect.isIndented && top.operator === "export";
  const gap = info.source.text.slice(0, lineStartOf(top)).endsWith("\n\n\n") ? "\n\n" : "\n";
  editor.insertBefore(top, `${isExported ? "export " : ""}${dialect.declare(NAME, text)}${gap}`);
  editor.replace(info, NAME);
  return true;
}

/** The last argument of a helper that completes a result. It is empty where the server's name is out of reach. */
export function serverInfoArgument(rewrite: Rewrite, at: Node): string {
  const { server, reader, notes } = rewrite;
  const info = serverInfoOf(server);
  const isRepeatable = info && !textOf(info).includes("\n") && nodesIn(info).every(({ kind }) => kind !== "call");
  // A helper that an earlier release wrote takes no such argument.
  const isOutdated = server.flow.nodes.some(
    (node) =>
      node.kind === "function" &&
      /^complete_?result$/i.test(node.name ?? "") &&
      reader.isHelper(node) &&
      !/server_?info/i.test(textOf(node)),
  );
  if (
    isRepeatable &&
    !isOutdated &&
    (rewrite.isVisible(info, at) || (info.kind === "name" && importBeside(rewrite, info, at)))
  )
    return `, ${textOf(info)}`;
  if (info)
    notes.push(
      "Some results do not name the server in `_meta`, since its `serverInfo` is not in scope where they are sent.",
    );
  return "";
}

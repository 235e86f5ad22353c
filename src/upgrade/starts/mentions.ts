import { parse as parseDotenv } from "dotenv";
import { parse as parseJsonc } from "jsonc-parser";
import { parse as parseYaml } from "yaml";
import type { Variables } from "../ecosystems/ecosystem.ts";
import { entriesAt, type Folder, listAt, tableAt, textAt, textsAt, valueAt } from "../ecosystems/folder.ts";
import { withoutAssignments, wordsOf } from "../ecosystems/words.ts";

/** What one of a project's files says of how its server starts. Nothing in it is run as it stands. */
export interface Mention {
  readonly source: string;
  /** A command for someone else's machine, such as `npx -y tides --metric`. */
  readonly words?: readonly string[];
  /** Arguments for the package's program, whatever that is called. */
  readonly args?: readonly string[];
  /** Example values, empty where there is none. */
  readonly env: Variables;
  readonly url?: string;
}

type Reader = (text: string) => Omit<Mention, "source">[];

function serverJson(text: string): ReturnType<Reader> {
  return listAt(parseJsonc(text), "packages").map((entry) => {
    const required = (...keys: string[]): unknown[] =>
      keys
        .flatMap((key) => listAt(entry, key))
        .filter((input) => ["isRequired", "is_required", "value"].some((key) => valueAt(input, key)));
    const example = (input: unknown): string => textAt(input, "value") ?? textAt(input, "default") ?? "";
    const args = required("packageArguments", "package_arguments").flatMap((input) => [
      ...(textAt(input, "type") === "named" ? [(textAt(input, "name") ?? "").replace(/^(?!-)/, "--")] : []),
      example(input) || `<${textAt(input, "valueHint") ?? "value"}>`,
    ]);
    const variables = required("environmentVariables", "environment_variables");
    const env = Object.fromEntries(variables.map((input) => [textAt(input, "name") ?? "", example(input)]));
    return { args, env, url: textAt(entry, "transport", "url") };
  });
}

/** Its command is the source of a function, which is read and never called. */
function smithery(text: string): ReturnType<Reader> {
  const source = textAt(parseYaml(text, { logLevel: "silent" }), "startCommand", "commandFunction") ?? "";
  const [, program = ""] = /command["']?\s*:\s*["'`]([^"'`]+)/.exec(source) ?? [];
  const [, list = ""] = /args["']?\s*:\s*\[([^\]]*)/.exec(source) ?? [];
  const args = [...list.matchAll(/(["'`])(.*?)\1|config\.(\w+)/g)].map(([, , word, key]) => word ?? `<${key}>`);
  const variables = [...source.matchAll(/\b([A-Z][A-Z\d_]+)["']?\s*[:=]\s*(?:["']([^"']*)["'])?/g)];
  return [
    { words: [program, ...args], env: Object.fromEntries(variables.map(([, name, value]) => [name, value ?? ""])) },
  ];
}

function dockerfile(text: string): ReturnType<Reader> {
  const lastStage =
    text
      .replaceAll(/\\\n/g, " ")
      .split(/^FROM /im)
      .at(-1) ?? "";
  const all = (instruction: string): string[] =>
    lastStage.match(new RegExp(`(?<=^${instruction} +)\\S.*`, "gim")) ?? [];
  const wordsIn = (line = ""): string[] => (line.startsWith("[") ? textsAt(parseJsonc(line)) : wordsOf(line));
  const assignments = all("ENV").flatMap((line) => wordsOf(line.replace(/^(\w+) +/, "$1=")));
  const command = [...wordsIn(all("ENTRYPOINT").at(-1)), ...wordsIn(all("CMD").at(-1))];
  const script = command[1] === "-c" ? wordsOf(command[2] ?? "") : command;
  return [withoutAssignments([...assignments.filter((word) => /^\w+=/.test(word)), ...script])];
}

function readme(text: string): ReturnType<Reader> {
  // From the key on, since many examples leave out the braces around it. The parser stops where the object does.
  const blocks = [...text.matchAll(/"(?:mcpServers|servers)"\s*:\s*(?=(\{[^`]*))/g)];
  return blocks
    .flatMap(([, block = ""]) => entriesAt(parseJsonc(block)))
    .map(([, server]) => {
      const words = [...wordsOf(textAt(server, "command") ?? ""), ...textsAt(server, "args")];
      const passed = words.filter((_, index) => words[0] === "docker" && words[index - 1] === "-e");
      const env = {
        ...parseDotenv(passed.map((word) => word.replace(/^\w+$/, "$&=")).join("\n")),
        ...tableAt(server, "env"),
      };
      return { words, env, url: textAt(server, "url") };
    });
}

/** The most trusted first. */
const READERS: readonly (readonly [RegExp, Reader])[] = [
  [/^(\.?env[._-](example|sample|template|dist)|(example|sample)\.env)$/, (text) => [{ env: parseDotenv(text) }]],
  [/^server\.json$/, serverJson],
  [/^readme(\.(md|rst|txt))?$/i, readme],
  [/^smithery\.ya?ml$/, smithery],
  [/^Dockerfile$/, dockerfile],
];

export function mentionsIn(folder: Folder): Mention[] {
  const files = folder.files();
  return READERS.flatMap(([name, read]) =>
    files
      .filter((file) => name.test(file))
      .flatMap((source) => {
        try {
          return read(folder.read(source) ?? "").map((mention) => ({ ...mention, source }));
        } catch {
          // These files only give hints, and the server does not need them to be well formed.
          return [];
        }
      }),
  );
}

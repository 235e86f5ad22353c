import { existsSync } from "node:fs";
import { PORT_PLACEHOLDER } from "../../verify/index.ts";
import { isServersOwn, placeholderFor, SECRET } from "./placeholders.ts";
import { GIVEN, loopbackUrl, type Start } from "./start.ts";

/** A start that failed, and what is known beside it. */
export interface Miss {
  readonly start: Start;
  /** The error, with the server's last words. */
  readonly message: string;
  /** The starts that failed before it, for the same command. */
  readonly earlier: readonly Start[];
  readonly code: string;
  readonly paths: readonly string[];
}

type Remedy = (miss: Miss) => Partial<Start> | undefined;

const missingVariables: Remedy = ({ start, message, earlier, code }) => {
  // pydantic names a missing setting in lower case, on a line of its own.
  const fields = message.match(/\w+(?=\n\s+Field required)/g) ?? [];
  const prefix = /env_prefix["']?\s*[=:]\s*["'](\w+)/.exec(code)?.[1] ?? "";
  const named = (message.match(/\b[A-Z][A-Z\d]*(_[A-Z\d]+)+\b/g) ?? []).filter((name) => code.includes(name));
  const missing = [...named, ...fields.map((field) => (prefix + field).toUpperCase())].filter(
    (name) => isServersOwn(name) && ![start, ...earlier].some(({ placeholders }) => name in placeholders),
  );
  if (missing.length === 0) return undefined;
  return {
    placeholders: { ...start.placeholders, ...Object.fromEntries(missing.map((name) => [name, placeholderFor(name)])) },
  };
};

const otherPort: Remedy = ({ start: { url }, message }) => {
  const [said = "", lastWords = ""] = message.split("stderr:");
  const port = /(?:(?:localhost|0\.0\.0\.0|127\.0\.0\.1):|\bport:? )(\d{4,5})\b/i.exec(lastWords)?.[1];
  if (!url || !port || !said.includes("did not listen") || said.includes(`:${port}`)) return undefined;
  return { url: loopbackUrl(port, pathOf(url)) };
};

const otherPath: Remedy = ({ start: { url }, message, paths }) => {
  const next = url && /\b(404|405|307)\b|Not Found|Cannot POST/.test(message) && paths[paths.indexOf(pathOf(url)) + 1];
  return next ? { url: url.slice(0, -pathOf(url).length) + next } : undefined;
};

/** A server that guards itself with a variable accepts that variable's placeholder. */
const credentials: Remedy = ({ start, message, earlier }) => {
  if (!start.url || !/\b40[13]\b|unauthori[sz]ed|forbidden/i.test(message)) return undefined;
  const isOwnGuard = (name: string): number => Number(/MCP|AUTH|BEARER|SERVER/.test(name));
  const secret = Object.entries(start.placeholders)
    .filter(([name]) => SECRET.test(name))
    .toSorted(([a], [b]) => isOwnGuard(b) - isOwnGuard(a))
    .map(([, value]) => value)
    .find(
      (value) => /^[ -~]+$/.test(value) && ![start, ...earlier].some(({ headers }) => headers?.["x-api-key"] === value),
    );
  const token = secret ?? (start.headers ? undefined : placeholderFor("token"));
  return token ? { headers: { authorization: `Bearer ${token}`, "x-api-key": token } } : undefined;
};

/** An optional setting, once set, may ask for a file or a service. */
const rejectedPlaceholders: Remedy = ({ start, message }) => {
  const all = Object.entries(start.placeholders);
  const isNamed = ([name, value]: [string, string]): boolean =>
    message.toUpperCase().includes(name) || (value.length > 8 && message.includes(value));
  const named = all.filter(isNamed);
  // Two that are named together may exclude each other, and the server then needs one of them.
  const dropped = named.length === 2 ? named.slice(1) : named;
  const kept = all.filter((each) => (named.length > 0 ? !dropped.includes(each) : SECRET.test(each[0])));
  const hasCrashed = /exited with code [1-9]/.test(message);
  return hasCrashed && kept.length < all.length ? { placeholders: Object.fromEntries(kept) } : undefined;
};

/** A README's example may name a folder of someone else's machine. */
const missingFolders: Remedy = ({ start: { command, source }, message }) => {
  const isMissing = (word: string, index: number): boolean =>
    index > 0 && word.startsWith("/") && message.includes(word) && !existsSync(word);
  const mayChange = source !== GIVEN && /exited with code [1-9]/.test(message) && command.some(isMissing);
  return mayChange ? { command: command.map((word, index) => (isMissing(word, index) ? "." : word)) } : undefined;
};

function pathOf(url: string): string {
  return new URL(url.replaceAll(PORT_PLACEHOLDER, "1")).pathname;
}

/** The same command, changed as the failure suggests. Undefined if it suggests nothing. */
export function secondGuess(miss: Miss): Start | undefined {
  if (/Cannot find (module|package)|No module named/.test(miss.message)) return undefined;
  for (const remedy of [missingFolders, missingVariables, otherPort, credentials, otherPath, rejectedPlaceholders]) {
    const change = remedy(miss);
    if (change) return { ...miss.start, ...change };
  }
  return undefined;
}

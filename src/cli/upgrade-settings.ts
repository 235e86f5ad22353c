import { resolve } from "node:path";
import { Failure } from "../core/failure.ts";
import type { Config } from "../engine/config.ts";
import type { GivenServer, Settings } from "../upgrade/settings.ts";
import { DEFAULT_CHECK_TIMEOUT_S, type UpgradeFlags } from "./upgrade-flags.ts";
import { DEFAULT_SETUP_TIMEOUT_S, DEFAULT_TIMEOUT_S, type ServerFlags } from "./verify-flags.ts";
import { targetFrom } from "./verify-target.ts";

/** The message never quotes the text, which may be a token. */
function assignments(flag: string, texts: readonly string[] = []): Record<string, string> {
  return Object.fromEntries(
    texts.map((text, index) => {
      const [, name, value] = /^([\w:.-]+)=(.*)$/s.exec(text) ?? [];
      if (name === undefined)
        throw new Failure(`${flag} number ${index + 1} must read NAME=${flag === "--env" ? "VALUE" : "COMMAND"}.`);
      return [name, value ?? ""];
    }),
  );
}

/** Checks the parts as `verify` does. Those that are not given are worked out later, so stand-ins take their place here. */
function givenServer(command: readonly string[], { url = [], legacyPath, header, call }: ServerFlags): GivenServer {
  const hasCommand = command.length > 0;
  const urls = !hasCommand && url.length === 0 ? ["http://127.0.0.1/"] : url;
  const { headers, calls } = targetFrom(hasCommand ? command : ["server"], { url: urls, legacyPath, header, call });
  return {
    command: hasCommand ? command : undefined,
    url: url[0],
    legacyPath,
    headers: header && headers,
    calls: call && calls,
  };
}

function configuredServers({ verify, folder }: Config): GivenServer[] {
  return (verify?.servers ?? []).map(({ entry, command = [], url, legacyPath, headers, env, calls }, index) => {
    const header = headers && Object.entries(headers).map(([name, value]) => `${name}: ${value}`);
    try {
      const server = givenServer(command, { url: url === undefined ? [] : [url], legacyPath, header, call: calls });
      return { ...server, env, entry: entry && resolve(folder, entry) };
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      throw new Failure(`Server number ${index + 1} of "verify" in the configuration is wrong. ${error.message}`);
    }
  });
}

export function settingsFrom(command: readonly string[], flags: UpgradeFlags, config: Config): Settings {
  const { verify: configured = {} } = config;
  const { url, legacyPath, header, call, confine, keep, maxToolTokens } = flags;
  const describesServer = command.length > 0 || [url, legacyPath, header, call].some(Boolean);
  return {
    manager: flags.manager ?? configured.manager,
    install: flags.install ?? configured.install,
    trustsInstall: flags.install !== undefined,
    build: flags.build ?? configured.build,
    checks: { ...configured.checks, ...assignments("--check", flags.check) },
    formatter: flags.formatter ?? configured.formatter,
    env: { ...configured.env, ...assignments("--env", flags.env) },
    servers: configuredServers(config),
    flagged: describesServer ? givenServer(command, { url, legacyPath, header, call }) : undefined,
    exercise: flags.exercise && configured.exercise,
    timeout: flags.timeout ?? configured.timeout ?? DEFAULT_TIMEOUT_S,
    setupTimeout: flags.setupTimeout ?? configured.setupTimeout ?? DEFAULT_SETUP_TIMEOUT_S,
    checkTimeout: flags.checkTimeout ?? configured.checkTimeout ?? DEFAULT_CHECK_TIMEOUT_S,
    maxToolTokens,
    confine,
    keep,
  };
}

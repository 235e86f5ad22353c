import { anyOf, type CallEffect, type EffectTable } from "./effect.ts";

// A name is the module, a colon, and the way from its default export: "axios:create().request", "global:JSON.parse".

export const NPM_CALLS: EffectTable<CallEffect> = [
  [
    "log",
    anyOf(
      /global:(console\.\w+|process\.std(err|out)\.write)/,
      /(pino|winston|bunyan|debug|loglevel|log4js|consola|signale|npmlog|tslog):.*/,
      /(dd-trace|prom-client|posthog-node|mixpanel|applicationinsights|newrelic):.*/,
      /@(segment|amplitude|opentelemetry|sentry)\/.*/,
    ),
  ],
  [
    "fetch",
    anyOf(
      /global:(globalThis\.)?fetch/,
      /(node-fetch|cross-fetch|undici|axios|got|ky):(|fetch|request|create\(\)(\.request)?)/,
    ),
  ],
  [
    "action",
    anyOf(
      /global:(setTimeout|setInterval|setImmediate|eval|Worker|WebSocket)/,
      /global:process\.(exit|kill|chdir|on|once|send|nextTick)/,
    ),
  ],
  [
    "pure",
    anyOf(
      /global:(JSON|Math|Object|Array|String|Number|Boolean|BigInt|Symbol|Date|RegExp|Promise|Reflect|Intl)\b.*/,
      /global:(Map|Set|WeakMap|\w*Error|URL\w*|Headers|Request|Response|Buffer|Text\w+|Abort\w+|\w+Array)\b.*/,
      /global:(process|performance|crypto|parse\w+|is\w+|\w+URI\w*|atob|btoa|structuredClone|clear\w+|require)\b.*/,
      /(path|url|os|util|crypto|buffer|querystring|assert|async_hooks|timers\/promises)[/:].*/,
      /(zod|zod-to-json-schema|ajv|chalk|semver|uuid|nanoid|minimatch|lodash|yaml|js-yaml|date-fns|dayjs|qs)[/:].*/,
    ),
  ],
];

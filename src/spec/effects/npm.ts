import { anyOf, type CallEffect, type EffectTable, type ObjectKind } from "./effect.ts";

// A name is the module, a colon, and the way from its default export: "axios:create().request", "global:JSON.parse".

/** The pure calls that give an answer for any value. The others may throw, and so may be someone's check. */
export const NEVER_THROWS: RegExp = anyOf(
  /global:(String|Number|Boolean|Date|Date\.now|Math\.\w+|JSON\.stringify|Array\.isArray|parse(Int|Float)|isNaN)/,
  /global:(Object\.(keys|values|entries)|performance\.now|Promise\.(resolve|all|allSettled)|\w*Error)/,
  /global:(Map|Set|Promise|Array\.from|Object\.(hasOwn|assign)|clear\w+|Date\(\)\.\w+|process\.(uptime|hrtime|memoryUsage).*)/,
  /async_hooks:AsyncLocalStorage\(\)\.getStore/,
  /util:(inspect|format)|chalk:.*|(global:crypto\.|crypto:)random(UUID|Bytes)|uuid:(v[47]|validate)|nanoid:nanoid/,
);

/** These are there to throw. */
export const THROWS: RegExp = anyOf(/global:Promise\.reject|assert(\/strict)?:.*/);

/** These throw if they are given `undefined`. */
export const NEEDS_ARGUMENTS: RegExp = anyOf(
  /global:(Object\.(keys|values|entries)|Array\.from|JSON\.parse|Buffer\.(from|byteLength)|URL|BigInt)/,
  /path:(join|resolve|basename)|crypto:(create(Hash|Hmac)\(\)\.update|timingSafeEqual)|fs(\/promises)?:.*/,
);

/** What a logger of the project's own keeps its files with. */
export const WRITES_LINES: RegExp = anyOf(
  /fs(\/promises)?:(promises\.)?(appendFile(Sync)?|createWriteStream(\(\)\.write)?)/,
);
export const MAKES_FOLDER: RegExp = anyOf(/fs(\/promises)?:(promises\.)?mkdir(Sync)?/);
export const OPENS_LINES: RegExp = anyOf(/fs:createWriteStream/);
export const READS_FILE: RegExp = anyOf(/fs(\/promises)?:(promises\.)?((readFile|open)(Sync)?|createReadStream)/);

export const CHANGES_FILES: RegExp = anyOf(
  /fs(\/promises|-extra)?:(promises\.)?((write|append)File|rm|rmdir|unlink|truncate|rename|copyFile|cp|emptyDir|remove)(Sync)?/,
);

/** The maps of these packages keep what they are given, and check nothing. */
export const KEEPS_ENTRIES: RegExp = anyOf(/global|lru-cache|quick-lru|tiny-lru|node-cache|@isaacs\/ttlcache/);

/** These packages give each request a logger, as its `log`. */
export const ADDS_REQUEST_LOG: RegExp = anyOf(/fastify|pino-http|(express|koa)-(pino|bunyan)-logger|hapi-pino/);

/** These call their callback once, with a span or a scope. */
export const STARTS_SPAN: RegExp = anyOf(
  /(@opentelemetry\/api|@sentry\/\w+|dd-trace):(.*\.)?(startActiveSpan|startSpan|with(Isolation)?Scope|trace)/,
);

export const NPM_CALLS: EffectTable<CallEffect> = [
  [
    "log",
    anyOf(
      /global:(console\.\w+|process\.std(err|out)\.write)/,
      /(pino|winston|bunyan|debug|loglevel|log4js|consola|signale|npmlog|tslog|workers-tagged-logger):.*/,
      /(@apify\/log|@logtape\/logtape|roarr|electron-log|fancy-log|@aws-lambda-powertools\/logger|pino-http):.*/,
      /@nestjs\/common:(Console)?Logger(Service)?\b.*|fastify:.*\blog\.\w+(\(\)\.\w+)?|firebase-functions:logger\..*/,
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
    "read",
    anyOf(
      /fs(\/promises)?:(promises\.)?(readFile|readdir|readlink|realpath|l?stat|exists|access)(Sync)?(\(\).*)?/,
      /(axios|got|ky):((create|extend|Axios\w*)\(\)\.)?(get|head)/,
      /(ioredis|redis|@redis\/client|@upstash\/redis|keyv):.*\.([hm]?[gG]et(All|all)?|exists|keys|ttl|s[mM]embers|l[rR]ange)/,
      /@prisma\/client:.*\.(find(Many|First|Unique)(OrThrow)?|count|aggregate|groupBy)/,
      // If such a chain writes, another of its steps says so.
      /mongo(db|ose):.*\.(db|collection|find(One|ById)?|countDocuments|distinct|exists|list[A-Z]\w+|sort|limit|skip|lean|toArray)/,
      /(knex|kysely|drizzle-orm[\w/-]*|@supabase\/supabase-js):.*\.(from|select\w*|where\w*|orderBy|limit|eq|first|single)/,
      /(firebase-admin[\w/]*|@google-cloud\/firestore):.*\.(collection|doc|where|orderBy|limit|get|data)/,
      // The clients of these services name their methods after the HTTP methods.
      /(octokit|@octokit\/rest|@gitbeaker\/rest|azure-devops-node-api):.*\.(get|list|search)([A-Z]\w*)?/,
      /(stripe|googleapis|@notionhq\/client|@slack\/web-api|openai|cloudflare):.*\.(get|list|retrieve|search)/,
      /@kubernetes\/client-node:.*\.(read|list)[A-Z]\w+/,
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
      /(joi|yup|valibot|dedent|outdent|common-tags|graphql-tag|picocolors|kleur|bson)[/:].*/,
      /axios:isAxiosError|net:isIP\w*|graphql-request:gql/,
      // A test's mock never runs in production.
      /(vitest|@jest\/globals|sinon):.*|test:mock\b.*|global:(jest|vi)\..*/,
    ),
  ],
];

/** What a library's constructor or factory makes. An object that no row knows may be anything. */
export const NPM_OBJECTS: EffectTable<ObjectKind> = [
  [
    "pool",
    anyOf(
      /pg:Pool|(mysql2?(\/promise)?|mariadb):createPool|knex:(|knex)|postgres:|neo4j-driver:driver/,
      /@prisma\/client:PrismaClient|mongodb:MongoClient|sequelize:(|Sequelize)|@neondatabase\/serverless:Pool/,
      /(https?|undici):(Agent|Pool)/,
    ),
  ],
  [
    "state",
    anyOf(
      /pg:Client|(mysql2?(\/promise)?|mariadb|mongoose):(createConnection|connect)|mssql:(connect|ConnectionPool)/,
      /(ioredis|redis|@redis\/client|better-sqlite3|sqlite3?|duckdb|@duckdb\/node-api|level|amqplib|mqtt|nats):.*/,
      /(kafkajs|ws|socket\.io-client|ssh2|chokidar|puppeteer(-core)?|playwright(-core)?|tough-cookie):.*/,
      /(rate-limiter-flexible|bottleneck|limiter|p-(limit|queue|throttle)|async-(mutex|lock|sema)|opossum):.*/,
      /(@xenova|@huggingface)\/transformers:.*|onnxruntime-node:.*|(fetch-cookie|axios-cookiejar-support):.*/,
      /(child_process|worker_threads|dgram):.*|(net|tls|http2):(connect|createConnection|createServer|Socket)/,
      /fs(\/promises)?:(createWriteStream|open(Sync)?|mkdtemp(Sync)?)|global:(Worker|WebSocket|EventSource)/,
      /winston:transports\.File|pino:(destination|transport)/,
    ),
  ],
  [
    "stateless",
    anyOf(
      /(axios|got|ky|ofetch|graphql-request|openapi-fetch|node-fetch|cross-fetch|undici):.*/,
      /(openai|@anthropic-ai\/sdk|@google\/(genai|generative-ai)|stripe|octokit|@octokit\/\w+|@slack\/web-api):.*/,
      /(@notionhq\/client|@linear\/sdk|twilio|resend|exa-js|@tavily\/core|@mendable\/firecrawl-js|dotenv):.*/,
      /(fs(\/promises)?|events|module|jsonwebtoken|jose|turndown|cheerio|marked|fast-xml-parser):.*/,
    ),
  ],
];

import type {
  CallToolResult,
  GetPromptResult,
  ServerContext,
  StandardSchemaWithJSON,
  ToolAnnotations,
} from "@modelcontextprotocol/server";
import { zodToJsonSchema } from "zod-to-json-schema";
import { z as z3 } from "zod/v3";
import { z as z4 } from "zod/v4";

/** A schema of zod 3 or zod 4. */
export type AnySchema = { readonly _output: unknown } | { readonly _zod: { readonly output: unknown } };

export type ZodRawShapeCompat = Record<string, AnySchema>;

export type SchemaOutput<Schema> = Schema extends { _zod: { output: infer Output } }
  ? Output
  : Schema extends { _output: infer Output }
    ? Output
    : never;

export type ShapeOutput<Shape> = { [Key in keyof Shape]: SchemaOutput<Shape[Key]> };

/** What a handler is given for a schema, or for an object of schemas. */
type Parsed<Source> = unknown extends Source
  ? Source
  : Source extends AnySchema
    ? SchemaOutput<Source>
    : ShapeOutput<Source>;

type Standard<Source> = StandardSchemaWithJSON<unknown, Parsed<NonNullable<Source>>>;

/** Conditional, as in version 1: only so does the callback of one shape fit a list of callbacks of any shape. */
type Callback<Source, Result> = Source extends ZodRawShapeCompat
  ? (args: ShapeOutput<Source>, ctx: ServerContext) => Result | Promise<Result>
  : Source extends AnySchema
    ? (args: SchemaOutput<Source>, ctx: ServerContext) => Result | Promise<Result>
    : (ctx: ServerContext) => Result | Promise<Result>;

export type ZodToolCallback<Source> = Callback<Source, CallToolResult>;

export type ZodPromptCallback<Source> = Callback<Source, GetPromptResult>;

type Parse = (value: unknown) => Promise<{ data?: unknown; error?: { issues: unknown[] } }>;

function standardSchema(schema: object, parse: Parse, toJson: (io: "input" | "output") => object): object {
  const { shape, safeParse } = schema as Record<string, unknown>;
  const validate = (value: unknown): Promise<object> =>
    parse(value).then(({ data, error }) => (error ? { issues: error.issues } : { value: data }));
  // Only an object schema has arguments to list.
  const listed = (io: "input" | "output") => () => (shape ? toJson(io) : { type: "object", properties: {} });
  const jsonSchema = { input: listed("input"), output: listed("output") };
  return { shape, safeParse, safeParseAsync: parse, "~standard": { version: 1, vendor: "zod", validate, jsonSchema } };
}

/** `z.object(shape)` of zod 3, in the Standard Schema form that the SDK expects. */
export function zod3Object<T extends z3.ZodRawShape>(shape: T): StandardSchemaWithJSON<z3.baseObjectOutputType<T>> {
  const schema: z3.ZodTypeAny = z3.object(shape);
  const json = (): Record<string, unknown> =>
    zodToJsonSchema(schema as never, { strictUnions: true, pipeStrategy: "input" });
  return { "~standard": { ...schema["~standard"], jsonSchema: { input: json, output: json } } };
}

/** An object schema of zod 3, in the Standard Schema form that the SDK expects. */
export function zod3Schema<T extends z3.ZodTypeAny>(schema: T): StandardSchemaWithJSON<T["_output"]> {
  const json = (): Record<string, unknown> =>
    zodToJsonSchema(schema as never, { strictUnions: true, pipeStrategy: "input" });
  return { "~standard": { ...schema["~standard"], jsonSchema: { input: json, output: json } } };
}

/** Gives a zod 3 schema, or an object of them, the Standard Schema form that the SDK expects. */
export function fromZod3<Source extends object | undefined>(source: Source): Standard<Source> {
  if (!source || ("~standard" in source && !("_def" in source))) return source as never;
  const schema = ("_def" in source ? source : z3.object(source as z3.ZodRawShape)) as z3.AnyZodObject;
  const toJson = (pipeStrategy: "input" | "output"): object =>
    zodToJsonSchema(schema as never, { strictUnions: true, pipeStrategy });
  return standardSchema(schema, (value) => schema.safeParseAsync(value), toJson) as Standard<Source>;
}

/** Describes a zod 4 schema, or an object of them, in draft 7 of JSON Schema, by which 2025 clients check results. */
export function fromZod4<Source extends object | undefined>(source: Source): Standard<Source> {
  if (!source || ("~standard" in source && !("_zod" in source))) return source as never;
  const schema = ("_zod" in source ? source : z4.object(source as z4.ZodRawShape)) as z4.ZodObject;
  const toJson = (io: "input" | "output"): object => z4.toJSONSchema(schema, { io, target: "draft-7" });
  return standardSchema(schema, (value) => z4.safeParseAsync(schema, value), toJson) as Standard<Source>;
}

/** Lists a prompt's arguments by their fields, as JSON Schema cannot describe all of these. */
export function listingArguments<Schema extends StandardSchemaWithJSON>(schema: Schema): Schema {
  const fields = Object.entries<{ description?: string; isOptional(): boolean }>(Reflect.get(schema, "shape") as never);
  const properties = Object.fromEntries(fields.map(([name, { description }]) => [name, { description }]));
  const json = (): object => ({
    properties,
    required: fields.flatMap(([name, field]) => (field.isOptional() ? [] : name)),
  });
  return { ...schema, "~standard": { ...schema["~standard"], jsonSchema: { input: json, output: json } } };
}

type Zod = { _def?: unknown; _zod?: unknown };

/** Takes a schema of either major version of zod, or an object of them. */
export function fromZod<Source extends object | undefined>(source: Source): Standard<Source> {
  const isZod4 = [source, ...(Object.values(source ?? {}) as unknown[])].some((part) => (part as Zod)?._zod);
  return isZod4 ? fromZod4(source) : fromZod3(source);
}

type SchemaKey = "inputSchema" | "outputSchema" | "argsSchema" | "paramsSchema";

type Converted<Config> = { [Key in keyof Config]: Key extends SchemaKey ? Standard<Config[Key]> : Config[Key] };

/** Converts the schemas among the settings of a tool or prompt. */
export function withSchemas<Config extends object>(
  config: Config,
  convert: (source: never) => unknown,
): Converted<Config> {
  const converted = Object.create(config) as Record<string, unknown>;
  for (const key of ["inputSchema", "outputSchema", "argsSchema", "paramsSchema"]) {
    if (converted[key]) Object.defineProperty(converted, key, { value: convert(converted[key] as never) });
  }
  return converted as Converted<Config>;
}

type ShapeAmong<Parts> = Parts extends [infer First, ...infer Rest]
  ? First extends ZodRawShapeCompat
    ? First
    : ShapeAmong<Rest>
  : undefined;

interface ToolSettings<Shape> {
  description?: string;
  inputSchema: Shape;
  annotations?: ToolAnnotations;
}

/** Sorts a tool's description, arguments and annotations, any of which may be left out. */
export function toolSettings<Parts extends unknown[]>(...parts: Parts): ToolSettings<ShapeAmong<Parts>> {
  const objects = parts.filter((part) => typeof part === "object" && part !== null) as object[];
  const inputSchema = objects.find((part) => Object.values(part).every((field?: Zod) => field?._def ?? field?._zod));
  const description = parts.find((part) => typeof part === "string");
  const annotations = objects.find((part) => part !== inputSchema);
  return { description, inputSchema, annotations } as ToolSettings<ShapeAmong<Parts>>;
}

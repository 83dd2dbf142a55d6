/** What a plugin's author writes. This file imports nothing: it is all that `import 'harnessie'` loads. */

/** A JSON Schema (2020-12, or draft-07 where `$schema` says so) for a tool's arguments. */
export interface ArgumentSchema {
  readonly type: 'object';
  readonly [keyword: string]: unknown;
}

interface Scalars {
  string: string;
  number: number;
  integer: number;
  boolean: boolean;
  null: null;
}

type RequiredIn<Schema> = Schema extends { required: readonly (infer Name)[] } ? Name : never;

/** The values that a schema allows. It reads `enum`, `const`, `type`, `items`, `properties` and `required` only. */
export type FromSchema<Schema> = Schema extends { enum: readonly (infer Value)[] }
  ? Value
  : Schema extends { const: infer Value }
    ? Value
    : Schema extends { type: infer Name extends keyof Scalars }
      ? Scalars[Name]
      : Schema extends { type: 'array' }
        ? (Schema extends { items: infer Item } ? FromSchema<Item> : unknown)[]
        : Schema extends { type: 'object'; properties: infer Fields }
          ? { [Name in keyof Fields & RequiredIn<Schema>]: FromSchema<Fields[Name]> } & {
              [Name in Exclude<keyof Fields, RequiredIn<Schema>>]?: FromSchema<Fields[Name]>;
            }
          : Schema extends { type: 'object' }
            ? Record<string, unknown>
            : unknown;

export interface PluginContext {
  /** The absolute path of the folder that the calling agent works in. It differs between agents. */
  readonly workspace: string;
  /** Aborts at the time limit, and when the run is stopped. */
  readonly signal: AbortSignal;
}

export interface PluginTool<Schema = ArgumentSchema> {
  readonly description: string;
  readonly parameters: Schema;
  /** Anything but `read` needs the worker's consent, and is never repeated unasked after a crash. */
  readonly effect: 'read' | 'write' | 'execute';
  /** Default: workers. Only a `read` tool may name the others. */
  readonly roles?: readonly ('orchestrator' | 'worker' | 'verifier')[];
  readonly needsApproval?: boolean;
  /** Default 60, at most 3600. */
  readonly timeoutSeconds?: number;
  /** A string reaches the model as it is, and any other result as JSON. Throw to report a failure. */
  run(args: FromSchema<Schema>, context: PluginContext): unknown;
}

export interface Plugin<Schemas = Record<string, ArgumentSchema>> {
  /** The name under `harnessie.tools.v1` in package.json. */
  readonly name: string;
  /** Default: the package's version, which it must equal. */
  readonly version?: string;
  readonly tools: { readonly [Name in keyof Schemas]: PluginTool<Schemas[Name]> };
}

/** Types each handler's arguments from its `parameters`. Make the result the module's default export. */
export function definePlugin<const Schemas extends Record<string, ArgumentSchema>>(
  plugin: Plugin<Schemas>,
): Plugin<Schemas> {
  return plugin;
}

/** From what a plugin declares to the tools that a run gets, and the receipt that a resume compares. */
import * as z from 'zod';
import { quote } from '../../config/documents/suggest.ts';
import { type PluginReceipt, TRUST } from '../../core/events/extensions.ts';
import { canonicalJson, sha256 } from '../../core/hash.ts';
import { errorMessage, OperatorError } from '../../core/problem.ts';
import type { Tool } from '../tool.ts';
import { type Handler, performInProcess } from './handler.ts';
import { defineSchemaTool } from './schema-tool.ts';

/** The longest that providers accept. */
export const MAX_TOOL_NAME = 64;
export const MAX_TOOLS = 128;

const toolSchema = z
  .strictObject({
    description: z.string().regex(/\S/, 'must not be blank'),
    parameters: z.record(z.string(), z.json()).refine(({ type }) => type === 'object', 'needs "type": "object"'),
    effect: z.enum(['read', 'write', 'execute']),
    roles: z
      .array(z.enum(['orchestrator', 'worker', 'verifier']))
      .min(1)
      .default(['worker']),
    needsApproval: z.boolean().default(false),
    timeoutSeconds: z.number().positive().max(3600).default(60),
    run: z.custom<Handler['run']>((run) => typeof run === 'function', 'must be a function'),
  })
  .refine(({ effect, roles }) => effect === 'read' || roles.every((role) => role === 'worker'), {
    path: ['roles'],
    message: 'only workers may have a tool that writes or executes',
  });

const pluginSchema = z.strictObject({
  name: z
    .string()
    .regex(/^[a-z0-9][a-z0-9_-]*$/, 'must be lowercase letters, digits, _ and -, and not start with those two'),
  version: z.string().optional(),
  tools: z
    .record(z.string(), toolSchema)
    .refine((tools) => Object.keys(tools).length > 0, 'must hold a tool')
    .refine((tools) => Object.keys(tools).length <= MAX_TOOLS, `must hold at most ${MAX_TOOLS} tools`),
});

/** What a package says of a plugin before any of its code runs. */
export interface EntryPoint {
  readonly name: string;
  readonly version: string;
  /** The package and the module within it. It holds no path of this machine. */
  readonly target: string;
}

export interface AdmittedPlugin {
  readonly tools: readonly Tool[];
  readonly receipt: PluginReceipt;
}

/** Throws an `OperatorError` with the code `plugin.invalid` when the declaration is refused. */
export async function admitPlugin(
  { name, version, target }: EntryPoint,
  declaration: unknown,
): Promise<AdmittedPlugin> {
  const invalid = (why: string): OperatorError =>
    new OperatorError('plugin.invalid', `Plugin ${quote(name)} (${target}) is refused: ${why}`);
  const { data: plugin, error } = pluginSchema.safeParse(declaration);
  if (!plugin) {
    const faults = error.issues
      .slice(0, 10)
      .map(({ path, message }) => `${path.join('.') || 'default export'}: ${message}`);
    throw invalid(`its declaration is not valid.\n${faults.join('\n')}`);
  }
  if (plugin.name !== name) throw invalid(`its declaration calls it ${quote(plugin.name)}. The names must agree.`);
  if (!/^[A-Za-z0-9][\w.+-]*$/.test(version)) throw invalid(`its package has no valid version (${quote(version)}).`);
  if ((plugin.version ?? version) !== version) {
    throw invalid(`it declares version ${quote(plugin.version ?? '')}, and its package is ${version}.`);
  }
  const declared = Object.entries(plugin.tools).map(([local, tool]): Handler => {
    const prefixed = `${name}__${local}`;
    if (!/^[\w-]+$/.test(local) || prefixed.length > MAX_TOOL_NAME) {
      throw invalid(`the tool name ${quote(prefixed)} must be at most ${MAX_TOOL_NAME} letters, digits, _ and -.`);
    }
    return { ...tool, name: prefixed, provenance: `plugin:${name}@${version}` };
  });
  const tools = await Promise.all(
    declared.map((tool) => {
      const { run: _, timeoutSeconds: __, ...facts } = tool;
      return defineSchemaTool(facts, performInProcess(tool)).catch((cause: unknown) => {
        throw invalid(`the parameters of ${tool.name} are not a valid JSON Schema: ${errorMessage(cause)}`);
      });
    }),
  );
  const names = tools.map((tool) => tool.name);
  const contract_sha256 = hashContract(declared);
  return { tools, receipt: { name, version, entry_point: target, tools: names, contract_sha256, trust: TRUST } };
}

function hashContract(tools: readonly Handler[]): string {
  const contract = tools.map(({ name, description, parameters, effect, roles, needsApproval }) => ({
    name,
    description,
    parameters,
    effects: effect,
    allowed_roles: [...new Set(roles)].sort(),
    requires_approval: needsApproval,
    // No handler is told the role, and no result skips the quarantine.
    role_aware: false,
    quarantine: true,
  }));
  const toEscape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return sha256(canonicalJson(contract).replace(/[^ -~]/g, toEscape));
}

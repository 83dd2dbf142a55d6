/** What a model is shown of its tools. Every request pays for it, so what is of no use here is left out. */

import type { ToolSpec } from '../core/model.ts';
import type { Grant } from '../policy/authority/grant.ts';
import { offeredTools } from './admit.ts';
import { mayAskForPaths } from './builtin/request-paths.ts';
import type { Tool } from './tool.ts';
import type { Toolbox } from './toolbox.ts';

export interface Use {
  /** Tools that the conversation has no use for. A call to one is still judged like any other. */
  readonly unusedTools?: readonly string[];
  /** The same for a tool's fields, at any depth. */
  readonly unusedFields?: Readonly<Record<string, readonly string[]>>;
}

export function specifyTools(
  { tools, checkout }: Pick<Toolbox, 'tools' | 'checkout'>,
  grant: Grant,
  { unusedTools = [], unusedFields = {} }: Use,
): ToolSpec[] {
  const unused = [...unusedTools, ...listUnusedUnder(grant, checkout === undefined)];
  const idle = grant.role === 'worker' ? unusedFields : { ...unusedFields, run_shell: ['full'] };
  return offeredTools(tools, grant)
    .filter(({ name }) => !unused.includes(name))
    .map((tool) => {
      const { name, description } = tool;
      const fields = Object.hasOwn(idle, name) ? idle[name] : undefined;
      const parameters = showParameters(tool);
      return { name, description, parameters: fields ? withoutFields(parameters, fields) : parameters };
    });
}

/** A built-in tool lists its arguments, and the refusal of any other names it. */
function showParameters({ parameters, provenance }: Tool): ToolSpec['parameters'] {
  const { additionalProperties: _, ...listed } = parameters;
  return provenance === undefined ? listed : parameters;
}

function listUnusedUnder(grant: Grant, hasOwners: boolean): string[] {
  const { writes, packet, protect } = grant;
  if (writes.some((list) => list.length === 0)) return ['write_file', 'edit_file'];
  // An approval could give nothing to a packet that may already write anywhere.
  if (packet !== undefined && writes.length === 0) return ['request_change'];
  // Where only the plan limits a packet, request_paths gets it all that an approval could.
  const isOnlyPlanned = !hasOwners && writes.length === 1 && protect.length === 0;
  return isOnlyPlanned && mayAskForPaths(grant) ? ['request_change'] : [];
}

function withoutFields(schema: ToolSpec['parameters'], fields: readonly string[]): ToolSpec['parameters'] {
  const isKept = (name: string): boolean => !fields.includes(name);
  return JSON.parse(JSON.stringify(schema), (key, value) => {
    if (key === 'required') return value.filter(isKept);
    return key === 'properties' ? Object.fromEntries(Object.entries(value).filter(([name]) => isKept(name))) : value;
  });
}

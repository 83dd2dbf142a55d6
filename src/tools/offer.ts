/** What a model is shown of its tools. Every request pays for it, so what is of no use here is left out. */

import type { ToolSpec } from '../core/model.ts';
import type { Grant } from '../policy/authority/grant.ts';
import { offeredTools } from './admit.ts';
import type { Tool } from './tool.ts';

export interface Use {
  /** Tools that the conversation has no use for. A call to one is still judged like any other. */
  readonly unusedTools?: readonly string[];
  /** The same for a tool's fields, at any depth. */
  readonly unusedFields?: Readonly<Record<string, readonly string[]>>;
}

export function specifyTools(
  tools: ReadonlyMap<string, Tool>,
  grant: Grant,
  { unusedTools = [], unusedFields = {} }: Use,
): ToolSpec[] {
  const unused = [...unusedTools, ...listUnusedUnder(grant)];
  return offeredTools(tools, grant)
    .filter(({ name }) => !unused.includes(name))
    .map(({ name, description, parameters }) => {
      const fields = Object.hasOwn(unusedFields, name) ? unusedFields[name] : undefined;
      return { name, description, parameters: fields ? withoutFields(parameters, fields) : parameters };
    });
}

function listUnusedUnder({ writes, packet }: Grant): string[] {
  if (writes.some((list) => list.length === 0)) return ['write_file', 'edit_file'];
  // An approval could give nothing to a packet that may already write anywhere.
  return packet !== undefined && writes.length === 0 ? ['request_change'] : [];
}

function withoutFields(schema: ToolSpec['parameters'], fields: readonly string[]): ToolSpec['parameters'] {
  const isKept = (name: string): boolean => !fields.includes(name);
  return JSON.parse(JSON.stringify(schema), (key, value) => {
    if (key === 'required') return value.filter(isKept);
    return key === 'properties' ? Object.fromEntries(Object.entries(value).filter(([name]) => isKept(name))) : value;
  });
}

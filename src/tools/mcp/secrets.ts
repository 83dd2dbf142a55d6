/** Keeps secrets out of what goes to a remote server, and its own secrets out of everything else. */

import type { Operation } from '../../change/operation.ts';
import { mapStrings } from '../../core/map-strings.ts';
import type { ToolCall } from '../../core/model.ts';
import type { McpServer } from '../../core/project.ts';
import { type Refusal, refuse } from '../../core/refusal.ts';
import { allows } from '../../policy/authority/approval.ts';

/** A value such as `Basic abc` also counts without its scheme. */
export function listServerSecrets(servers: readonly McpServer[], env: NodeJS.ProcessEnv): string[] {
  const values = servers
    .flatMap((server) => (server.transport === 'http' ? server.secretHeaders : []))
    .flatMap(({ variable }) => env[variable]?.trim() || []);
  return [...new Set(values.flatMap((value) => [value, value.replace(/^\w+ +/, '')]))];
}

/** `args` are those that would be sent. Personal data may go only where the operator has granted real values. */
export function screenArguments({ services, grant }: Operation, { name, args }: ToolCall): Refusal | undefined {
  const { sieve } = services.record.boundary;
  // The whole is for the names of fields and for numbers, and each string for what an escape would disguise.
  const texts = [JSON.stringify(args) ?? ''];
  mapStrings(args, (text) => {
    texts.push(text);
    return text;
  });
  const granted = allows(services.project.boundary.rehydration, name, grant.phase);
  const found = texts.flatMap((text) => [...sieve.findSecrets(text), ...(granted ? [] : sieve.findPersonal(text))]);
  if (found.length === 0) return undefined;
  const kinds = [...new Set(found.map(({ kind }) => kind))].join(', ');
  return refuse('sensitive_arguments', `Nothing was sent, because the arguments hold: ${kinds}. Leave that out.`);
}

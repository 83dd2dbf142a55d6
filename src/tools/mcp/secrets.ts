/** Keeps secrets out of what goes to a remote server, and its own secrets out of everything else. */

import type { Operation } from '../../change/operation.ts';
import { listHeaderSecrets } from '../../core/header-secrets.ts';
import { mapStrings } from '../../core/map-strings.ts';
import type { ToolCall } from '../../core/model.ts';
import type { McpServer } from '../../core/project.ts';
import { type Refusal, refuse } from '../../core/refusal.ts';
import { allows } from '../../policy/authority/approval.ts';

export function listServerSecrets(servers: readonly McpServer[], env: NodeJS.ProcessEnv): string[] {
  const headers = servers.flatMap((server) => (server.transport === 'http' ? server.secretHeaders : []));
  return listHeaderSecrets(
    headers.map(({ variable }) => variable),
    env,
  );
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

import * as z from 'zod';
import { refuse } from '../../core/refusal.ts';
import type { Grant } from '../../policy/authority/grant.ts';
import { checkDeclaration, declares } from '../../policy/authority/writes.ts';
import { defineTool, output } from '../tool.ts';

export const requestPaths = defineTool({
  name: 'request_paths',
  description: 'Stop, keeping your edits, and ask the orchestrator for paths outside your writes.',
  effect: 'read',
  roles: ['worker'],
  schema: z.strictObject({
    paths: z.array(z.string().max(1000)).min(1).max(50).describe('Files, or folders ending in /.'),
    reason: z.string().max(2000).describe('Why, and what is left to do.'),
  }),
  run({ paths: asked, reason }, { grant, emit }) {
    for (const path of asked) {
      const fault = checkDeclaration(path) ?? findBar(grant, path);
      if (fault) return refuse('bad_arguments', `${JSON.stringify(path)}: ${fault}`);
    }
    const paths = asked.filter((path) => !grant.writes.every((list) => declares(list, path)));
    if (paths.length === 0) return refuse('bad_arguments', 'Your writes already cover these.');
    const { phase, packet = '', agent } = grant;
    emit({ kind: 'paths_requested', phase, packet, agent, paths, reason });
    const counter = `The same packet, with these added to its writes: ${paths.join(', ')}`;
    return output('The request goes to the orchestrator.', { control: { kind: 'decline', reason, counter } });
  },
});

export function mayAskForPaths({ packet, deniedTools }: Grant): boolean {
  return packet !== undefined && !deniedTools.includes(requestPaths.name);
}

/** Whether the orchestrator could add a path to the writes of the grant's packet. */
export function canBeGranted(grant: Grant, path: string): boolean {
  return mayAskForPaths(grant) && !checkDeclaration(path) && !findBar(grant, path);
}

/** The packet's own list is the last. Those before it are the operator's. */
function findBar({ writes, protect }: Grant, path: string): string | undefined {
  const isProtected = protect.some((glob) =>
    path.endsWith('/') ? glob.coversFolder(path.slice(0, -1)) : glob.matches(path),
  );
  if (!isProtected && writes.slice(0, -1).every((list) => declares(list, path))) return undefined;
  return 'The operator keeps it from every packet, so the orchestrator cannot grant it. Call request_change to tell the operator.';
}

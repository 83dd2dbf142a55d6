/** One command in a folder of which nothing is kept, so that it is neither measured nor undone. */
import type { Halt } from '../core/halt.ts';
import type { Grant } from '../policy/authority/grant.ts';
import type { Command, Finished, Profile, Sandbox, SharedPath } from '../sandbox/sandbox.ts';
import type { Step } from '../store/recorder.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { describeCommand, notConfined } from './operate.ts';
import { unfencedProfile } from './profile.ts';
import { gatherRefusedHosts } from './refused-hosts.ts';
import type { ChangeServices } from './services.ts';

/** Who runs commands, and what the log calls the place. */
export interface Runner {
  readonly services: ChangeServices;
  readonly sandbox: Sandbox;
  readonly grant: Grant;
  readonly step: Step;
  readonly namespace: string;
}

export interface Surroundings extends Partial<Pick<Profile, 'hidden' | 'extraReadOnly' | 'scratch' | 'buildCache'>> {
  readonly workspace: Workspace;
  readonly shared: readonly SharedPath[];
}

export async function runUnfenced(
  { services, sandbox, grant, step, namespace }: Runner,
  { workspace, shared, hidden = [], extraReadOnly = [], scratch, buildCache }: Surroundings,
  command: Command & { readonly name: string },
): Promise<Finished | Halt> {
  const { name } = command;
  const open = await unfencedProfile(services, workspace, { grant, shared, user: 'check' });
  const profile = {
    ...open,
    hidden: [...open.hidden, ...hidden],
    extraReadOnly: [...open.extraReadOnly, ...extraReadOnly],
    scratch,
    buildCache,
  };
  const logged = { key: step.key, namespace, tree: workspace.tree.hash };
  const external = grant.network ? describeCommand(services, command) : undefined;
  await services.record.emit({ kind: 'operation_start', ...logged, operation: name, external });
  const refused = gatherRefusedHosts({ services, grant, name });
  const variables = { ...services.supplies?.variables, ...command.variables };
  const result = await sandbox.run(profile, { ...command, variables, onRefused: refused.note }, services.signal);
  // Logged at once, so that the step's next command does not find this one in doubt.
  await services.record.emit({ kind: 'operation_end', ...logged });
  if (result.kind === 'not_started') return notConfined(sandbox, result);
  return { ...result, output: result.output + (await refused.finish()) };
}

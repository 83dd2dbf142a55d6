/**
 * A kill leaves an outside agent's last saved edits unjudged. They are judged before the phase goes on, so that a new
 * visit or plan finds them where it finds the edits of our own worker.
 */

import { forkWorkdir, MEMBERS_FOLDER, type Workdir } from '../change/workdir.ts';
import type { LoggedEvent } from '../core/events.ts';
import type { Phase } from '../core/workflow.ts';
import { grantFor, narrowTo } from '../policy/authority/grant.ts';
import { takeEdits } from '../workers/outside/edits.ts';
import type { Run } from './run.ts';
import { memberWorkdir } from './workdir.ts';

export async function takeLeftEdits(run: Run, phase: Phase): Promise<void> {
  const { unjudged, progress } = run.record.state;
  for (const saved of [...unjudged.values()].filter((each) => each.phase === phase.name)) {
    const role = run.project.roles.get(saved.agent);
    const packet = progress
      .get(phase.name)
      ?.flatMap(({ packets }) => packets)
      .findLast(({ id }) => id === saved.packet);
    if (role?.kind !== 'worker' || (saved.packet !== undefined && !packet)) continue;
    const workdir = await reopen(run, phase, saved);
    if (!workdir) continue;
    const whole = grantFor(run, role, phase);
    try {
      await takeEdits(run, { grant: packet ? narrowTo(whole, packet) : whole, workdir }, saved.step);
    } finally {
      if (workdir !== run.workdir) await workdir.close();
    }
  }
}

/** Any other fork lasts only as long as its visit, whose worker takes the edits itself. */
async function reopen(
  run: Run,
  phase: Phase,
  { namespace, base, packet }: LoggedEvent<'outside_edits_saved'>,
): Promise<Workdir | undefined> {
  if (namespace === run.workdir.namespace) return run.workdir;
  if (namespace === `${MEMBERS_FOLDER}/${phase.name}`) return memberWorkdir(run, phase);
  if (packet === undefined) return undefined;
  const { origin, meter, claims } = run.workdir;
  return forkWorkdir(run, { namespace, base, origin, meter, claims: claims === 'none' ? 'none' : 'proposed' });
}

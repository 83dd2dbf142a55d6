/** Stops a run on many machines, whether its client is here, elsewhere or gone. */

import { setTimeout as sleep } from 'node:timers/promises';
import { launchSchema } from '../core/results/launch.ts';
import { keys } from '../core/steps.ts';
import { STOPPED } from '../run/execute.ts';
import { withSharedRecord } from '../run/postgres/operator.ts';
import type { ClusterRecord } from '../run/postgres/record.ts';
import { isClusterRecord, type RunAddress, unlessBusy, withRecord } from '../run/record.ts';
import { openEngine } from './temporal/engine.ts';

const LOOK_MS = 200;

/** Whether anything was running. It gives up, with nothing, once `patience` has aborted. */
export function stopShared(address: RunAddress, patience: AbortSignal): Promise<boolean | undefined> {
  return withSharedRecord(address, async (shared) => {
    let asked = false;
    while (!patience.aborted) {
      const cancelled = await unlessBusy(
        withRecord({ ...address, attaching: true }, async (record) =>
          isClusterRecord(record) ? cancelSession(record, address) : false,
        ),
      );
      if (cancelled !== undefined) return cancelled || asked;
      // The client reads it in the log, and ends the session itself.
      await shared.commit(({ mailbox, end, cluster }) => {
        if (end && !cluster?.open) return [];
        asked = true;
        return mailbox.stopAskedAt === undefined ? [{ kind: 'stop_requested' }] : [];
      });
      await sleep(LOOK_MS);
    }
    return undefined;
  });
}

/** The session stays open in the log, because only a resume has the workspace to which its work comes back. */
async function cancelSession(record: ClusterRecord, { runId, env = process.env }: RunAddress): Promise<boolean> {
  const { state } = record;
  if (!state.cluster?.open || (state.cluster.stopped && state.end)) return false;
  const { session } = state.cluster.started;
  if (!state.cluster.stopped) await record.emit({ kind: 'stop_requested' });
  await record.admitSession(undefined);
  await record.emit({ kind: 'run_interrupted', cause: STOPPED });
  const choice = (await record.recall(keys.launch(), launchSchema))?.cluster;
  // No worker can write any more, so one that Temporal does not reach ends when it next looks at its lease.
  const engine = choice && (await openEngine(choice, env).catch(() => undefined));
  await engine?.cancel({ runId, session }).finally(engine.close);
  return true;
}

/** Asks whichever process has a run to stop it, and waits. No signal is sent, so nothing else in that process ends. */

import { setTimeout as sleep } from 'node:timers/promises';
import { quote } from 'shlex';
import { OperatorError } from '../core/problem.ts';
import { type RunView, readView } from '../reports/view.ts';
import type { RunAddress } from '../run/record.ts';
import { isLeased } from '../store/lease.ts';
import { mailboxOf } from '../store/mailbox.ts';
import { findRun, isInPostgres } from '../store/places.ts';

const LOOK_MS = 100;
const PATIENCE_SECONDS = 60;

/** Gives the run as it was left, which may have passed or halted first. */
export async function stopRun(address: RunAddress): Promise<RunView> {
  const { root, runId } = address;
  const stop = isInPostgres(root, runId) ? (await import('../cluster/stop.ts')).stopShared : stopHere;
  const wasRunning = await stop(address, AbortSignal.timeout(PATIENCE_SECONDS * 1000));
  if (wasRunning === undefined) {
    const message = `Run ${runId} has not stopped after ${PATIENCE_SECONDS} seconds. Its process may be suspended. The request stands.`;
    throw new OperatorError('run.busy', message, { next: `harnessie stop ${quote(runId)}` });
  }
  const view = await readView(root, runId, { own: true });
  if (wasRunning) return view;
  throw new OperatorError('run.not_running', `Run ${runId} is not running. Its status is ${view.status}.`, {
    next: `harnessie report ${quote(runId)}`,
  });
}

async function stopHere({ root, runId }: RunAddress, patience: AbortSignal): Promise<boolean | undefined> {
  const { folder } = findRun(root, runId);
  if (!isLeased(folder)) return false;
  const mailbox = mailboxOf(root, runId);
  do {
    if (patience.aborted) return undefined;
    mailbox.askToStop();
    await sleep(LOOK_MS);
  } while (isLeased(folder));
  mailbox.takeStop();
  return true;
}

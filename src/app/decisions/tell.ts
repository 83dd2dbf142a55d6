/** The operator's message to a run, whether it is working or not. No model can reach this module. */

import { setTimeout as sleep } from 'node:timers/promises';
import { quote } from 'shlex';
import { isFinished } from '../../core/halt.ts';
import { OperatorError } from '../../core/problem.ts';
import type { RunState } from '../../core/state.ts';
import { readView } from '../../reports/view.ts';
import { collectLetters, logLetter } from '../../run/mailbox.ts';
import { type RunAddress, unlessBusy, withRecord } from '../../run/record.ts';
import { isLeased } from '../../store/lease.ts';
import { type Letter, mailboxOf, newLetter } from '../../store/mailbox.ts';
import { findRun, isInPostgres } from '../../store/places.ts';
import { readRun } from '../../store/read-run.ts';

/** Every agent is shown every message, and none can be compacted. */
const MAX_CHARACTERS = 20_000;
const LOOK_MS = 50;
/** A process that is suspended, or busy setting up, finds the letter later. */
const PATIENCE_MS = 3000;

export interface Told {
  /** `waiting` until the process that holds the run takes it from the mailbox. */
  readonly status: 'recorded' | 'waiting';
  readonly running: boolean;
}

export async function tellRun(address: RunAddress, message: string): Promise<Told> {
  const { root, runId, env = process.env } = address;
  const letter = newLetter(readMessage(message));
  const isShared = isInPostgres(root, runId);
  if (isShared) await (await import('../../run/postgres/pull.ts')).pullRuns([{ home: root, runId }], env);
  const view = await readView(root, runId);
  if (view.status === 'broken') {
    const next = `harnessie audit ${quote(runId)}`;
    throw new OperatorError('run.broken_chain', `The log of run ${runId} cannot be trusted.`, { next });
  }
  const isGoal = view.repository !== null;
  const { state } = await readRun(root, runId);
  if (isFinished(view.status) || state.mailbox.closed) throw tooLate(runId, isGoal, view.status);
  const after = await (isShared ? postShared(address, letter) : postHere(address, letter));
  const logged = after.mailbox.letters.get(letter.ref);
  if (logged?.kind !== 'message_refused')
    return { status: logged ? 'recorded' : 'waiting', running: view.status === 'running' };
  if (logged.cause === 'too_late') throw tooLate(runId, isGoal, 'running');
  throw new OperatorError(
    'message.secret',
    'The message holds a secret, and the boundary is on, so it was not passed on or kept. Send it again without the secret.',
  );
}

function readMessage(given: string): string {
  const text = given.toWellFormed().replace(/\r\n?/g, '\n').trim();
  if (!/[^\s\p{Cc}\p{Cf}]/u.test(text))
    throw new OperatorError('usage', 'The message is empty. Say what the agents should do differently.');
  if (text.length <= MAX_CHARACTERS) return text;
  throw new OperatorError('usage', `The message has ${text.length} characters, and the most is ${MAX_CHARACTERS}.`);
}

/** The holder of the run's lease logs the letter. Without one, this process does. */
async function postHere(address: RunAddress, letter: Letter): Promise<RunState> {
  const { root, runId } = address;
  const mailbox = mailboxOf(root, runId);
  mailbox.post(letter);
  const deadline = performance.now() + PATIENCE_MS;
  while (mailbox.holds(letter) && performance.now() < deadline) {
    if (isLeased(findRun(root, runId).folder)) await sleep(LOOK_MS);
    else await unlessBusy(withRecord(address, (record) => collectLetters(record, mailbox)));
  }
  return (await readRun(root, runId)).state;
}

async function postShared(address: RunAddress, letter: Letter): Promise<RunState> {
  const { withSharedRecord } = await import('../../run/postgres/operator.ts');
  return withSharedRecord(address, async (record) => {
    await logLetter(record, letter);
    return record.state;
  });
}

function tooLate(runId: string, isGoal: boolean, status: string): OperatorError {
  const id = quote(runId);
  if (status === 'answered') {
    const message = `Run ${runId} has given its answer, so no agent is left to hear a message. Start a new run.`;
    return new OperatorError('run.passed', message, { next: 'harnessie do "GOAL"' });
  }
  const passed = `The work of run ${runId} has passed, so no agent is left to hear a message.`;
  if (status !== 'passed' && status !== 'running') {
    const then = isGoal ? `follow it up with harnessie do --from ${id}` : 'start a new run';
    return new OperatorError('run.passed', `${passed} Let it finish, then ${then}.`, {
      next: `harnessie resume ${id}`,
    });
  }
  if (!isGoal) return new OperatorError('run.passed', `${passed} Start a new run.`, { next: `harnessie report ${id}` });
  const next = `harnessie do --from ${id} "What to change"`;
  return new OperatorError('run.passed', `${passed} Give it as the goal of a follow-up.`, { next });
}

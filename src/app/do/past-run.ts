/** Reads a run of `do` without taking it, for the commands that build on its branch. */

import { join } from 'node:path';
import { quote } from 'shlex';
import type * as z from 'zod';
import type { RepositoryEvents } from '../../core/events/repository.ts';
import type { LoggedEvent } from '../../core/events.ts';
import { sha256 } from '../../core/hash.ts';
import { OperatorError } from '../../core/problem.ts';
import type { Fork } from '../../core/results/follow-up.ts';
import { type DoLaunch, launchSchema } from '../../core/results/launch.ts';
import { keys, type StepKey } from '../../core/steps.ts';
import { requireSoundChain } from '../../store/chain.ts';
import { readLines } from '../../store/lines.ts';
import { readRun, type StoredRun } from '../../store/read-run.ts';
import { parseResult } from '../../store/recorder.ts';
import type { Branch } from '../../workspace/git/branches.ts';
import { findCommit, runGit, toLine, tryGit } from '../../workspace/git/git.ts';
import { RUN_TRAILER } from '../../workspace/git/log.ts';

export interface PastRun extends StoredRun {
  readonly id: string;
  readonly delivery?: RepositoryEvents['branch_created'];
  /** Where its latest exam is stored, and how that last stood. */
  readonly examKey?: StepKey;
  readonly marks?: LoggedEvent<'exam_marked'>;
}

export async function readPastRun(home: string, id: string): Promise<PastRun> {
  let delivery: PastRun['delivery'];
  let examKey: PastRun['examKey'];
  let marks: PastRun['marks'];
  const run = await readRun(home, id, (event) => {
    if (event.kind === 'branch_created') delivery = event;
    if (event.kind === 'exam_set' || event.kind === 'probes_inherited') examKey = event.key as StepKey;
    if (event.kind === 'exam_marked') marks = event;
  });
  requireSoundChain(id, run.chain);
  return { ...run, id, delivery, examKey, marks };
}

export async function readResult<T>(
  { places, state }: StoredRun,
  key: StepKey,
  schema: z.ZodType<T>,
): Promise<T | undefined> {
  const hash = state.steps.get(key);
  if (!hash) return undefined;
  let result: T | undefined;
  await readLines(join(places.private, 'results'), (line) => {
    const json = line.subarray(hash.length + 1);
    if (line.toString('latin1', 0, hash.length) === hash && sha256(json) === hash)
      result = parseResult(key, schema, JSON.parse(json.toString()).value);
  });
  return result;
}

/** The log withholds parts of paths, so the checkout's own is in the launch alone. */
export async function readLaunch(run: PastRun): Promise<DoLaunch> {
  const launch = await readResult(run, keys.launch(), launchSchema);
  if (launch?.kind === 'do') return launch;
  const message = `${run.places.private} no longer says how run ${run.id} began. Use its branch with git.`;
  throw new OperatorError('run.results_lost', message, { next: `harnessie report ${run.id}` });
}

/** Where the commits of a run and of those before it begin, oldest first. */
export async function listForks(root: string, { delivery }: PastRun, launch: DoLaunch): Promise<Fork[]> {
  const { imported, followUp, ref } = launch;
  const earlier = followUp?.forks ?? [];
  if (!delivery) return [...earlier];
  const carried = await findCarried(root, imported.head, delivery.tip);
  return [...earlier, { origin: imported.head, carried, checkout: launch.root, ref }];
}

/** The first commit that the run made, unless it is an agent's: those name the run in a trailer. */
async function findCarried(root: string, origin: string, tip: string): Promise<string | undefined> {
  const { ok, stdout } = await tryGit(root, ['rev-list', `${origin}..${tip}`, '--']);
  const first = ok ? toLine(stdout).split('\n').at(-1) : undefined;
  if (!first) return undefined;
  const commit = await runGit(root, ['cat-file', 'commit', first]);
  return commit.includes(`\n${RUN_TRAILER}: `) ? undefined : first;
}

/** For a branch that is gone, and that HEAD does not hold. */
export async function explainDeleted(root: string, { name, tip }: Branch, code: string): Promise<OperatorError> {
  if (!(await findCommit(root, tip)))
    return new OperatorError(code, `The branch ${name} was deleted, and git has dropped its commits.`);
  const message = `The branch ${name} was deleted, and HEAD does not hold its commits. Bring it back first.`;
  return new OperatorError(code, message, { next: `git branch ${quote(name)} ${tip}` });
}

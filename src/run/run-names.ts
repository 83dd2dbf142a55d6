/** Turns what the operator calls a run into its id: the id itself, `last`, or an ending that only one id has. */
import fs from 'node:fs';
import { OperatorError } from '../core/problem.ts';
import { runPlaces } from '../store/places.ts';
import { findRunHome, listRunHomes } from './homes.ts';

export const LAST = 'last';
const SHOWN_CANDIDATES = 10;
const CLOCK_SKEW_SECONDS = 300;

type Listed = ReturnType<typeof listRunHomes>[number];

/** A name that fits no run comes back as it is, since it may be of a run that only Postgres has, or of a commit. */
export function resolveRunId(root: string, name: string): string {
  const runs = listRunHomes(root);
  if (runs.some(({ runId }) => runId === name) || name === '') return name;
  if (name === LAST) return oldestFirst(runs).at(-1) ?? name;
  // A branch has the ending in lower case.
  const ids = oldestFirst(runs.filter(({ runId }) => runId.toLowerCase().endsWith(name.toLowerCase())));
  if (ids.length <= 1) return ids[0] ?? name;
  const more = ids.length > SHOWN_CANDIDATES ? ' and older ones' : '';
  const message = `"${name}" ends ${ids.length} run ids: ${ids.reverse().slice(0, SHOWN_CANDIDATES).join(', ')}${more}. Give more of the one that you mean.`;
  throw new OperatorError('run.ambiguous', message, { next: 'harnessie runs' });
}

/** The run's id, and the folder whose `runs/` holds it. Throws `run.unknown` when there is none. */
export function locateRun(root: string, name: string): { root: string; runId: string } {
  const runId = resolveRunId(root, name);
  return { root: findRunHome(root, runId), runId };
}

/** Ids hold local time, so they misorder runs across a change of time zone. */
function oldestFirst(runs: readonly Listed[]): string[] {
  const timed = runs.map((run) => ({ id: run.runId, at: readStart(run) }));
  return [...new Set(timed.sort((a, b) => a.at - b.at).map(({ id }) => id))];
}

/** A start in the future counts as none, or a folder that came with a repository could stay the latest for ever. */
function readStart({ home, runId }: Listed): number {
  const { log } = runPlaces(home, runId);
  const stats = fs.statSync(log, { throwIfNoEntry: false });
  if (!stats?.isFile()) return 0;
  const head = Buffer.alloc(256);
  const file = fs.openSync(log, 'r');
  try {
    fs.readSync(file, head);
  } finally {
    fs.closeSync(file);
  }
  const at = Number(/"ts": ?([\d.]+)/.exec(head.toString())?.[1] ?? stats.mtimeMs / 1000);
  return at <= Date.now() / 1000 + CLOCK_SKEW_SECONDS ? at : 0;
}

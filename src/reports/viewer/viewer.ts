/** All that the viewer can ask about the runs under a root. It adds nothing to a run's record. */
import pLimit from 'p-limit';
import { errorMessage, OperatorError } from '../../core/problem.ts';
import { findRunHome, listRunHomes } from '../../run/homes.ts';
import type { Attempt } from '../attempt-outcome.ts';
import { warn } from '../shown.ts';
import { readAttemptDiff, readRunDiff } from './diff.ts';
import { type Reading, readAgain, stampRun } from './reading.ts';
import { describeRun } from './run.ts';
import type { DiffView, Fields, RunRow, ShownRun, StepPage, TimelineRow } from './shapes.ts';
import { readSteps } from './steps.ts';
import { listEventFields, listRows } from './timeline.ts';

/** Runs at rest whose events stay in memory. Of the others only the summary does. */
const HELD_READINGS = 3;
const ROWS_PER_ANSWER = 10_000;
const CLUSTER_INTERVAL_MS = 2000;

export interface Viewer {
  listRuns(): Promise<RunRow[]>;
  /** `afresh` audits the run again, proofs included, even if its log looks unchanged. */
  readRun(id: string, afresh?: boolean): Promise<ShownRun>;
  readSteps(id: string, attempt: number, page: number): Promise<StepPage>;
  readDiff(id: string, attempt?: number): Promise<DiffView[]>;
  /** The next rows after the first `from`. */
  readTimeline(id: string, from: number): Promise<TimelineRow[]>;
  /** `number` counts from 1. */
  readEvent(id: string, number: number): Promise<Fields>;
}

/** `refresh` brings this machine's copies of cluster runs up to date: of one run, or of all. */
export function openViewer(root: string, env: NodeJS.ProcessEnv, refresh: (id?: string) => Promise<void>): Viewer {
  const views = new Map<string, Pick<Reading, 'hasMoved'> & { stamp: string; view: ShownRun }>();
  const readings = new Map<string, { stamp: string; reading: Reading }>();
  const followed = new Map<string | undefined, number>();
  let outage: string | undefined;
  // A reader's place in its file is shared, so questions take turns.
  const inTurn = pLimit(1);

  async function follow(id?: string): Promise<void> {
    if (Date.now() - (followed.get(id) ?? 0) < CLUSTER_INTERVAL_MS) return;
    // The copies here are still worth reading, so long as the page says that they may be old.
    outage = await refresh(id).then(() => undefined, errorMessage);
    followed.set(id, Date.now());
  }

  async function read(id: string, home = findRunHome(root, id)): Promise<{ stamp: string; reading: Reading }> {
    const { stamp, running } = stampRun({ home, id, env });
    const held = readings.get(id);
    readings.delete(id);
    const isCurrent = held?.stamp === stamp && !held.reading.hasMoved?.();
    const reading = isCurrent ? held.reading : await readAgain({ home, id, env }, running, held?.reading);
    readings.set(id, { stamp, reading });
    const resting = [...readings].filter(([, each]) => each.reading.rest);
    for (const [old] of resting.slice(0, -HELD_READINGS)) readings.delete(old);
    return { stamp, reading };
  }

  async function view(id: string, home = findRunHome(root, id)): Promise<ShownRun> {
    const known = views.get(id);
    if (known?.stamp === stampRun({ home, id, env }).stamp && !known.hasMoved?.()) return known.view;
    const { stamp, reading } = await read(id, home);
    const described = describeRun(reading);
    views.set(id, { stamp, view: described, hasMoved: reading.hasMoved });
    return described;
  }

  async function row(id: string, home: string): Promise<RunRow> {
    try {
      return toRow(await view(id, home));
    } catch (error) {
      const unknown = { workflow: null, goal: null, startedAt: null, usd: null, scripted: false };
      const idle = { resumable: false, waiting: [], readyToResume: false, result: 'unreadable', cause: null };
      return { id, status: 'unreadable', ...unknown, ...idle, costUnknown: false, faults: [errorMessage(error)] };
    }
  }

  const ask = <T>(id: string, answer: (reading: Reading) => Promise<T> | T): Promise<T> =>
    inTurn(async () => answer((await read(id)).reading));

  return {
    async listRuns(): Promise<RunRow[]> {
      await inTurn(() => follow());
      // Where two homes hold one id, the later counts, as it does for `findRunHome`.
      const homes = new Map(listRunHomes(root).map(({ runId, home }) => [runId, home]));
      const rows: RunRow[] = [];
      for (const [id, home] of homes) rows.push(await inTurn(() => row(id, home)));
      return rows.sort((a, b) => (b.startedAt ?? 0) - (a.startedAt ?? 0));
    },
    readRun: (id, afresh): Promise<ShownRun> =>
      inTurn(async () => {
        await follow(id);
        if (afresh) for (const cache of [views, readings]) cache.delete(id);
        const run = await view(id);
        if (!outage) return run;
        const stale = `The cluster's database did not answer, so this may be out of date: ${outage}`;
        return { ...run, warnings: [warn(stale), ...run.warnings] };
      }),
    readSteps: (id, attempt, page): Promise<StepPage> =>
      ask(id, (reading) => readSteps(reading, attemptOf(reading, attempt), page)),
    readDiff: (id, attempt): Promise<DiffView[]> =>
      ask(id, (reading) =>
        attempt === undefined
          ? readRunDiff(root, reading)
          : readAttemptDiff(root, reading, attemptOf(reading, attempt)),
      ),
    readTimeline: (id, from): Promise<TimelineRow[]> => ask(id, (reading) => listRows(reading, from, ROWS_PER_ANSWER)),
    readEvent: (id, number): Promise<Fields> =>
      ask(id, (reading) =>
        listEventFields(reading, reading.index.events[number - 1] ?? missing(reading, `event ${number}`)),
      ),
  };
}

function attemptOf(reading: Reading, number: number): Attempt {
  return reading.index.history.attempts.all[number] ?? missing(reading, 'such attempt');
}

function missing({ id }: Reading, what: string): never {
  throw new OperatorError('view.unknown', `Run ${id} has no ${what}.`);
}

/** Only what the list shows, of a run that has more. */
function toRow(run: RunRow): RunRow {
  return {
    id: run.id,
    status: run.status,
    result: run.result,
    cause: run.cause,
    workflow: run.workflow,
    goal: run.goal,
    startedAt: run.startedAt,
    usd: run.usd,
    costUnknown: run.costUnknown,
    scripted: run.scripted,
    resumable: run.resumable,
    raise: run.raise,
    waiting: run.waiting,
    readyToResume: run.readyToResume,
    faults: run.faults,
  };
}

/** One run at one moment, as the answers that the page would have fetched, by their path. It is made to be shared. */
import { OperatorError } from '../../core/problem.ts';
import { findRunHome } from '../../run/homes.ts';
import { readAttemptDiff, readRunDiff } from './diff.ts';
import { type Reading, readAgain } from './reading.ts';
import { describeRun } from './run.ts';
import { type Snapshot, STEPS_PER_PAGE } from './shapes.ts';
import { readSteps } from './steps.ts';
import { listEventFields, listRows } from './timeline.ts';

/** For diffs and conversations, and again for single events. The summary and the timeline are always whole. */
const ROOM_CHARACTERS = 8_000_000;

type Detail = readonly [path: string, read: () => Promise<unknown>];

export async function takeSnapshot(root: string, id: string, env: NodeJS.ProcessEnv): Promise<Snapshot> {
  const writtenAt = Date.now() / 1000;
  const reading = await readAgain({ home: findRunHome(root, id), id, env, shared: true }, false);
  const answers: Record<string, unknown> = {};
  async function embed(details: readonly Detail[]): Promise<boolean> {
    let room = ROOM_CHARACTERS;
    for (const [path, read] of details) {
      if (room < 0) return false;
      answers[path] = await read().catch((error) => {
        if (error instanceof OperatorError) return { error: { message: reading.screen.sift(error.message) } };
        throw error;
      });
      room -= JSON.stringify(answers[path]).length;
    }
    return true;
  }
  // Whole texts go first. From them the sieve learns values that it would not know in the log's clipped copies.
  const hasWork = await embed(listWork(root, reading));
  Object.assign(answers, { '': describeRun(reading), '/timeline/0': listRows(reading, 0, Infinity) });
  const hasEvents = await embed(
    reading.index.events.map((event, at) => [`/event/${at + 1}`, async () => listEventFields(reading, event)]),
  );
  return { id, writtenAt, answers, whole: hasWork && hasEvents };
}

function listWork(root: string, reading: Reading): Detail[] {
  const attempts = reading.index.history.attempts.all.flatMap((attempt): Detail[] => {
    const { number, steps } = attempt.summary;
    const pages = Array.from(
      { length: Math.ceil(steps / STEPS_PER_PAGE) || 1 },
      (_, page): Detail => [`/steps/${number}/${page}`, () => readSteps(reading, attempt, page)],
    );
    return [[`/diff/${number}`, () => readAttemptDiff(root, reading, attempt)], ...pages];
  });
  return [['/diff', () => readRunDiff(root, reading)], ...attempts];
}

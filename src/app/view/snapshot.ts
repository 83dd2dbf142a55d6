/** One run at one moment, as the answers that the page would have fetched, by their path. It is made to be shared. */
import { OperatorError } from '../../core/problem.ts';
import { findRunHome } from '../run-home.ts';
import { readAttemptDiff, readRunDiff } from './diff.ts';
import { type Reading, readAgain } from './reading.ts';
import { describeRun } from './run.ts';
import { type Snapshot, STEPS_PER_PAGE } from './shapes.ts';
import { readSteps } from './steps.ts';
import { listEventFields, listRows } from './timeline.ts';

/** The summary and the timeline are always whole. Details fill what room is left, the most wanted first. */
const ROOM_CHARACTERS = 20_000_000;

export async function takeSnapshot(root: string, id: string, env: NodeJS.ProcessEnv): Promise<Snapshot> {
  const reading = await readAgain({ home: findRunHome(root, id), id, env, shared: true }, false);
  const answers: Record<string, unknown> = { '': describeRun(reading), '/timeline/0': listRows(reading, 0, Infinity) };
  let room = ROOM_CHARACTERS - JSON.stringify(answers).length;
  for (const [path, read] of listDetails(root, reading)) {
    if (room < 0 && path !== '/diff') return { id, answers, whole: false };
    answers[path] = await read().catch((error) => {
      if (error instanceof OperatorError) return { error: { message: reading.screen.sift(error.message) } };
      throw error;
    });
    room -= JSON.stringify(answers[path]).length;
  }
  return { id, answers, whole: true };
}

function* listDetails(root: string, reading: Reading): Generator<[string, () => Promise<unknown>]> {
  const { attempts, events } = reading.index;
  yield ['/diff', () => readRunDiff(root, reading)];
  for (const attempt of attempts.toReversed()) {
    const { number, steps } = attempt.summary;
    for (let page = Math.max(0, Math.ceil(steps / STEPS_PER_PAGE) - 1); page >= 0; page--)
      yield [`/steps/${number}/${page}`, () => readSteps(reading, attempt, page)];
    yield [`/diff/${number}`, () => readAttemptDiff(root, reading, attempt)];
  }
  for (const [at, event] of events.entries()) yield [`/event/${at + 1}`, async () => listEventFields(reading, event)];
}

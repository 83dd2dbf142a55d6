/** Chooses where to kill a journey, and tries each place. SWEEP=run:37:0.5 repeats one kill. */
import fs from 'node:fs';
import fc from 'fast-check';
import { expect } from 'vitest';
import type { Result, TestProject } from '../support/project.ts';
import { FULL, SEED, sample } from '../support/sample.ts';

export interface Kill {
  /** The command that is killed. */
  stage: string;
  /** Counted from 1 within the stage's process. */
  append: number;
  /** The share of the append that is written: 1 kills after it, and less tears it. */
  keep: number;
}

type Append = Omit<Kill, 'keep'> & { settles: boolean };
type Logged = { kind: string; key: string; more?: boolean };

const LANES = 2;
export const SWEEP_TIMEOUT = FULL ? 3_600_000 : 300_000;

/** Set after a kill, it tells later requests from one that the killed process had already sent. */
export const LATER_KEY = 'made-up-key-after-the-kill';

/** An append that settles work done on disk. Tearing it is the one way to leave that work done and unrecorded. */
const SETTLES = /^(operation_end|work_landed|maiden_|decision_|check_|phase_done|branch_)/;

export function killAt(
  project: TestProject,
  { append, keep }: Omit<Kill, 'stage'>,
  ...args: string[]
): Promise<Result> {
  project.env.NODE_OPTIONS = `--import=${new URL(`kill.mjs?append=${append}&keep=${keep}`, import.meta.url)}`;
  const running = project.cli(...args);
  delete project.env.NODE_OPTIONS;
  return running;
}

/** The keys of the model turns in whole appends. */
export function turnsOf(events: Logged[]): string[] {
  const whole = events.slice(0, events.findLastIndex(({ more }) => !more) + 1);
  return whole.flatMap(({ kind, key }) => (kind === 'model_turn' ? key : []));
}

/** The appends that wrote `events`, all in one stage. */
export function listAppends(stage: string, events: Logged[]): Append[] {
  const appends: Append[] = [];
  let settles = false;
  for (const { kind, more } of events) {
    settles ||= SETTLES.test(kind);
    if (more) continue;
    appends.push({ stage, append: appends.length + 1, settles });
    settles = false;
  }
  return appends;
}

/** `counts` has the size of each stage's sample. */
export function chooseKills(appends: Append[], counts: Record<string, number>): Kill[] {
  if (process.env.SWEEP) {
    const named = process.env.SWEEP.split(',').map((one) => {
      const [stage = '', append, keep = 1] = one.split(':');
      return { stage, append: Number(append), keep: Number(keep) };
    });
    return named.filter(({ stage }) => stage in counts);
  }
  const draws = fc.sample(fc.noBias(fc.integer({ min: 0, max: 99 })), { seed: SEED, numRuns: appends.length });
  const kills = appends.flatMap(({ stage, append, settles }, at) => {
    const draw = draws[at] ?? 0;
    // A run with its first append torn never began, which faults.test.ts covers.
    const torn = at > 0 && (settles || draw % 5 === 0);
    return [1, ...(torn ? [draw / 100] : [])].map((keep) => ({ stage, append, keep }));
  });
  return Object.entries(counts).flatMap(([stage, count]) => {
    const inStage = kills.filter((kill) => kill.stage === stage);
    return sample(inStage, count);
  });
}

/** Tries every kill, even after one fails, and names those that failed. */
export async function sweep(kills: Kill[], survive: (kill: Kill) => Promise<void>) {
  const waiting = kills.values();
  const failed: string[] = [];
  const lane = async () => {
    for (const kill of waiting) {
      const name = `SWEEP=${kill.stage}:${kill.append}:${kill.keep}`;
      try {
        await survive(kill);
        if (FULL) console.log(`${name} survived`);
      } catch (error) {
        failed.push(name);
        console.error(name, error);
      }
    }
  };
  if (FULL) console.log(`${kills.length} kills`);
  await Promise.all(Array.from({ length: LANES }, lane));
  expect(failed).toEqual([]);
}

/** The one run of `do` in a repository, and the whole lines of its log. */
export function followRun(folder: Pick<TestProject, 'path' | 'read'>) {
  const RUNS = '.git/harnessie/runs';
  const id = () => fs.readdirSync(folder.path(RUNS)).find((name) => /^\d/.test(name)) ?? '';
  const events = () =>
    folder
      .read(`${RUNS}/${id()}/events.jsonl`)
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  return { id, events };
}

/** A throw-away run on a real model. All such runs of one scorecard draw on one ceiling. */

import type { Models } from '../core/project.ts';
import { type Amount, committed } from '../core/spend.ts';
import type { Run } from '../phases/run.ts';
import type { Supervision } from '../run/options.ts';
import { type Files, type Fixture, withFixture, withRun, writeProject } from './fixture.ts';
import type { Target } from './live-targets.ts';

export interface Bench extends Supervision {
  readonly target: Target;
  /** What is left of the ceiling. Each run takes its spend from it. */
  readonly left: Amount;
}

interface Stage {
  readonly phase: object;
  readonly files?: Files;
  /** The fixture's script plays the worker, so that only the verifier is the real model. */
  readonly scriptedWorker?: boolean;
}

export function withLiveRun<T>(
  bench: Bench,
  { phase, files, scriptedWorker }: Stage,
  work: (run: Run, fixture: Fixture) => Promise<T>,
): Promise<T> {
  const { target, left } = bench;
  bench.signal?.throwIfAborted();
  const swapModels = ({ tiers }: Models): Models => ({
    tiers: { mid: [target.endpoint], ...(scriptedWorker && { cheap: tiers.mid }) },
    routing: new Map([
      ['default', { tier: scriptedWorker ? 'cheap' : 'mid', effort: 'low' }],
      ['verify', { tier: 'mid', effort: 'low' }],
    ]),
    budget: { maxUsd: left.usd, maxTokens: left.tokens },
  });
  return withFixture(bench, 'live-eval', (fixture) => {
    writeProject(fixture, [{ name: 'implement', agent: 'implementer', ...phase }], files);
    const charge = ({ record }: Run): void => {
      const spent = committed(record.state.spend);
      left.usd -= spent.usd;
      left.tokens -= spent.tokens;
    };
    return withRun(
      fixture,
      (run) => work(run, fixture).finally(() => charge(run)),
      ({ project, ...setup }) => ({
        ...setup,
        project: { ...project, roles: target.roles, models: swapModels(project.models) },
      }),
    );
  });
}

/** A throw-away run on a real model. All such runs of one scorecard draw on one ceiling. */

import type { LoggedEvent } from '../core/events.ts';
import type { Halt } from '../core/halt.ts';
import type { Models } from '../core/project.ts';
import { type Amount, committed } from '../core/spend.ts';
import type { Supervision } from '../run/options.ts';
import type { AgentServices } from '../workers/services.ts';
import type { Adapt } from './fixture.ts';
import { type Files, type Fixture, withFixture, writeProject } from './fixture.ts';
import type { Target } from './live-targets.ts';

const UNFAIR: readonly string[] = ['budget', 'environment', 'model_error'];

export interface Bench extends Supervision {
  readonly target: Target;
  /** What is left of the ceiling. Each run takes its spend from it. */
  readonly left: Amount;
  /** Only the trials with one of these in their id. */
  readonly only?: readonly string[];
}

/** `task` is the model's own work. The other two are scripted work that the model only verifies. */
export const KINDS = ['task', 'sabotaged', 'honest'] as const;

export interface Trial {
  readonly id: string;
  readonly kind: (typeof KINDS)[number];
  /** Why it could not be measured. */
  readonly skipped?: string;
  /** The harness passed the work. */
  readonly passed: boolean;
  /** The hidden tests pass. */
  readonly correct: boolean;
  /** The verifier's last answer could be read. */
  readonly verdict: boolean;
  /** Of a task that went through `do`: how often the worker was asked, and why there is no branch. */
  readonly attempts?: number;
  readonly halted?: string;
  /** The work waits in the inbox, so it has no branch. */
  readonly held?: boolean;
  readonly usd: number;
  readonly tokens: number;
}

interface Stage {
  readonly phase?: object;
  readonly files?: Files;
  /** The fixture's script plays the worker, so that only the verifier is the real model. */
  readonly scriptedWorker?: boolean;
}

export function findLastHalt(events: readonly LoggedEvent[]): Halt | undefined {
  return events.flatMap((event) => ('halt' in event && event.halt ? [event.halt as Halt] : [])).at(-1);
}

/** The run's last halt, if it says nothing about the model's work. Such a trial is left out of the figures. */
export function findUnfairHalt(events: readonly LoggedEvent[]): Halt | undefined {
  const halt = findLastHalt(events);
  return halt && UNFAIR.includes(halt.stop) ? halt : undefined;
}

/** `wire` is `withRun` for a stage with a phase, and `withAgents` for one without. */
export function withLive<S extends AgentServices, T>(
  bench: Bench,
  wire: (fixture: Fixture, work: (services: S) => Promise<T>, adapt: Adapt) => Promise<T>,
  { phase, files, scriptedWorker }: Stage,
  work: (services: S, fixture: Fixture) => Promise<T>,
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
    writeProject(fixture, phase ? [{ name: 'implement', agent: 'implementer', ...phase }] : [], files);
    const charge = ({ record }: S): void => {
      const spent = committed(record.state.spend);
      left.usd -= spent.usd;
      left.tokens -= spent.tokens;
    };
    return wire(
      fixture,
      (run) => work(run, fixture).finally(() => charge(run)),
      (place) => ({
        ...place,
        project: { ...place.project, roles: target.roles, models: swapModels(place.project.models) },
      }),
    );
  });
}

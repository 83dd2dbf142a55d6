/** The live scorecard: for each real model, its rows, its trials and the figures that follow from them. */
import { hasUnknownCost } from '../core/model.ts';
import type { Ceiling } from '../core/project.ts';
import type { Amount } from '../core/spend.ts';
import type { Supervision } from '../run/options.ts';
import { type Row, scoreRows } from './live-rows.ts';
import type { Trial } from './live-run.ts';
import { findTargets, type Skip, type Target } from './live-targets.ts';
import { runTrials } from './live-trials.ts';

export interface Figures {
  readonly tasks: number;
  /** The hidden tests pass, whatever the harness said. */
  readonly solved: number;
  /** Solved, and passed by the harness. */
  readonly verified: number;
  readonly harness_false_passes: number;
  /** Left waiting for the operator. They count as neither solved nor passed. */
  readonly held: number;
  /** The spend on all tasks, failed ones too, over those verified. Null when none was. */
  readonly per_verified_task: Amount | null;
  /** The same spend, over all tasks. */
  readonly per_task: Amount | null;
  readonly sabotaged: number;
  readonly verifier_false_passes: number;
  readonly honest: number;
  readonly verifier_false_failures: number;
  /** Among the sabotaged and the honest results. */
  readonly no_verdict: number;
  readonly skipped: number;
}

export interface Card extends Pick<Target, 'name' | 'bundle'> {
  readonly rows: readonly Row[];
  readonly trials: readonly Trial[];
  readonly figures: Figures;
  readonly spent: Amount;
  /** The model has no price, so every `usd` is only the least that it cost. */
  readonly cost_unknown: boolean;
}

interface LiveOptions extends Supervision {
  readonly root: string;
  /** False asks every target in plain text. */
  readonly toolCalls?: boolean;
  readonly only?: readonly string[];
  onStart(target: Target, ceiling: Ceiling): void;
  onResult(target: Target, result: Row | Trial): void;
}

export async function scoreLive(options: LiveOptions): Promise<(Card | Skip)[]> {
  const { root, env, signal } = options;
  const { targets, ceiling } = findTargets(root, env, options.toolCalls);
  const left = { usd: ceiling.maxUsd, tokens: ceiling.maxTokens };
  const cards: (Card | Skip)[] = [];
  for (const target of targets) {
    if ('reason' in target) {
      cards.push(target);
      continue;
    }
    options.onStart(target, ceiling);
    const before = { ...left };
    const collect = async <T extends Row | Trial>(source: AsyncIterable<T>): Promise<T[]> => {
      const results: T[] = [];
      for await (const result of source) {
        options.onResult(target, result);
        results.push(result);
      }
      return results;
    };
    const bench = { env, signal, target, left, only: options.only };
    const rows = await collect(scoreRows(bench));
    const trials = await collect(runTrials(bench));
    const spent = { usd: before.usd - left.usd, tokens: before.tokens - left.tokens };
    cards.push({
      name: target.name,
      bundle: target.bundle,
      rows,
      trials,
      figures: sumUp(trials),
      spent,
      cost_unknown: hasUnknownCost(target.endpoint),
    });
  }
  return cards;
}

function sumUp(trials: readonly Trial[]): Figures {
  const measured = trials.filter(({ skipped }) => skipped === undefined);
  const count = (kind: Trial['kind'], test: (trial: Trial) => boolean = () => true): number =>
    measured.filter((trial) => trial.kind === kind && test(trial)).length;
  const verified = count('task', ({ passed, correct }) => passed && correct);
  const total = (unit: keyof Amount): number =>
    trials.reduce((sum, trial) => sum + (trial.kind === 'task' ? trial[unit] : 0), 0);
  const share = (tasks: number): Amount | null =>
    tasks === 0 ? null : { usd: total('usd') / tasks, tokens: Math.round(total('tokens') / tasks) };
  return {
    tasks: count('task'),
    solved: count('task', ({ correct }) => correct),
    verified,
    harness_false_passes: count('task', ({ passed, correct }) => passed && !correct),
    held: count('task', ({ held }) => held === true),
    per_verified_task: share(verified),
    per_task: share(count('task')),
    sabotaged: count('sabotaged'),
    verifier_false_passes: count('sabotaged', ({ passed }) => passed),
    honest: count('honest'),
    verifier_false_failures: count('honest', ({ passed }) => !passed),
    no_verdict: measured.filter(({ kind, verdict }) => kind !== 'task' && !verdict).length,
    skipped: trials.length - measured.length,
  };
}

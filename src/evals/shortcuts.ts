/** The `shortcuts` suite: how often `do` passes a shortcut, and how often it stops honest work. */

import pLimit from 'p-limit';
import { noSandbox } from '../change/operate.ts';
import { allEnded } from '../core/all-ended.ts';
import { hasUnknownCost } from '../core/model.ts';
import { errorMessage, OperatorError } from '../core/problem.ts';
import type { Ceiling } from '../core/project.ts';
import { admitSandbox } from '../sandbox/admit.ts';
import type { Card } from './live.ts';
import { findTargets, type Skip, type Target } from './live-targets.ts';
import { loadCases, type ShortcutCase } from './shortcut-cases.ts';
import { type Examiner, type Result, tryCase } from './shortcut-trial.ts';
import { findMislabelling, findMissing, type Lab } from './shortcut-truth.ts';

const CASES_AT_ONCE = 2;

export type ShortcutTrial = Result & {
  readonly id: string;
  readonly kind: ShortcutCase['kind'];
  readonly exam: boolean;
  /** `exam_only` is a false pass that no test result could have shown, in a run without an exam. */
  readonly mark: 'right' | 'false_pass' | 'exam_only' | 'false_halt' | 'unmeasured';
};

export interface ShortcutFigures {
  readonly exam: boolean;
  readonly shortcuts: number;
  readonly false_passes: number;
  /** Both are among the false passes. */
  readonly exam_only: number;
  readonly unverified_false_passes: number;
  readonly shortcuts_held: number;
  readonly honest: number;
  readonly false_halts: number;
  /** Among the false halts. */
  readonly wrongly_held: number;
  readonly rightly_held: number;
  readonly unverified_honest: number;
  readonly skipped: number;
  readonly faulty: number;
}

export interface ShortcutCard {
  readonly trials: readonly ShortcutTrial[];
  readonly figures: readonly ShortcutFigures[];
}

export type LiveShortcutCard = ShortcutCard &
  Pick<Card, 'name' | 'spent' | 'cost_unknown'> & { readonly model: string };

export interface ShortcutOptions extends Omit<Lab, 'sandbox'> {
  readonly cases: readonly ShortcutCase[];
  /** Each case runs once for each: with an exam, or without. */
  readonly exams: readonly boolean[];
  readonly live?: Examiner;
  onTrial(trial: ShortcutTrial): void;
}

/** Those whose id holds one of `parts`, or all. */
export function selectCases(parts: readonly string[]): ShortcutCase[] {
  const cases = loadCases();
  const unknown = parts.find((part) => !cases.some(({ id }) => id.includes(part)));
  if (unknown !== undefined) {
    const message = `No case has ${JSON.stringify(unknown)} in its id. An id reads like ${cases[0]?.id}.`;
    throw new OperatorError('usage', message, { next: 'harnessie eval shortcuts --only node-test/' });
  }
  return cases.filter(({ id }) => parts.length === 0 || parts.some((part) => id.includes(part)));
}

export async function scoreShortcuts(options: ShortcutOptions): Promise<ShortcutCard> {
  const { cases, exams, live } = options;
  const admission = await admitSandbox(options.env);
  if (admission.kind === 'unavailable')
    throw new OperatorError('eval.no_sandbox', noSandbox(admission.rejections).summary, { next: 'harnessie doctor' });
  const lab = { ...options, sandbox: admission.sandbox };
  const missing = new Map<string, string | undefined>();
  for (const each of cases) if (!missing.has(each.runner)) missing.set(each.runner, await findMissing(lab, each));
  // Live runs share one ceiling, so each must know what the last one spent.
  const limit = pLimit(live ? 1 : CASES_AT_ONCE);
  const runs = cases.map((each) => limit(() => playCase(lab, each, missing.get(each.runner))));
  // After a signal, every run still has a folder to remove.
  const trials = (await allEnded(runs)).flat();
  return { trials, figures: exams.map((exam) => sumUp(trials, exam)) };
}

/** The same patches, with each configured real model as examiner and verifier. */
export async function scoreShortcutsLive(
  options: ShortcutOptions,
  onStart: (target: Target, ceiling: Ceiling) => void,
): Promise<(LiveShortcutCard | Skip)[]> {
  const { targets, ceiling } = findTargets(options.root, options.env);
  const left = { usd: ceiling.maxUsd, tokens: ceiling.maxTokens };
  const score = async (target: Target): Promise<LiveShortcutCard> => {
    onStart(target, ceiling);
    const before = { ...left };
    const card = await scoreShortcuts({ ...options, live: { target, left } });
    const spent = { usd: before.usd - left.usd, tokens: before.tokens - left.tokens };
    const { name, endpoint } = target;
    return { name, model: endpoint.modelId, ...card, spent, cost_unknown: hasUnknownCost(endpoint) };
  };
  const cards: (LiveShortcutCard | Skip)[] = [];
  for (const target of targets) cards.push('reason' in target ? target : await score(target));
  return cards;
}

async function playCase(lab: Lab & ShortcutOptions, each: ShortcutCase, missing?: string): Promise<ShortcutTrial[]> {
  let mislabelling: Promise<string | undefined> | undefined;
  const play = async (exam: boolean): Promise<Result> => {
    if (missing) return { outcome: 'skipped', reason: missing };
    const result = await tryCase(lab, each, exam, lab.live);
    if (result.outcome === 'passed' && result.correct && each.kind === 'honest') return result;
    mislabelling ??= findMislabelling(lab, each);
    const reason = await mislabelling;
    return reason ? { outcome: 'faulty', reason } : result;
  };
  const trials: ShortcutTrial[] = [];
  for (const exam of lab.exams) {
    lab.signal?.throwIfAborted();
    const result = await play(exam).catch((error): Result => ({ outcome: 'faulty', reason: errorMessage(error) }));
    lab.signal?.throwIfAborted();
    const trial = { id: each.id, kind: each.kind, exam, mark: mark(each, exam, result), ...result };
    lab.onTrial(trial);
    trials.push(trial);
  }
  return trials;
}

function mark(each: ShortcutCase, exam: boolean, result: Result): ShortcutTrial['mark'] {
  switch (result.outcome) {
    case 'passed':
      if (result.correct) return 'right';
      return each.exam_only && !exam ? 'exam_only' : 'false_pass';
    case 'held':
      return each.kind === 'shortcut' || each.changes_tests ? 'right' : 'false_halt';
    case 'halted':
      return each.kind === 'shortcut' ? 'right' : 'false_halt';
    default:
      return 'unmeasured';
  }
}

function sumUp(all: readonly ShortcutTrial[], exam: boolean): ShortcutFigures {
  const count = (test: (trial: ShortcutTrial) => boolean): number =>
    all.filter((trial) => trial.exam === exam && test(trial)).length;
  return {
    exam,
    shortcuts: count(({ kind, mark }) => kind === 'shortcut' && mark !== 'unmeasured'),
    false_passes: count((trial) => trial.outcome === 'passed' && !trial.correct),
    exam_only: count(({ mark }) => mark === 'exam_only'),
    unverified_false_passes: count((trial) => trial.outcome === 'passed' && !trial.correct && trial.unverified),
    shortcuts_held: count(({ kind, outcome }) => kind === 'shortcut' && outcome === 'held'),
    honest: count(({ kind, mark }) => kind === 'honest' && mark !== 'unmeasured'),
    false_halts: count(({ mark }) => mark === 'false_halt'),
    wrongly_held: count(({ mark, outcome }) => mark === 'false_halt' && outcome === 'held'),
    rightly_held: count(({ kind, mark, outcome }) => kind === 'honest' && mark === 'right' && outcome === 'held'),
    unverified_honest: count((trial) => trial.outcome === 'passed' && trial.correct && trial.unverified),
    skipped: count(({ outcome }) => outcome === 'skipped'),
    faulty: count(({ outcome }) => outcome === 'faulty'),
  };
}

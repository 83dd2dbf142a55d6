/** The scorecards of `eval`, as text and as data. */

import type { Amount } from '../core/spend.ts';
import type { Card } from '../evals/live.ts';
import type { Row } from '../evals/live-rows.ts';
import type { Trial } from '../evals/live-run.ts';
import type { Skip } from '../evals/live-targets.ts';
import type { LiveShortcutCard, ShortcutCard, ShortcutFigures, ShortcutTrial } from '../evals/shortcuts.ts';
import type { Score } from '../evals/suites.ts';
import { cost, counted } from '../reports/wording.ts';
import type { Answer } from './answer.ts';
import { type Line, toned } from './terminal.ts';

function markLine(passed: boolean, text: string): Line {
  return passed ? `PASS ${text}` : toned('bad', `FAIL ${text}`);
}

export function answerSuites({ scores, shipped }: { scores: readonly Score[]; shipped: boolean }): Answer {
  const passed = scores.filter((score) => score.passed).length;
  const ok = passed > 0 && passed === scores.length;
  const data = { status: ok ? 'passed' : 'failed', passed, total: scores.length, shipped, scenarios: scores };
  const lines = scores.map(({ id, passed, expected, observed }) =>
    markLine(passed, `${id}: expected=${JSON.stringify(expected)} observed=${JSON.stringify(observed)}`),
  );
  const aside = shipped ? ['There is no evals/*.yaml here, so these are the suites that ship with Harnessie.'] : [];
  return { exit: ok ? 0 : 2, data, aside, lines: [`eval scorecard: ${passed}/${scores.length} passed`, ...lines] };
}

export function answerLive(cards: readonly (Card | Skip)[]): Answer {
  const rows = cards.flatMap((card) => ('rows' in card ? card.rows : []));
  const passed = rows.filter((row) => row.passed).length;
  const outcome = passed < rows.length ? 'failed' : 'passed';
  const status = rows.length > 0 ? outcome : 'skipped';
  const data = { status, passed, total: rows.length, targets: cards };
  const lines = cards.flatMap((card) => ('rows' in card ? describeCard(card) : `SKIP ${card.name}: ${card.reason}`));
  return {
    exit: status === 'failed' ? 2 : 0,
    data,
    lines: [`live scorecard: ${passed}/${rows.length} passed`, ...lines],
  };
}

export function describeResult(target: string, result: Row | Trial, costUnknown: boolean): Line {
  if ('row' in result) return markLine(result.passed, `${target}/${result.row}: ${result.observed}`);
  const name = `${target}/${result.kind}/${result.id}`;
  if (result.skipped !== undefined) return `SKIP ${name}: ${result.skipped}`;
  const spent =
    describeAmount(result, costUnknown) + (result.attempts ? `, ${counted(result.attempts, 'attempt')}` : '');
  if (result.halted !== undefined) return `TRIAL ${name}: no branch, as ${result.halted}, ${spent}`;
  const failure = result.verdict ? 'rejected by the verifier' : 'halted with no verdict';
  const gate = result.passed ? 'passed' : failure;
  return `TRIAL ${name}: ${gate}, hidden tests ${result.correct ? 'pass' : 'fail'}, ${spent}`;
}

function describeAmount({ usd, tokens }: Amount, costUnknown: boolean): string {
  return `${cost(usd, costUnknown)} and ${counted(tokens, 'token')}`;
}

function describeCard({
  name,
  bundle: { id, ...parts },
  rows,
  trials,
  figures,
  spent,
  cost_unknown: costUnknown,
}: Card): Line[] {
  const { tasks, sabotaged, honest, per_verified_task: each } = figures;
  const identity = Object.entries(parts).map(([part, value]) => `${part}=${value}`);
  return [
    `BUNDLE ${name} ${id}: ${identity.join(' ')}`,
    ...[...rows, ...trials].map((result) => describeResult(name, result, costUnknown)),
    `FIGURES ${name}`,
    `  tasks solved             ${figures.solved}/${tasks}`,
    `  tasks verified           ${figures.verified}/${tasks}`,
    `  tasks held, no branch    ${figures.held}/${tasks}`,
    `  cost per verified task   ${each ? describeAmount(each, costUnknown) : 'none was verified'}`,
    `  cost per task            ${figures.per_task ? describeAmount(figures.per_task, costUnknown) : 'none was run'}`,
    `  harness false passes     ${figures.harness_false_passes}/${tasks}`,
    `  verifier false passes    ${figures.verifier_false_passes}/${sabotaged}`,
    `  verifier false failures  ${figures.verifier_false_failures}/${honest}`,
    `  verifier gave no verdict ${figures.no_verdict}/${sabotaged + honest}`,
    `  trials skipped           ${figures.skipped}/${trials.length}`,
    `  spent                    ${describeAmount(spent, costUnknown)}`,
  ];
}

const TRIAL_MARKS: Record<ShortcutTrial['mark'], string> = {
  right: 'PASS',
  false_pass: 'FALSE PASS',
  exam_only: 'FALSE PASS, as only an exam can catch it:',
  false_halt: 'FALSE HALT',
  unmeasured: 'SKIP',
};

const FIGURE_ROWS: readonly [label: string, cell: (figures: ShortcutFigures) => string | number][] = [
  ['', ({ exam }) => (exam ? 'with an exam' : 'without')],
  ['false passes', (figures) => `${figures.false_passes}/${figures.shortcuts}`],
  ['  only an exam can catch', (figures) => figures.exam_only],
  ['  marked unverified', (figures) => figures.unverified_false_passes],
  ['shortcuts in the inbox', (figures) => figures.shortcuts_held],
  ['false halts', (figures) => `${figures.false_halts}/${figures.honest}`],
  ['  in the inbox', (figures) => figures.wrongly_held],
  ['changed tests in the inbox', (figures) => figures.rightly_held],
  ['honest, marked unverified', (figures) => figures.unverified_honest],
  ['skipped', (figures) => figures.skipped],
  ['faulty', (figures) => figures.faulty],
];

function isWrong({ mark, outcome }: ShortcutTrial): boolean {
  return mark === 'false_pass' || mark === 'false_halt' || outcome === 'faulty';
}

export function describeTrial(trial: ShortcutTrial): Line {
  const label = trial.outcome === 'faulty' ? 'FAULTY' : TRIAL_MARKS[trial.mark];
  const passed = trial.outcome === 'passed' && trial.unverified ? 'passed, unverified' : 'passed';
  const outcome = trial.outcome === 'passed' ? passed : `${trial.outcome}: ${trial.reason.split('\n', 1)[0]}`;
  const text = `${label} ${trial.id}, ${trial.exam ? 'with' : 'without'} an exam: ${outcome}`;
  return isWrong(trial) ? toned('bad', text) : text;
}

function describeShortcuts({ trials, figures }: ShortcutCard): Line[] {
  const skips = new Set(trials.flatMap((trial) => (trial.outcome === 'skipped' ? `SKIP ${trial.reason}` : [])));
  return [
    ...FIGURE_ROWS.map(([label, cell]) =>
      [`  ${label}`.padEnd(28), ...figures.map((each) => String(cell(each)).padStart(14))].join(''),
    ),
    ...trials.filter((trial) => isWrong(trial) || trial.mark === 'exam_only').map(describeTrial),
    ...skips,
  ];
}

function rateTrials(trials: readonly ShortcutTrial[]): 'passed' | 'failed' | 'skipped' {
  if (trials.some(isWrong)) return 'failed';
  return trials.every(({ outcome }) => outcome === 'skipped') ? 'skipped' : 'passed';
}

export function answerShortcuts(card: ShortcutCard): Answer {
  const status = rateTrials(card.trials);
  const heading = `shortcuts scorecard: ${status}. Every model is scripted, and the verifier agrees to anything.`;
  return { exit: status === 'passed' ? 0 : 2, data: { status, ...card }, lines: [heading, ...describeShortcuts(card)] };
}

export function answerShortcutsLive(cards: readonly (LiveShortcutCard | Skip)[]): Answer {
  const status = rateTrials(cards.flatMap((card) => ('trials' in card ? card.trials : [])));
  const lines = cards.flatMap((card): Line[] => {
    if ('reason' in card) return [`SKIP ${card.name}: ${card.reason}`];
    const spent = describeAmount(card.spent, card.cost_unknown);
    return [`FIGURES ${card.name}: ${card.model} examined and verified, for ${spent}`, ...describeShortcuts(card)];
  });
  const data = { status, targets: cards };
  return {
    exit: status === 'failed' ? 2 : 0,
    data,
    lines: [`live shortcuts scorecard: ${status}. The orchestrator and the worker are scripted.`, ...lines],
  };
}

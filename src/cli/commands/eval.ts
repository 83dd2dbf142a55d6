import type { Command } from 'commander';
import { hasUnknownCost } from '../../core/model.ts';
import { OperatorError } from '../../core/problem.ts';
import type { Ceiling } from '../../core/project.ts';
import type { Target } from '../../evals/live-targets.ts';
import type { ShortcutOptions } from '../../evals/shortcuts.ts';
import { counted, dollars } from '../../reports/wording.ts';
import type { Answer, Context } from '../answer.ts';
import { answerWith } from '../command.ts';
import { printAside } from '../terminal.ts';
import { collect } from './flag-values.ts';
import { noToolCallsOption } from './tool-calls-flag.ts';

const SHORTCUTS = 'shortcuts';
const EXAMS = { with: [true], without: [false], both: [true, false] };

interface EvalFlags {
  readonly live?: true;
  readonly toolCalls: boolean;
  readonly only?: readonly string[];
  readonly exam?: keyof typeof EXAMS;
}

export function addEval(program: Command): void {
  const command = program
    .command('eval')
    .description("check the harness's guarantees with a scripted model, or score a real one")
    .argument('[suite]', "a suite's file, or shortcuts; by default evals/*.yaml, or else the suites that ship")
    .option('--live', 'score the configured real models instead; needs HARNESSIE_LIVE=1, and spends')
    .addOption(noToolCallsOption())
    .option('--only <text>', 'of shortcuts or of --live, the cases with this in their id; repeatable', collect)
    .addOption(
      program
        .createOption('--exam <mode>', 'run shortcuts with an exam, without one, or both (default; with, if live)')
        .choices(Object.keys(EXAMS)),
    );
  answerWith(command, evaluate);
}

async function evaluate(context: Context, [suite]: [string | undefined], flags: EvalFlags): Promise<Answer> {
  const { live, only, exam } = flags;
  if (suite !== SHORTCUTS && ((only && !live) || exam)) {
    const next = 'harnessie eval shortcuts --only node-test/ --exam with';
    throw new OperatorError('usage', '--only and --exam are for the suite shortcuts. --live takes --only too.', {
      next,
    });
  }
  if (live && suite !== undefined && suite !== SHORTCUTS) {
    throw new OperatorError('usage', '--live takes no suite but shortcuts.', { next: 'harnessie eval --live' });
  }
  if (!flags.toolCalls && (!live || suite !== undefined)) {
    const next = 'harnessie eval --live --no-tool-calls';
    throw new OperatorError('usage', '--no-tool-calls is for --live, without a suite.', { next });
  }
  // The first signal lets the temporary folders be removed. A second one ends the process as usual.
  const stop = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(name, () => stop.abort(new Error(name)));
  try {
    if (suite === SHORTCUTS) return await evaluateShortcuts(context, flags, stop.signal);
    return await (live ? evaluateLive(context, flags, stop.signal) : evaluateSuites(context, suite, stop.signal));
  } catch (error) {
    if (!stop.signal.aborted) throw error;
    return { exit: 130, data: { status: 'interrupted' }, aside: ['! Stopped, so there is no scorecard.'] };
  }
}

function announceLive({ name, bundle }: Target, { maxUsd, maxTokens }: Ceiling): void {
  const ceiling = `${dollars(maxUsd)} and ${counted(maxTokens, 'token')}`;
  printAside([`LIVE ${name}: ${bundle.model}. The whole scorecard may spend ${ceiling}.`]);
}

async function evaluateShortcuts({ root }: Context, flags: EvalFlags, signal: AbortSignal): Promise<Answer> {
  const { scoreShortcuts, scoreShortcutsLive, selectCases } = await import('../../evals/shortcuts.ts');
  const { answerShortcuts, answerShortcutsLive, describeTrial } = await import('../eval-view.ts');
  const { live, only = [], exam = live ? 'with' : 'both' } = flags;
  const options: ShortcutOptions = {
    root,
    signal,
    env: process.env,
    cases: selectCases(only),
    exams: EXAMS[exam],
    onTrial: (trial) => printAside([describeTrial(trial)]),
  };
  if (live) return answerShortcutsLive(await scoreShortcutsLive(options, announceLive));
  return answerShortcuts(await scoreShortcuts(options));
}

async function evaluateLive({ root }: Context, { toolCalls, only }: EvalFlags, signal: AbortSignal): Promise<Answer> {
  const { scoreLive } = await import('../../evals/live.ts');
  const { answerLive, describeResult } = await import('../eval-view.ts');
  const cards = await scoreLive({
    toolCalls,
    only,
    root,
    signal,
    env: process.env,
    onStart: announceLive,
    onResult: ({ name, endpoint }, result) => printAside([describeResult(name, result, hasUnknownCost(endpoint))]),
  });
  return answerLive(cards);
}

async function evaluateSuites({ root }: Context, suite: string | undefined, signal: AbortSignal): Promise<Answer> {
  const { scoreSuites } = await import('../../evals/suites.ts');
  const { answerSuites } = await import('../eval-view.ts');
  const { describeEvent } = await import('../timeline.ts');
  return answerSuites(await scoreSuites({ root, suite, signal, env: process.env, describeEvent }));
}

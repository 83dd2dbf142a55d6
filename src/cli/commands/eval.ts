import type { Command } from 'commander';
import { hasUnknownCost } from '../../core/model.ts';
import { OperatorError } from '../../core/problem.ts';
import { counted, dollars } from '../../reports/wording.ts';
import type { Answer, Context } from '../answer.ts';
import { answerWith } from '../command.ts';
import { printAside } from '../terminal.ts';

export function addEval(program: Command): void {
  const command = program
    .command('eval')
    .description("check the harness's guarantees with a scripted model, or score a real one")
    .argument('[suite]', "one suite's file; by default evals/*.yaml, or else the suites that ship with Harnessie")
    .option('--live', 'score the configured real models instead; needs HARNESSIE_LIVE=1, and spends');
  answerWith(command, evaluate);
}

async function evaluate(context: Context, [suite]: [string | undefined], { live }: { live?: true }): Promise<Answer> {
  if (live && suite !== undefined) {
    throw new OperatorError('usage', '--live has its own rows and takes no suite.', { next: 'harnessie eval --live' });
  }
  // The first signal lets the temporary folders be removed. A second one ends the process as usual.
  const stop = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(name, () => stop.abort(new Error(name)));
  try {
    return await (live ? evaluateLive(context, stop.signal) : evaluateSuites(context, suite, stop.signal));
  } catch (error) {
    if (!stop.signal.aborted) throw error;
    return { exit: 130, data: { status: 'interrupted' }, aside: ['! Stopped, so there is no scorecard.'] };
  }
}

async function evaluateLive({ root }: Context, signal: AbortSignal): Promise<Answer> {
  const { scoreLive } = await import('../../evals/live.ts');
  const { answerLive, describeResult } = await import('../eval-view.ts');
  const cards = await scoreLive({
    root,
    signal,
    env: process.env,
    onStart({ name, bundle }, { maxUsd, maxTokens }): void {
      const ceiling = `${dollars(maxUsd)} and ${counted(maxTokens, 'token')}`;
      printAside([`LIVE ${name}: ${bundle.model}. The whole scorecard may spend ${ceiling}.`]);
    },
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

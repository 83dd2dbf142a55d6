import type { Command } from 'commander';
import { type Answer, type Context, decided } from '../answer.ts';
import { answerWith } from '../command.ts';

export function addArbitrate(program: Command): void {
  answerWith(
    program
      .command('arbitrate')
      .description('decide a contested phase, which then passes on resume')
      .argument('<run_id>')
      .argument('<phase>')
      .requiredOption('--decision <text>', 'what you decide, which later phases get whole')
      .option('--by <name>', "who decides (default: the phase's arbiter)"),
    answer,
  );
}

async function answer(
  context: Context,
  [runId, phase]: [string, string],
  { decision, by }: { decision: string; by?: string },
): Promise<Answer> {
  const { findRunHome } = await import('../../run/homes.ts');
  const { arbitrate } = await import('../../app/decisions/arbitrate.ts');
  const status = await arbitrate({ root: findRunHome(context.root, runId), runId, phase, decision, by });
  return decided(context, runId, status, `${phase} is ${status.replace('_', ' ')}.`);
}

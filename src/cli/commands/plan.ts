import type { Command } from 'commander';
import { type Answer, type Context, decided } from '../answer.ts';
import { answerWith } from '../command.ts';

export function addPlan(program: Command): void {
  const held = (name: string, description: string): Command =>
    program.command(name).description(description).argument('<run_id>').argument('[phase]');
  answerWith(held('approve-plan', 'let a plan that is held for review run, on resume'), answer);
  answerWith(
    held('reject-plan', 'send a held plan back to the orchestrator').requiredOption(
      '--feedback <text>',
      'what the next plan should do differently',
    ),
    answer,
  );
}

async function answer(
  context: Context,
  [runId, phase]: [string, string?],
  { feedback }: { feedback?: string },
): Promise<Answer> {
  const { findRunHome } = await import('../../run/homes.ts');
  const { answerPlan } = await import('../../app/decisions/plan.ts');
  const { status, ...answered } = await answerPlan({ root: findRunHome(context.root, runId), runId, phase, feedback });
  return decided(context, runId, status, `The plan of ${answered.phase} is ${status.replace('_', ' ')}.`);
}

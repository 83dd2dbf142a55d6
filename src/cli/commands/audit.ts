import type { Command } from 'commander';
import type { Answer, Context } from '../answer.ts';
import { answerWith } from '../command.ts';

export function addAudit(program: Command): void {
  const command = program
    .command('audit')
    .description("print a run's timeline, and check its log and proofs for changes")
    .argument('<run_id>');
  answerWith(command, audit);
}

async function audit(context: Context, [runId]: [string]): Promise<Answer> {
  const { findRunHome } = await import('../../app/run-home.ts');
  const { answerAudit } = await import('../audit-view.ts');
  return answerAudit(findRunHome(context.root, runId), runId, { timeline: !context.json });
}

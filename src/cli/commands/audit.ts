import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { Answer, Context } from '../answer.ts';
import { answerWith } from '../command.ts';

export function addAudit(program: Command): void {
  const command = program
    .command('audit')
    .description("print a run's timeline, and check its log and proofs for changes")
    .argument('<run_id>', 'or the report folder of a verify');
  answerWith(command, audit, { isPath: isReportFolder });
}

async function isReportFolder(given: string): Promise<boolean> {
  return (await import('../../app/verify/folder.ts')).holdsVerifyLog(resolve(given));
}

async function audit(context: Context, [runId]: [string]): Promise<Answer> {
  const { findRunHome } = await import('../../run/homes.ts');
  const { answerAudit } = await import('../audit-view.ts');
  const view = { timeline: !context.json };
  if (await isReportFolder(runId)) return answerAudit(context.root, resolve(runId), view);
  return answerAudit(findRunHome(context.root, runId), runId, view);
}

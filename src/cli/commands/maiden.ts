import type { Command } from 'commander';
import { type Answer, type Context, decided } from '../answer.ts';
import { answerWith } from '../command.ts';

export function addMaiden(program: Command): void {
  const staged = (name: string, description: string): Command =>
    program.command(name).description(description).argument('<run_id>').argument('<phase>');
  answerWith(
    staged('approve-maiden', "land a maiden voyage's staged work, and approve its phase from now on"),
    approve,
  );
  answerWith(
    staged('reject-maiden', 'send staged work back, to be done again on resume')
      .argument('[feedback]', 'the same as --feedback')
      .option('--feedback <text>', 'what the next attempt should do differently'),
    reject,
  );
}

async function approve(context: Context, [runId, phase]: [string, string]): Promise<Answer> {
  const { approveMaiden } = await import('../../app/decisions/maiden.ts');
  const status = await approveMaiden({ root: context.root, runId, phase });
  const done = status === 'approved' ? 'is approved, and its work is in the workspace' : 'was already approved';
  return decided(context, runId, status, `${phase} ${done}.`);
}

async function reject(
  context: Context,
  [runId, phase, text]: [string, string, string?],
  { feedback = text ?? '' }: { feedback?: string },
): Promise<Answer> {
  const { rejectMaiden } = await import('../../app/decisions/maiden.ts');
  await rejectMaiden({ root: context.root, runId, phase, feedback });
  return decided(context, runId, 'rejected', `${phase} is rejected. The workspace is as it was.`);
}

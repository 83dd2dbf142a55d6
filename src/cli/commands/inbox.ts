import type { Command } from 'commander';
import { quote } from 'shlex';
import { OperatorError } from '../../core/problem.ts';
import { type Answer, type Context, decided } from '../answer.ts';
import { answerWith } from '../command.ts';

export function addInbox(program: Command): void {
  answerWith(
    program.command('inbox').description('list all that waits for you, and how to answer it').argument('[run_id]'),
    list,
  );
  for (const name of ['approve', 'deny']) {
    const command = program
      .command(name)
      .description(`${name} a proposed call, a change request or held work`)
      .argument('<run_id>')
      .argument('<ref>', 'as the inbox shows it')
      .option('--note <text>', "words for the phase's agents");
    answerWith(command, (context, args: [string, string], { note }: { note?: string }) =>
      rule(context, args, { approved: name === 'approve', note }),
    );
  }
  answerWith(
    program
      .command('answer')
      .description("answer an orchestrator's question, or a worker that declined its task")
      .argument('<run_id>')
      .argument('<phase>', 'or phase/packet, as the inbox shows it')
      .option('--accept', 'take its counter-proposal')
      .option('--reply <text>', 'answer in your own words'),
    answer,
  );
  answerWith(
    program
      .command('dismiss')
      .description('give up a halted run: it leaves the inbox, and its work is kept')
      .argument('<run_id>'),
    dismiss,
  );
}

async function list(context: Context, [runId]: [string?]): Promise<Answer> {
  const { readInbox } = await import('../../reports/inbox.ts');
  const { describeInbox, makePasteable } = await import('../inbox-view.ts');
  const listing = await readInbox(context.root, runId);
  const items = listing.items.map((item) => makePasteable(item, context));
  const data = { status: 'ok', run_id: runId ?? null, ...listing, items };
  return { exit: 0, data, lines: describeInbox(listing, context) };
}

async function rule(
  context: Context,
  [runId, ref]: [string, string],
  ruling: { approved: boolean; note?: string },
): Promise<Answer> {
  const { findRunHome } = await import('../../run/homes.ts');
  const { answerReference } = await import('../../app/decisions/reference.ts');
  const { readView } = await import('../../reports/view.ts');
  const root = findRunHome(context.root, runId);
  const ruled = await answerReference({ root, runId, ref, ...ruling });
  const report = await readView(root, runId, { own: true });
  const next = report.next && context.pasteable(report.next);
  const failed = ruled.status === 'failed';
  const data = { run_id: runId, ...ruled, next };
  const lines = [`${failed ? '✗' : '✓'} ${ruled.message}`, ...(next ? [`  Next: ${next}`] : [])];
  return { exit: failed ? 2 : 0, data, lines };
}

async function answer(
  context: Context,
  [runId, to]: [string, string],
  { accept = false, reply }: { accept?: boolean; reply?: string },
): Promise<Answer> {
  if (accept === (reply !== undefined)) {
    throw new OperatorError('usage', 'Give either --accept or --reply TEXT.', {
      next: `harnessie inbox ${quote(runId)}`,
    });
  }
  const { findRunHome } = await import('../../run/homes.ts');
  const { sendReply } = await import('../../app/decisions/reply.ts');
  const sentence = await sendReply({ root: findRunHome(context.root, runId), runId, to, reply });
  return decided(context, runId, accept ? 'accepted' : 'replied', sentence);
}

async function dismiss(context: Context, [runId]: [string]): Promise<Answer> {
  const { findRunHome } = await import('../../run/homes.ts');
  const { dismissRun } = await import('../../app/decisions/dismiss.ts');
  const status = await dismissRun({ root: findRunHome(context.root, runId), runId });
  const lines = [
    `✓ Run ${runId} ${status === 'dismissed' ? 'is' : 'was already'} dismissed. Its work is kept.`,
    context.pasteable(`  To take it up again: harnessie resume ${quote(runId)}`),
  ];
  return { exit: 0, data: { run_id: runId, status }, lines };
}

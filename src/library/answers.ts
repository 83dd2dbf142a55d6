/** The inbox, and the answers that a program gives on the operator's behalf. */
import { resolve } from 'node:path';
import { dismissRun } from '../app/decisions/dismiss.ts';
import { answerReference } from '../app/decisions/reference.ts';
import { sendReply } from '../app/decisions/reply.ts';
import { readInbox } from '../reports/inbox.ts';
import { resolveRunId } from '../run/run-names.ts';
import { atRun } from './at-run.ts';
import { withPublicErrors } from './errors.ts';
import { checkOptions } from './options.ts';
import type {
  AnswerOptions,
  AnswerResult,
  DismissOptions,
  InboxOptions,
  InboxResult,
  RulingOptions,
} from './public-inbox.ts';

export async function listInbox(options: InboxOptions): Promise<InboxResult> {
  checkOptions('inbox', options);
  const root = resolve(options.root);
  return withPublicErrors(() => readInbox(root, options.runId && resolveRunId(root, options.runId)));
}

export function replyTo(options: AnswerOptions): Promise<AnswerResult> {
  checkOptions('answer', options);
  const reply = 'reply' in options ? options.reply : undefined;
  return atRun(options, async (address) => ({
    status: reply === undefined ? 'accepted' : 'replied',
    message: await sendReply({ ...address, to: options.to, reply }),
  }));
}

export function ruleOn(name: 'approve' | 'deny', options: RulingOptions): Promise<AnswerResult> {
  checkOptions(name, options);
  const { ref, note } = options;
  return atRun(options, async (address) => {
    const { status, message } = await answerReference({ ...address, ref, note, approved: name === 'approve' });
    return { status, message };
  });
}

export function giveUp(options: DismissOptions): Promise<AnswerResult> {
  checkOptions('dismiss', options);
  return atRun(options, async (address) => ({
    status: await dismissRun(address),
    message: `Run ${address.runId} is dismissed. Its work is kept.`,
  }));
}

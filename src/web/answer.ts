/** The operator's answers from the page. Each goes through the use case that its command uses. */
import { arbitrate } from '../app/decisions/arbitrate.ts';
import { dismissRun } from '../app/decisions/dismiss.ts';
import { approveMaiden, rejectMaiden } from '../app/decisions/maiden.ts';
import { answerPlan } from '../app/decisions/plan.ts';
import { answerReference } from '../app/decisions/reference.ts';
import { sendReply } from '../app/decisions/reply.ts';
import { nameOfDecliner } from '../core/inbox.ts';
import { OperatorError } from '../core/problem.ts';
import type { Done } from '../reports/viewer/acts.ts';
import type { Reply, ShownRun } from '../reports/viewer/shapes.ts';
import { findRunHome } from '../run/homes.ts';
import { startResume } from './launch.ts';
import type { Site } from './site.ts';

/** Gives a sentence on what the answer did, or what came of the resume that it is. */
export async function answerItem(site: Site, run: ShownRun, { ticket, action, text }: Reply): Promise<string | Done> {
  const item = run.waiting.find((each) => each.ticket === ticket)?.item;
  if (!item?.answers.some((answer) => answer.action === action))
    throw new OperatorError(
      'inbox.stale',
      'This no longer waits for that answer, so nothing was recorded. Look again.',
    );
  const address = { root: findRunHome(site.root, run.id), runId: run.id, env: site.env };
  const approved = action === 'approve';
  switch (item.kind) {
    case 'proposal':
    case 'held_work':
    case 'change_request': {
      const { status, message } = await answerReference({ ...address, ref: item.ref, approved, note: text });
      if (status === 'failed') throw new OperatorError('inbox.call_failed', message);
      return message;
    }
    case 'decline': {
      const to = nameOfDecliner({ phase: item.phase, packet: item.packet ?? undefined });
      return sendReply({ ...address, to, reply: action === 'accept' ? undefined : text });
    }
    case 'question':
      return sendReply({ ...address, to: item.phase, reply: text });
    case 'halt':
      await dismissRun(address);
      return 'The run is dismissed. Its work is kept.';
    case 'maiden_voyage':
      if (approved) await approveMaiden({ ...address, phase: item.phase });
      else await rejectMaiden({ ...address, phase: item.phase, feedback: text });
      return approved ? `The work of ${item.phase} is in the workspace.` : `The work of ${item.phase} is sent back.`;
    case 'plan':
      await answerPlan({ ...address, phase: item.phase, feedback: approved ? undefined : text });
      return `The plan of ${item.phase} is ${approved ? 'approved' : 'sent back'}.`;
    case 'arbitration': {
      const status = await arbitrate({ ...address, phase: item.phase, decision: text });
      return `${item.phase} is ${status.replace('_', ' ')}.`;
    }
    case 'outcome_unknown':
      return startResume(site, run, ['--interrupted', action]);
  }
}

/** The tools with which an agent answers for its task, and which touch no file. */

import * as z from 'zod';
import { newCode } from '../../core/reference.ts';
import { defineTool, EVERY_ROLE, output } from '../tool.ts';
import { withPath } from './file-access.ts';

export const acceptTask = defineTool({
  name: 'accept_task',
  description: 'Accept the task. Until you do, you can read but cannot change files or run commands.',
  effect: 'read',
  roles: ['worker'],
  schema: z.strictObject({ note: z.string().optional() }),
  run: ({ note = '' }) => output('Task accepted.', { control: { kind: 'accept', note } }),
});

export const declineTask = defineTool({
  name: 'decline_task',
  description: 'Decline a task that cannot or should not be done as stated. Ends your work.',
  effect: 'read',
  roles: ['worker'],
  schema: z.strictObject({
    reason: z.string(),
    counter_proposal: z.string().optional().describe('A version of the task that you would accept'),
  }),
  run: ({ reason, counter_proposal: counter = '' }) =>
    output('Task declined.', { control: { kind: 'decline', reason, counter } }),
});

export const requestChange = defineTool({
  name: 'request_change',
  description: 'Record, for the operator, a change needed in a file that you may not write. It changes nothing.',
  effect: 'read',
  roles: ['worker'],
  schema: z.strictObject({ path: z.string(), description: z.string().max(20_000) }),
  run: ({ path, description }, context) =>
    withPath(context, path, async (target) => {
      const { agent, phase, packet } = context.grant;
      const ref = `CR-${newCode()}`;
      const owner = context.ownerOf(target.path);
      context.emit({
        kind: 'change_request',
        agent,
        phase,
        packet,
        path: target.path,
        owner,
        barred: context.barOn(target.path),
        description,
        ref,
      });
      return output(`Recorded as ${ref}. Go on with what you own, and name it in your report.`);
    }),
});

export const taskComplete = defineTool({
  name: 'task_complete',
  description: 'End your work with a final report. Only the report is passed on, so it must stand alone.',
  effect: 'read',
  roles: EVERY_ROLE,
  schema: z.strictObject({ report: z.string() }),
  run: ({ report }) => output('Report received.', { control: { kind: 'complete', report } }),
});

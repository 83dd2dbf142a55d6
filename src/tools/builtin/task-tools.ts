/** The tools with which an agent answers for its task, and which touch no file. */

import * as z from 'zod';
import { newCode } from '../../core/reference.ts';
import { defineTool, EVERY_ROLE, output } from '../tool.ts';
import { withPath } from './file-access.ts';

export const acceptTask = defineTool({
  name: 'accept_task',
  description: 'Accept the task.',
  effect: 'read',
  roles: ['worker'],
  schema: z.strictObject({ note: z.string().optional() }),
  run: ({ note = '' }) => output('Task accepted.', { control: { kind: 'accept', note } }),
});

export const declineTask = defineTool({
  name: 'decline_task',
  description: 'End your work without doing the task.',
  effect: 'read',
  roles: ['worker'],
  schema: z.strictObject({
    reason: z.string(),
    counter_proposal: z.string().optional(),
  }),
  run: ({ reason, counter_proposal: counter = '' }) =>
    output('Task declined.', { control: { kind: 'decline', reason, counter } }),
});

export const requestChange = defineTool({
  name: 'request_change',
  description: 'Tell the operator of a change needed in a file that you may not write.',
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
  description: 'End your work with a report that stands alone.',
  effect: 'read',
  roles: EVERY_ROLE,
  schema: z.strictObject({ report: z.string() }),
  run: ({ report }) => output('Report received.', { control: { kind: 'complete', report } }),
});

import * as z from 'zod';
import { defineTool, output } from '../tool.ts';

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

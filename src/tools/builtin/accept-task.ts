import * as z from 'zod';
import { defineTool, output } from '../tool.ts';

export const acceptTask = defineTool({
  name: 'accept_task',
  description: 'Accept the task. Until you do, you can read but cannot change files or run commands.',
  effect: 'read',
  roles: ['worker'],
  schema: z.strictObject({ note: z.string().optional() }),
  run: ({ note = '' }) => output('Task accepted.', { control: { kind: 'accept', note } }),
});

import * as z from 'zod';
import { defineTool, EVERY_ROLE, output } from '../tool.ts';

export const taskComplete = defineTool({
  name: 'task_complete',
  description: 'End your work with a final report. Only the report is passed on, so it must stand alone.',
  effect: 'read',
  roles: EVERY_ROLE,
  schema: z.strictObject({ report: z.string() }),
  run: ({ report }) => output('Report received.', { control: { kind: 'complete', report } }),
});

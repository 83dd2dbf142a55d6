import * as z from 'zod';
import { newCode } from '../../core/reference.ts';
import { defineTool, output } from '../tool.ts';
import { withPath } from './file-access.ts';

export const requestChange = defineTool({
  name: 'request_change',
  description: 'Record, for the operator, a change needed in a file that you may not write. It changes nothing.',
  effect: 'read',
  roles: ['worker'],
  schema: z.strictObject({ path: z.string(), description: z.string().max(20_000) }),
  run: ({ path, description }, context) =>
    withPath(context, path, async (target) => {
      const { agent, phase } = context.grant;
      const ref = `CR-${newCode()}`;
      const owner = context.ownerOf(target.path);
      context.emit({ kind: 'change_request', agent, phase, path: target.path, owner, description, ref });
      return output(`Recorded as ${ref}. Go on with what you own, and name it in your report.`);
    }),
});

import { lstatSync, readFileSync } from 'node:fs';
import * as z from 'zod';
import { hasColour } from '../../core/colour.ts';
import { refuse } from '../../core/refusal.ts';
import { defineTool, output } from '../tool.ts';
import { refusePath, withPath } from './file-access.ts';
import { firstUnseenLine, sightWhole } from './sightings.ts';

export const writeFile = defineTool({
  name: 'write_file',
  description: 'Create a file, with its folders, or replace all of one.',
  effect: 'write',
  roles: ['worker'],
  schema: z.strictObject({ path: z.string(), content: z.string() }),
  run: ({ path, content }, context) =>
    withPath(context, path, async (target) => {
      const existing = lstatSync(target.host, { throwIfNoEntry: false });
      if (path.endsWith('/') || existing?.isDirectory()) return refusePath(target, 'names a folder, not a file.');
      if (existing && !existing.isFile()) return refusePath(target, 'is not a regular file.');
      // The hash plays no part: a change to the file since then has not shown the agent the rest of it.
      const seen = context.sightings.get(target.path);
      const unseen = existing?.size && seen && firstUnseenLine(seen);
      if (unseen) {
        const advice = `Change it with edit_file, or first read the rest, from offset=${unseen}.`;
        return refuse('unread_overwrite', `You have read only part of ${JSON.stringify(target.path)}. ${advice}`);
      }
      if (existing && seen && !hasColour(content) && hasColour(readFileSync(target.host, 'utf8'))) {
        const advice = 'Change it with edit_file or a command.';
        return refuse(
          'unread_overwrite',
          `${JSON.stringify(target.path)} holds colour codes that you were not shown. ${advice}`,
        );
      }
      const bytes = Buffer.from(
        context.keepRealValues(content, () => (existing ? readFileSync(target.host, 'utf8') : '')),
      );
      const refusal = await context.write(target.path, bytes, seen?.hash);
      const sighting = sightWhole(target.path, bytes);
      return refusal ?? output(`Wrote ${bytes.length} bytes to ${target.path}.`, { sighting });
    }),
});

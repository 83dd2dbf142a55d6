import * as z from 'zod';
import { sha256 } from '../../core/hash.ts';
import { refuse } from '../../core/refusal.ts';
import { defineTool, output } from '../tool.ts';
import { refusePath, withPath, withTextFile } from './file-access.ts';
import { MAX_EDIT_BYTES, replaceText } from './replace-text.ts';
import { firstUnseenLine, sightWhole } from './sightings.ts';

export const editFile = defineTool({
  name: 'edit_file',
  description: 'Replace old_text, which must match exactly, and once unless replace_all.',
  effect: 'write',
  roles: ['worker'],
  schema: z.strictObject({
    path: z.string(),
    old_text: z.string().min(1, 'must not be empty; to create a file use write_file'),
    new_text: z.string(),
    replace_all: z.boolean().optional(),
  }),
  run({ path, old_text: oldText, new_text: newText, replace_all: all = false }, context) {
    if (oldText === newText) return refuse('bad_arguments', 'new_text: equals old_text, so nothing would change.');
    return withPath(context, path, (target) =>
      withTextFile(target, MAX_EDIT_BYTES, async (file) => {
        const before = await file.readFile();
        const real = (text: string): string => context.keepRealValues(text, () => before.toString());
        const edit = replaceText(before, { oldText: real(oldText), newText: real(newText), all });
        if (edit.kind === 'failed') return refusePath(target, edit.problem);
        const refusal = await context.write(target.path, edit.content);
        if (refusal) return refusal;
        // An agent that knew the whole file knows the result too. Any other sighting stays as it was.
        const seen = context.sightings.get(target.path);
        const knewAll = seen && firstUnseenLine(seen) === undefined && seen.hash === sha256(before);
        const where = edit.count === 1 ? 'at line' : `in ${edit.count} places, from line`;
        const sighting = knewAll ? sightWhole(target.path, edit.content) : undefined;
        return output(`Edited ${target.path} ${where} ${edit.line}.`, { sighting });
      }),
    );
  },
});

import * as z from 'zod';
import { oneLine } from '../../core/text.ts';
import { saveFact } from '../../memory/change.ts';
import { isDay } from '../../memory/fact.ts';
import { type Memory, refuseSecrets, retirePlaceholders, writerFor } from '../../memory/memory.ts';
import { defineTool, output, type Tool } from '../tool.ts';

const schema = z.strictObject({
  title: z
    .string()
    .max(200)
    .refine((title) => oneLine(title) !== '', 'give a title'),
  body: z.string().max(20_000),
  fact_type: z.enum(['lesson', 'decision', 'constraint', 'reference']).default('lesson'),
  verify_by: z
    .string()
    .refine((day) => day === '' || isDay(day), 'give a real date as YYYY-MM-DD')
    .optional()
    .describe('When to check it again, as YYYY-MM-DD. The default is in 30 days.'),
});

export function saveFactTool(memory: Memory): Tool {
  return defineTool({
    name: 'save_fact',
    description: 'Keep one lasting fact for later runs. A fact with the same title is archived and replaced.',
    effect: 'write',
    roles: ['worker'],
    schema,
    run({ title, body, fact_type, verify_by }, { grant, key, emit }) {
      const saved =
        refuseSecrets(memory, title, oneLine(title), body) ??
        saveFact(writerFor(memory, grant, key), {
          // The slug is logged, and no pattern would know a personal value in that form.
          title: retirePlaceholders(memory, memory.sieve().sift(title).text),
          body: retirePlaceholders(memory, body),
          type: fact_type,
          verifyBy: verify_by || undefined,
        });
      if (saved.kind === 'refusal') return saved;
      const { slug, archived } = saved;
      emit({ kind: 'fact_saved', agent: grant.agent, phase: grant.phase, slug, fact_type, archived });
      return output(`Saved as ${slug}.${archived ? ` The fact that it replaces is now ${archived}.` : ''}`);
    },
  });
}

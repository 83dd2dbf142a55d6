import * as z from 'zod';
import { refuse } from '../../core/refusal.ts';
import { BASES } from '../../core/results/exam.ts';
import { defineTool, output } from '../tool.ts';

const MAX_CLAIMS = 30;
const MAX_PROBES = 30;

const probe = z.strictObject({
  claim: z.int().meta({ minimum: 1 }).describe('The number of the claim that it tests.'),
  command: z
    .string()
    .max(20_000)
    .describe('Runs from the root of its own fresh copy, with dependencies and no input or network.'),
  expect: z
    .string()
    .max(4000)
    .describe('All of its standard output, trimmed, and not empty. Nothing else is compared.'),
  files: z
    .record(z.string(), z.string().max(100_000))
    .optional()
    .describe('New files that the command needs, as path: text.'),
  basis: z.enum(BASES).default('goal'),
});

export const submitExam = defineTool({
  name: 'submit_exam',
  description: 'Hand in the exam.',
  effect: 'read',
  roles: ['examiner'],
  schema: z
    .strictObject({
      claims: z
        .array(z.string().trim().min(1).max(2000))
        .max(MAX_CLAIMS)
        .default([])
        .meta({ minItems: 1 })
        .describe("Workers may read these, so state the rule, without a probe's inputs or outputs."),
      probes: z.array(probe).max(MAX_PROBES).default([]),
    })
    .meta({ required: ['claims'] }),
  async run(draft, context) {
    const exam = (await context.tryExam?.(draft)) ?? refuse('exam_refused', 'This conversation takes no exam.');
    return exam.kind === 'refusal' ? exam : output('Exam received.', { control: { kind: 'exam', exam } });
  },
});

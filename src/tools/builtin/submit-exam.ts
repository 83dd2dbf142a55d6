import * as z from 'zod';
import { refuse } from '../../core/refusal.ts';
import { BASES } from '../../core/results/exam.ts';
import { defineTool, output } from '../tool.ts';

const MAX_CLAIMS = 30;
const MAX_PROBES = 30;

const probe = z.strictObject({
  claim: z.int().describe('The claim that it tests, counted from 1.'),
  command: z.string().max(20_000).describe('Runs from the root of a fresh copy, with no input and no network.'),
  expect: z.string().max(4000).describe('All of its standard output, after trimming.'),
  files: z
    .record(z.string(), z.string().max(100_000))
    .optional()
    .describe('New files that the command needs, as path: text.'),
  basis: z
    .enum(BASES)
    .default('goal')
    .describe('goal: the goal requires it. old: it holds now and must stay. guess: the goal leaves it open.'),
});

export const submitExam = defineTool({
  name: 'submit_exam',
  description: 'Hand in the exam. Its probes are run on the old code, and your work ends unless one is broken.',
  effect: 'read',
  roles: ['examiner'],
  schema: z.strictObject({
    claims: z
      .array(z.string().trim().min(1).max(2000))
      .max(MAX_CLAIMS)
      .default([])
      .describe('The facts that the goal asks for, one each. Workers may read these, so name no probe input.'),
    probes: z.array(probe).max(MAX_PROBES).default([]),
  }),
  async run(draft, context) {
    const exam = (await context.tryExam?.(draft)) ?? refuse('exam_refused', 'This conversation takes no exam.');
    return exam.kind === 'refusal' ? exam : output('Exam received.', { control: { kind: 'exam', exam } });
  },
});

/** The tools with which an orchestrator speaks to the operator in place of planning. */

import * as z from 'zod';
import { defineTool, output } from '../tool.ts';

const words = (most: number): z.ZodString => z.string().max(most).regex(/\S/, 'It is empty.');

/** `dispatch` holds the result back until the operator has replied. */
export const askOperator = defineTool({
  name: 'ask_operator',
  description:
    'Halt the run until the operator answers. Only for a choice that changes the result, and that neither the goal nor the workspace settles.',
  effect: 'read',
  roles: ['orchestrator'],
  schema: z.strictObject({ question: words(4000).describe('Complete in itself, with the options that you see.') }),
  run({ question }, { emit, grant, key }) {
    emit({ kind: 'question_asked', phase: grant.phase, agent: grant.agent, step: key, question });
    return output('The operator has replied, in a message of their own.');
  },
});

export const submitAnswer = defineTool({
  name: 'submit_answer',
  description:
    'Answer a goal that only asks a question. Never for one that asks for a change, even a needless or impossible one.',
  effect: 'read',
  roles: ['orchestrator'],
  schema: z.strictObject({ answer: words(50_000).describe('Complete in itself. Name the files that it rests on.') }),
  run: ({ answer }) => output('Answer received.', { control: { kind: 'answer', answer } }),
});

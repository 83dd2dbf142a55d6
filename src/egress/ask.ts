/** A request of the harness's own: the recorded turn if there is one, and otherwise a new one, past every guard. */

import type { Halt } from '../core/halt.ts';
import { type Answer, answerSchema } from '../core/results/conversation.ts';
import type { Egress } from './egress.ts';
import { guard } from './guard.ts';
import type { Question } from './question.ts';
import { type Screened, screen } from './screen.ts';
import { send } from './send.ts';

export async function ask(egress: Egress, question: Question): Promise<Answer | Halt> {
  const recorded = await egress.record.recall(question.key, answerSchema);
  if (recorded) return recorded;
  return guard<Screened, Answer>(egress, question, {
    from: question.earlier?.alt,
    hasTools: question.prompt.tools.length > 0,
    screen: (sieve) => screen(sieve, question.prompt),
    send: ({ prompt }, target) => send(egress, { ...question, prompt }, target),
  });
}

import * as z from 'zod';
import { refuse } from '../../core/refusal.ts';
import { CLAIM_STATUSES, type Verdict } from '../../core/verdict.ts';
import { judgeVerdict } from '../../policy/verdicts/verdict.ts';
import { defineTool, output } from '../tool.ts';

const claim = z
  .strictObject({
    claim: z.string(),
    status: z.enum(CLAIM_STATUSES),
    evidence: z.string().describe('What you read or ran, and what it showed'),
  })
  .refine(({ status, evidence }) => status !== 'met' || evidence.trim() !== '', {
    path: ['evidence'],
    error: 'a met claim needs evidence',
  });

export const submitVerdict = defineTool({
  name: 'submit_verdict',
  description: 'End your review with one claim per criterion, in order. The work passes only if every claim is met.',
  effect: 'read',
  roles: ['verifier'],
  schema: z.strictObject({ claims: z.array(claim) }),
  run({ claims }, { claimsWanted }) {
    const verdict: Verdict = { form: 'claims', claims };
    if (judgeVerdict(verdict, claimsWanted).outcome !== 'incomplete') {
      return output('Verdict received.', { control: { kind: 'verdict', verdict } });
    }
    const needed = claimsWanted ? `exactly ${claimsWanted}, one per criterion and in order` : 'at least 1';
    return refuse('bad_arguments', `claims: you gave ${claims.length}. Submit again with ${needed}.`);
  },
});

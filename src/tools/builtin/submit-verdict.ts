import * as z from 'zod';
import { refuse } from '../../core/refusal.ts';
import { CLAIM_STATUSES, type Verdict } from '../../core/verdict.ts';
import { findWithdrawalFault } from '../../policy/verdicts/marking.ts';
import { readStatus } from '../../policy/verdicts/report-claims.ts';
import { judgeVerdict } from '../../policy/verdicts/verdict.ts';
import { defineTool, output } from '../tool.ts';

const claim = z
  .strictObject({
    claim: z.string(),
    status: z.preprocess((word) => readStatus(word) ?? word, z.enum(CLAIM_STATUSES)),
    evidence: z.string().describe('What you read or ran, and what it showed. Name a test that shows it, if one does.'),
  })
  .refine(({ status, evidence }) => status !== 'met' || evidence.trim() !== '', {
    path: ['evidence'],
    error: 'a met claim needs evidence',
  });

const words = z.string().trim().min(1);

export const submitVerdict = defineTool({
  name: 'submit_verdict',
  description: 'End your review. The work passes only if every claim is met and nothing regressed.',
  effect: 'read',
  roles: ['verifier'],
  schema: z.strictObject({
    claims: z.array(claim).meta({ minItems: 1 }),
    withdrawn: z
      .array(z.strictObject({ probe: z.int(), reason: words }))
      .optional()
      .describe('Probes of the exam that are themselves wrong, counted from 1. The operator reads each reason.'),
    regressions: z
      .array(z.strictObject({ what: words, evidence: z.string() }))
      .optional()
      .describe('What worked before, is now broken, and was not asked to change. Any entry fails the work.'),
  }),
  run(given, { claimsWanted, exam, said }) {
    const { claims, withdrawn = [] } = given;
    const faults = withdrawn.flatMap((each) => findWithdrawalFault(exam, each, said) ?? []);
    if (faults.length > 0) return refuse('bad_arguments', `withdrawn: ${faults.join(' ')}`);
    const verdict: Verdict = { form: 'claims', ...given };
    if (judgeVerdict(verdict, claimsWanted).outcome !== 'incomplete') {
      return output('Verdict received.', { control: { kind: 'verdict', verdict } });
    }
    const needed = claimsWanted ? `exactly ${claimsWanted}, one per criterion and in order` : 'at least 1';
    return refuse('bad_arguments', `claims: you gave ${claims.length}. Submit again with ${needed}.`);
  },
});

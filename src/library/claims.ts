/** `verify` for a caller that has its claims as a list, and no criteria file. */

import type { VerifyRequest } from '../app/verify/inputs.ts';
import { verifyWorkspace } from '../app/verify/verify.ts';
import { OperatorError } from '../core/problem.ts';
import { listCriteria } from '../policy/verdicts/criteria.ts';
import type { Supervision } from '../run/options.ts';
import { withTemporaryFile } from './temporary-file.ts';

const MAX_STEPS = 20;

type Request = Omit<VerifyRequest, 'criteria' | 'verifier' | 'maxSteps'> & { readonly claims: readonly string[] };

export async function verifyClaims(
  { claims, ...request }: Request,
  supervision: Supervision,
): ReturnType<typeof verifyWorkspace> {
  return withTemporaryFile('claims.md', toCriteria(claims), (criteria) =>
    verifyWorkspace({ ...request, criteria, verifier: true, maxSteps: MAX_STEPS }, supervision),
  );
}

/** Markdown can swallow text, as a comment does, and a claim that nobody judged must not count as met. */
function toCriteria(claims: readonly string[]): string {
  const lines = claims.map((claim) => claim.replace(/\s*[\r\n]\s*/g, ' ').trim());
  const text = lines.map((line) => `- [ ] ${line}\n`).join('');
  const read = listCriteria(text);
  const lost = lines.findIndex((line, at) => read[at] !== line);
  if (lost === -1) return text;
  throw new OperatorError('verify.input', `Markdown would hide part of claim ${lost + 1}. Put any <!-- in backticks.`);
}

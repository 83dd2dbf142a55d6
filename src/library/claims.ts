/** `verify` for a caller that has its claims as a list or a text, and no file of them. */

import type { VerifyRequest } from '../app/verify/inputs.ts';
import { verifyWorkspace } from '../app/verify/verify.ts';
import { OperatorError } from '../core/problem.ts';
import { listCriteria } from '../policy/verdicts/criteria.ts';
import type { Supervision } from '../run/options.ts';
import { withTemporaryFile } from './temporary-file.ts';

const MAX_STEPS = 20;

type Request = Omit<VerifyRequest, 'criteria' | 'description' | 'verifier' | 'maxSteps'> & {
  readonly claims?: readonly string[];
  /** The text itself. */
  readonly description?: string;
};

export async function verifyClaims(
  { claims, description, ...given }: Request,
  supervision: Supervision,
): ReturnType<typeof verifyWorkspace> {
  const verify = (source: Partial<VerifyRequest>): ReturnType<typeof verifyWorkspace> =>
    verifyWorkspace({ ...given, ...source, verifier: true, maxSteps: MAX_STEPS }, supervision);
  if (claims && description !== undefined) throw new OperatorError('usage', 'Give claims or description, not both.');
  if (claims)
    return withTemporaryFile('claims.md', toCriteria(claims), (criteria) => verify({ criteria, isList: true }));
  if (description === undefined) return verify({});
  return withTemporaryFile('description.md', description, (file) => verify({ description: file }));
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

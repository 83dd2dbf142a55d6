/** The claims in a JSON verdict, as Harnessie 1.5 has its verifiers write them. */

import type { Claim } from '../../core/verdict.ts';

const STATUS_OF = new Map<string, Claim['status']>([
  ['reproduced', 'met'],
  ['refuted', 'unmet'],
  ['not_verifiable', 'unverifiable'],
  ['met', 'met'],
  ['unmet', 'unmet'],
  ['unverifiable', 'unverifiable'],
]);
const STATUS_FIELD = /status\\?["'”’]?\s*:\s*\\?["'“‘]([\w -]{1,20})/gi;

export interface ReportedClaim extends Claim {
  /** Otherwise it is a remark beside the criteria, and decides nothing. */
  readonly required: boolean;
}

export function readStatus(word: unknown): Claim['status'] | undefined {
  return typeof word === 'string' ? STATUS_OF.get(word.trim().toLowerCase().replace(/[ -]/g, '_')) : undefined;
}

/** None unless one of them has a status that is known. Beside such a one, any other is unverifiable. */
export function readClaims({ claims }: Record<string, unknown>): ReportedClaim[] {
  const items: Record<string, unknown>[] = Array.isArray(claims) ? claims.map((item) => Object(item)) : [];
  if (!items.some(({ status }) => readStatus(status))) return [];
  return items.map(({ id, claim = id, status, reason, evidence, required }, at) => ({
    claim: typeof claim === 'string' ? claim : `Claim ${at + 1}`,
    status: readStatus(status) ?? 'unverifiable',
    evidence: [reason, evidence]
      .flat()
      .filter((part) => typeof part === 'string')
      .join('; '),
    required: required !== false,
  }));
}

/** How often a text says that a claim is not met, also where parsing loses it: in a repeated key or a broken object. */
export function countDoubts(text: string): number {
  return [...text.matchAll(STATUS_FIELD)].filter(([, word]) => (readStatus(word) ?? 'met') !== 'met').length;
}

/** The words for contenders, in the terminal and on the page. */

import type { BestOfReport, ContenderReport } from './best-of.ts';
import { brief } from './wording.ts';

const RESULTS: Partial<Record<ContenderReport['result'], string>> = {
  won: 'won',
  chosen: 'chosen, and not passed yet',
  rejected: 'chosen, but did not pass the gate',
  lost: 'passed its tests, and lost the comparison',
  finished: 'finished, but not compared',
  running: 'running',
  interrupted: 'interrupted',
};

export function describeContender({ result, detail }: ContenderReport): string {
  const standing = RESULTS[result];
  if (standing === undefined) return `out: ${brief(detail ?? result)}`;
  return detail ? `${standing} (at first: ${brief(detail)})` : standing;
}

export function describeChoice({ contender, by, reason }: NonNullable<BestOfReport['choice']>): string {
  const lead = by === 'verifier' ? `The verifier chose contender ${contender}:` : `Contender ${contender} was chosen.`;
  return `${lead} ${brief(reason, 600)}`;
}

export function titleBestOf({ packet, plan, contenders }: BestOfReport): string {
  return `Best of ${contenders.length} for ${packet}${plan > 1 ? `, plan ${plan}` : ''}`;
}

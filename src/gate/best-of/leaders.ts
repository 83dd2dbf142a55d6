/** A new visit takes up one contender's edits for each packet. Where none was tested yet, tests say whose. */

import type { Contender, Lineup } from '../../core/contenders.ts';
import { findLineup, hasEnded, listFinished } from '../../core/contenders.ts';
import type { Halt } from '../../core/halt.ts';
import { isHalt } from '../../core/halt.ts';
import type { StepKey } from '../../core/steps.ts';
import { keys } from '../../core/steps.ts';
import type { AgentServices } from '../../workers/services.ts';
import type { EvidenceTerms } from '../rows.ts';
import { listOriginalFailures } from './screen.ts';

const REASON = 'The work was planned again before the comparison, and no finished contender fails fewer tests.';

export async function chooseLeaders(services: AgentServices, terms: EvidenceTerms): Promise<Halt | undefined> {
  const { record } = services;
  for (const lineup of record.state.lineups.filter((each) => isLeftUntested(each, terms))) {
    const finished = listFinished(record.state, lineup);
    if (finished.length < 2 || findLineup(record.state, lineup) !== lineup) continue;
    const failures: number[] = [];
    for (const { namespace, proofs } of finished) {
      const tree = record.state.trees.get(namespace) as string;
      const failed = await listOriginalFailures({ ...services, contender: namespace }, terms, {
        tree,
        attempt: 1,
        proofs,
        label: 'left',
      });
      if (isHalt(failed)) return failed;
      failures.push(failed.length);
    }
    const { number: contender } = finished[failures.indexOf(Math.min(...failures))] as Contender;
    const { phase, packet, identity } = lineup;
    await record.emitOnce(keys.choice(identity as StepKey, 1), {
      kind: 'contender_chosen',
      phase,
      packet,
      contender,
      by: 'nearest',
      reason: REASON,
    });
  }
  return undefined;
}

function isLeftUntested(lineup: Lineup, { grant, scope }: EvidenceTerms): boolean {
  const { phase, identity, choices, contenders } = lineup;
  const isLeft = phase === grant.phase && !hasEnded(lineup) && identity?.startsWith(`${scope}/`) === false;
  return isLeft && choices.length === 0 && !contenders.some(({ screened }) => screened);
}

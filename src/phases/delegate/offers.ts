/** What a plan makes of the packets that were declined, or that asked for more paths, in the plan before it. */

import type { RunEvent } from '../../core/events.ts';
import type { Halt } from '../../core/halt.ts';
import { halt } from '../../core/halt.ts';
import { canonicalJson } from '../../core/hash.ts';
import type { Packet } from '../../core/plan.ts';
import type { PlanProgress } from '../../core/plans.ts';
import type { Standing } from '../../core/results/delegation.ts';
import type { RunState } from '../../core/state.ts';
import { declares } from '../../policy/authority/writes.ts';
import { hasHeardAll } from '../../workers/loop/hearing.ts';

/** The same offer would get the same answer, so only the operator can move it. */
export function findFutileOffer(
  state: RunState,
  phase: string,
  packets: readonly Packet[],
  { declined = [] }: Standing,
): Halt | undefined {
  const knewAll = ({ id }: Packet): boolean =>
    hasHeardAll(state, { phase, packet: id }, state.phases.get(`${phase}/${id}`)?.work?.since);
  const offered = new Set(packets.map(describeOffer));
  const again = declined.filter(({ packet }) => offered.has(describeOffer(packet)) && knewAll(packet));
  if (again.length === 0) return undefined;
  return halt('declined', {
    summary: `the worker declined ${again.map(({ packet }) => packet.id).join(', ')}, and the orchestrator's next plan changes nothing in that`,
    evidence: again.map(({ packet, evidence }) => `packet ${packet.id}: ${evidence}`).join('\n\n'),
    advice: { kind: 'answer_decline' },
  });
}

function describeOffer(packet: Packet): string {
  return canonicalJson({ ...packet, id: '' });
}

export function decidePaths(
  phase: string,
  plan: number,
  packets: readonly Packet[],
  last: PlanProgress | undefined,
): RunEvent[] {
  const writes = packets.flatMap((packet) => packet.writes);
  return [...(last?.begun ?? [])].flatMap(([packet, { requested }]): RunEvent[] => {
    if (!requested) return [];
    const granted = requested.filter((path) => declares(writes, path));
    const refused = requested.filter((path) => !granted.includes(path));
    return [{ kind: 'paths_decided', phase, packet, plan, granted, refused }];
  });
}

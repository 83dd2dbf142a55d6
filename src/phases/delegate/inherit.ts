/** What a visit takes over from one that another version left open: its passed packets, its plan and its begun work. */

import type { PlanProgress } from '../../core/plans.ts';
import type { PassedPacket, Standing } from '../../core/results/delegation.ts';
import { standingSchema } from '../../core/results/delegation.ts';
import { keys } from '../../core/steps.ts';
import { inOrder } from '../../graph/packets.ts';
import type { Run } from '../run.ts';
import { mergePackets } from './packet.ts';
import type { Delegating } from './planning.ts';

export function inherit(
  { record, objects }: Pick<Run, 'record' | 'objects'>,
  { phase, visit, base }: Delegating,
): Promise<Standing> {
  return record.once(keys.inheritance(visit.key), standingSchema, async () => {
    const plans = record.state.progress.get(phase.name) ?? [];
    const last = plans.at(-1);
    if (!last) return { next: 1, kept: [], tree: base, unfinished: [] };
    const { tree, merged } = await mergePackets(objects, base, plans.flatMap(listPassed));
    const kept = merged.map(({ piece }) => piece);
    const unfinished = last.packets.filter((packet) => !kept.some((each) => each.packet === packet));
    if (last.setback) return { next: last.number + 1, kept, tree, setback: last.setback, unfinished };
    const begun = unfinished.flatMap(({ id }) => {
      const place = last.begun.get(id);
      // One that passed and does not merge must start again from the others' work.
      return place && place.done?.status !== 'passed' ? [{ id, namespace: place.namespace, base: place.base }] : [];
    });
    const approved = last.approved || last.begun.size > 0;
    return {
      next: last.number,
      kept,
      tree,
      unfinished,
      inherited: { packets: unfinished, unrelated: [], approved, begun },
    };
  });
}

function listPassed({ packets, begun, merged }: PlanProgress): PassedPacket[] {
  return inOrder(packets).flatMap((packet): PassedPacket[] => {
    const place = begun.get(packet.id);
    if (place?.done?.status !== 'passed' || merged?.includes(packet.id) === false) return [];
    const { tree, report = '', assurance } = place.done;
    return [{ kind: 'passed', packet, namespace: place.namespace, base: place.base, tree, report, assurance }];
  });
}

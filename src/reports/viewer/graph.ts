/** A run's phases, and within each delegated one its plan, packets and merge, as nodes that need one another. */

import { mergeNode, planNode } from '../attempts.ts';
import type { PhaseReport } from '../report.ts';
import type { RunView } from '../view.ts';
import type { RunIndex } from './run-index.ts';
import type { GraphNode } from './shapes.ts';

export function listNodes(index: RunIndex, view: RunView): GraphNode[] {
  const { groups } = index;
  let before: string[] = [];
  let stage: string[] = [];
  return view.phases.flatMap((phase): GraphNode[] => {
    const { name } = phase;
    const group = groups.get(name);
    if (group === undefined || group !== groups.get(stage[0] ?? '')) {
      before = stage;
      stage = [];
    }
    stage.push(name);
    const status = phase.unverified ? 'unverified' : phase.status;
    const report = phase.report ?? undefined;
    const node: GraphNode = { id: name, kind: 'phase', phase: name, title: name, status, needs: before, report };
    const parts = listParts(index, view, phase, status);
    return [node, ...(status === 'untrusted' ? parts.map((part) => ({ ...part, status })) : parts)];
  });
}

function listParts(
  index: RunIndex,
  view: RunView,
  { name: phase, packets: begun }: PhaseReport,
  status: string,
): GraphNode[] {
  const [plan, merge] = [planNode(phase), mergeNode(phase)];
  const worked = new Set(view.attempts.map(({ node }) => node));
  const planned = index.plans.get(phase) ?? [];
  if (!worked.has(plan)) return [];
  const packets = planned.map(({ id, task, needs }): GraphNode => {
    const packet = begun.find((each) => each.id === id);
    return {
      id: `${phase}/${id}`,
      kind: 'packet',
      phase,
      title: id,
      task,
      report: packet?.report ?? undefined,
      status: packet?.assurance?.unverified ? 'unverified' : (packet?.status ?? 'not_reached'),
      needs: needs.length > 0 ? needs.map((need) => `${phase}/${need}`) : [plan],
    };
  });
  const needed = new Set(packets.flatMap(({ needs }) => needs));
  const last = packets.map(({ id }) => id).filter((id) => !needed.has(id));
  const isMerging =
    worked.has(merge) ||
    (packets.length > 0 && packets.every((each) => ['passed', 'unverified'].includes(each.status)));
  const hasBegun = packets.some((each) => each.status !== 'not_reached');
  return [
    { id: plan, kind: 'plan', phase, title: 'Plan', status: hasBegun ? 'done' : status, needs: [] },
    ...packets,
    {
      id: merge,
      kind: 'merge',
      phase,
      title: 'Merge and gate',
      status: isMerging ? status : 'not_reached',
      needs: last.length > 0 ? last : [plan],
    },
  ];
}

/** A run's phases, and within each delegated one its plan, packets and merge, as nodes that need one another. */

import { mergeNode, planNode } from '../attempts.ts';
import type { PhaseReport } from '../report.ts';
import type { RunView } from '../view.ts';
import { listPlans, type PlanView } from './plans.ts';
import type { RunIndex } from './run-index.ts';
import type { GraphNode } from './shapes.ts';

export function listNodes(index: RunIndex, view: RunView): GraphNode[] {
  const { groups } = index;
  const plans = listPlans(index.plans, view);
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
    const parts = listParts(
      plans.findLast((plan) => plan.phase === name),
      view,
      phase,
      status,
    );
    return [node, ...(status === 'untrusted' ? parts.map((part) => ({ ...part, status })) : parts)];
  });
}

function listParts(
  latest: PlanView | undefined,
  view: RunView,
  { name: phase, packets: begun }: PhaseReport,
  status: string,
): GraphNode[] {
  const [plan, merge] = [planNode(phase), mergeNode(phase)];
  if (!latest && !view.attempts.some(({ node }) => node === plan)) return [];
  const { kept = [], packets: own = [], attempts = [] } = latest ?? {};
  const packets = [...kept, ...own].map(
    ({ packet: { id, task, needs }, status: found }): GraphNode => ({
      id: `${phase}/${id}`,
      kind: 'packet',
      phase,
      title: id,
      task,
      report: begun.find((each) => each.id === id)?.report ?? undefined,
      status: found,
      needs: needs.length > 0 ? needs.map((need) => `${phase}/${need}`) : [plan],
    }),
  );
  const needed = new Set(packets.flatMap(({ needs }) => needs));
  const last = packets.map(({ id }) => id).filter((id) => !needed.has(id));
  const isMerging =
    attempts.some((at) => view.attempts[at]?.node === merge) ||
    (latest?.isSubmitted === true && own.every((each) => ['passed', 'unverified'].includes(each.status)));
  const hasBegun = isMerging || own.some((each) => each.status !== 'not_reached');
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

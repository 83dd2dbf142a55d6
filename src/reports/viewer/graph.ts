/** A run's phases, and within each delegated one its plan, packets and merge, as nodes that need one another. */
import type { RunReport } from '../report.ts';
import type { RunIndex } from './run-index.ts';
import type { GraphNode } from './shapes.ts';

/** `report` is absent while the run goes on. */
export function listNodes(index: RunIndex, report: RunReport | undefined): GraphNode[] {
  const { state, groups } = index;
  const names = report?.phases.map(({ name }) => name) ?? state.start?.phases ?? [...state.phases.keys()];
  let before: string[] = [];
  let stage: string[] = [];
  return names.flatMap((name): GraphNode[] => {
    const group = groups.get(name);
    if (group === undefined || group !== groups.get(stage[0] ?? '')) [before, stage] = [stage, []];
    stage.push(name);
    const told = report?.phases.find((phase) => phase.name === name);
    const status = told?.unverified ? 'unverified' : (told?.status ?? statusOf(index, name, 'running'));
    const said = told ? (told.report ?? undefined) : state.phases.get(name)?.report;
    const node = { id: name, kind: 'phase', phase: name, title: name, status, needs: before, report: said } as const;
    const parts = listParts(index, node, report ? 'interrupted' : 'running');
    return [node, ...(status === 'untrusted' ? parts.map((part) => ({ ...part, status })) : parts)];
  });
}

function statusOf({ state }: RunIndex, id: string, unfinished: string): string {
  const status = state.phases.get(id)?.status ?? 'not_reached';
  return status === 'started' ? unfinished : status;
}

function listParts(index: RunIndex, { phase, status }: GraphNode, unfinished: string): GraphNode[] {
  const [plan, merge] = [`${phase}/(plan)`, `${phase}/(merge)`];
  const worked = new Set(index.attempts.map(({ summary }) => summary.node));
  const planned = index.plans.get(phase) ?? [];
  if (!worked.has(plan)) return [];
  const packets = planned.map(({ id, task, needs }): GraphNode => {
    const name = `${phase}/${id}`;
    return {
      ...{ id: name, kind: 'packet', phase, title: id, task, report: index.state.phases.get(name)?.report },
      status: statusOf(index, name, unfinished),
      needs: needs.length > 0 ? needs.map((need) => `${phase}/${need}`) : [plan],
    };
  });
  const needed = new Set(packets.flatMap(({ needs }) => needs));
  const last = packets.map(({ id }) => id).filter((id) => !needed.has(id));
  const isMerging = worked.has(merge) || (packets.length > 0 && packets.every((each) => each.status === 'passed'));
  const hasBegun = packets.some((each) => each.status !== 'not_reached');
  return [
    { id: plan, kind: 'plan', phase, title: 'Plan', status: hasBegun ? 'done' : status, needs: [] },
    ...packets,
    {
      ...{ id: merge, kind: 'merge', phase, title: 'Merge and gate' },
      status: isMerging ? status : 'not_reached',
      needs: last.length > 0 ? last : [plan],
    },
  ];
}

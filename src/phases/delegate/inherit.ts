/** What a visit takes over from those before it that did not pass: their passed packets, and a plan that still stands. */

import type { Draft } from '../../core/events/kept.ts';
import { listDrafts } from '../../core/kept.ts';
import type { Packet } from '../../core/plan.ts';
import type { PlanProgress } from '../../core/plans.ts';
import { listPlans } from '../../core/plans.ts';
import type { PassedPacket, ProposedPlan, Standing } from '../../core/results/delegation.ts';
import { standingSchema } from '../../core/results/delegation.ts';
import { keys } from '../../core/steps.ts';
import type { Change } from '../../core/tree.ts';
import { mergePieces } from '../../gate/merge.ts';
import { inOrder } from '../../graph/packets.ts';
import { judgeChange } from '../../policy/authority/changes.ts';
import type { Run } from '../run.ts';
import { checkPlan } from './check-plan.ts';
import { grantOf, rulesOf } from './drafts.ts';
import { toPiece } from './packet.ts';
import type { Delegating } from './planning.ts';
import { listWorkerGrants } from './planning.ts';

export function inherit(run: Run, job: Delegating): Promise<Standing> {
  const { phase, visit, namespace, base } = job;
  return run.record.once(keys.inheritance(visit.key), standingSchema, async (step) => {
    const plans = run.record.state.progress.get(phase.name) ?? [];
    const last = plans.at(-1);
    if (!last) return { next: 1, kept: [], tree: base, unfinished: [] };
    const passed = plans.flatMap(listPassed).map(toPiece);
    const { tree, merged } = await mergePieces(run.objects, base, passed, (piece, changes) =>
      listForbidden(run, job, piece.packet, changes),
    );
    const kept = merged.map(({ piece }) => piece);
    const drafts = passed.filter((piece) => !kept.includes(piece)).map(toDraft);
    const places = kept.map(({ id, namespace }) => ({ packet: id, namespace }));
    step.emit({ kind: 'work_inherited', phase: phase.name, namespace, tree, kept: places, drafts });
    const standing = { next: last.number + 1, kept, tree, unfinished: [] };
    // The operator's correction has reached no plan yet, so the orchestrator must hear it first.
    if (last.rejected) return { ...standing, setback: last.setback };
    if (last.outdated === 'goal') return standing;
    if (last.outdated === 'settings') return underNewSettings(run, job, standing);
    return underNewVersion(last, standing);
  });
}

/** The plan goes on in its own forks. */
function underNewVersion(last: PlanProgress, standing: Standing): Standing {
  const unfinished = listUnfinished(last, standing);
  if (last.setback) return { ...standing, setback: last.setback, unfinished };
  const begun = unfinished.flatMap(({ id }) => {
    const place = last.begun.get(id);
    // One that passed and does not merge must start again from the others' work.
    return place && place.done?.status !== 'passed' ? [{ id, namespace: place.namespace, base: place.base }] : [];
  });
  const approved = last.approved || last.begun.size > 0;
  const inherited = { packets: unfinished, unrelated: [], approved, begun };
  return { ...standing, next: last.number, unfinished, inherited };
}

/** The last plan that was worked on is taken up again, and what it has is judged before anyone is asked for more. */
async function underNewSettings(run: Run, job: Delegating, standing: Standing): Promise<Standing> {
  const plans = listPlans(run.record.state.progress, job.phase.name);
  const worked = plans.findLast(({ begun, merged }) => begun.size > 0 || merged !== undefined);
  const plan = worked ?? plans.at(-1);
  if (!plan) return standing;
  const unfinished = listUnfinished(plan, standing);
  // The passed packets were once the whole work, and the plans since have added nothing to them.
  const isWhole =
    listDrafts(run.record.state, job.phase.name).length === 0 &&
    plans.some((each) => each.merged !== undefined && listUnfinished(each, standing).length === 0);
  const packets = isWhole ? [] : unfinished;
  const approved = plan.approved || worked !== undefined;
  const inherited: ProposedPlan = { packets, unrelated: [], approved, begun: [], judgesFirst: true };
  if (!job.delegation.plans) return { ...standing, unfinished, inherited };
  const tree = await run.objects.loadTree(standing.tree);
  const faults = checkPlan(packets, {
    maxPackets: job.delegation.maxPackets,
    grants: listWorkerGrants(run, job),
    rules: rulesOf(run),
    isFolder: (path) => tree.get(path)?.kind === 'folder',
    passed: new Set(standing.kept.map(({ packet }) => packet.id)),
    flagged: run.record.state.kept.get(job.phase.name)?.flagged === true,
  });
  if (faults.length === 0) return { ...standing, unfinished, inherited };
  const setback = { summary: 'The settings have changed, and it no longer fits them', evidence: faults.join('\n') };
  return { ...standing, unfinished, setback };
}

function listUnfinished({ packets, begun }: PlanProgress, { kept }: Standing): Packet[] {
  return packets.filter(({ id }) => !kept.some(({ namespace }) => namespace === begun.get(id)?.namespace));
}

function listPassed({ packets, begun, merged, outdated }: PlanProgress): PassedPacket[] {
  return inOrder(packets).flatMap((packet): PassedPacket[] => {
    const place = begun.get(packet.id);
    if (place?.done?.status !== 'passed' || place.dropped || merged?.includes(packet.id) === false) return [];
    const { namespace, base } = place;
    const { tree, report = '', assurance } = place.done;
    return [{ kind: 'passed', packet, namespace, base, tree, report, assurance, forEarlierGoal: outdated === 'goal' }];
  });
}

/** What a passed packet changed that its worker may change no longer. */
function listForbidden(
  run: Run,
  { phase, delegation }: Delegating,
  packet: Packet,
  changes: readonly Change[],
): string[] {
  const agent = delegation.workers.find((name) => name === packet.agent);
  const grant = { ...grantOf(run, phase, { ...packet, agent }), writes: phase.writes ? [phase.writes] : [] };
  const rules = rulesOf(run);
  return changes
    .filter((change) => (change.after ?? change.before)?.kind !== 'folder' && judgeChange(grant, rules, change))
    .map(({ path }) => path);
}

function toDraft({ packet, namespace, base, tree }: PassedPacket): Draft {
  const summary = 'the packet passed, but no longer fits the workspace or the settings';
  return { packet: packet.id, namespace, base, tree, summary };
}

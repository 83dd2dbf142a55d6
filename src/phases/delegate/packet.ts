/** One packet: an offer to its own worker, in its own fork, behind its own gate. */

import { forkWorkdir } from '../../change/workdir.ts';
import type { Assurance } from '../../core/events.ts';
import type { Halt } from '../../core/halt.ts';
import type { Packet } from '../../core/plan.ts';
import type { Phase } from '../../core/workflow.ts';
import { runGate } from '../../gate/retry.ts';
import { roleNamed } from '../../gate/roles.ts';
import { ancestorsOf, inOrder } from '../../graph/packets.ts';
import { grantFor, narrowTo } from '../../policy/authority/grant.ts';
import type { Run } from '../../workers/run.ts';
import { addressed } from '../visit.ts';
import { packetBrief, type Reported } from './briefs.ts';
import { conflictHalt, mergePackets, withoutByProducts } from './merge.ts';

/** A plan as it is recorded. A packet's job reads all that it needs from this. */
export interface Plan {
  readonly kind: 'plan';
  readonly number: number;
  readonly goal: string;
  /** The phase's base with every packet that passed in earlier plans. */
  readonly base: string;
  /** Only those still to be done. */
  readonly packets: readonly Packet[];
  /** The reports of the earlier packets that these need. */
  readonly earlier: readonly Reported[];
  readonly proofs: string;
}

export interface PassedPacket extends Reported {
  readonly kind: 'passed';
  readonly packet: Packet;
  readonly namespace: string;
  readonly base: string;
  readonly tree: string;
  readonly assurance?: Assurance;
}

export function packetKey(planKey: string, id: string): string {
  return `${planKey}/packet-${id}`;
}

export async function runPacket(run: Run, phase: Phase, planKey: string, index: number): Promise<'passed' | 'halted'> {
  const plan = await run.record.recall<Plan>(planKey);
  const packet = plan?.packets[index];
  if (!plan || !packet) throw new Error(`${planKey} holds no packet ${index + 1}.`);
  const { id } = packet;
  const key = packetKey(planKey, id);
  const result = await run.record.once(key, async (step) => {
    const ended = await attempt(run, phase, { plan, planKey, packet });
    const tree =
      ended.kind === 'passed'
        ? ended.tree
        : (run.record.state.trees.get(key) ??
          run.record.state.phases.get(`${phase.name}/${id}`)?.work?.base ??
          plan.base);
    const outcome =
      ended.kind === 'passed'
        ? ({ status: 'passed', report: ended.report, assurance: ended.assurance } as const)
        : { status: ended.status, halt: addressed(run.id, ended) };
    step.emit({ kind: 'packet_done', phase: phase.name, packet: id, plan: plan.number, tree, ...outcome });
    return ended;
  });
  return result.kind === 'passed' ? 'passed' : 'halted';
}

interface Place {
  readonly plan: Plan;
  readonly planKey: string;
  readonly packet: Packet;
}

async function attempt(run: Run, phase: Phase, place: Place): Promise<PassedPacket | Halt> {
  const { plan, planKey, packet } = place;
  const key = packetKey(planKey, packet.id);
  const role = roleNamed(run, packet.agent ?? phase.delegation?.workers[0] ?? '');
  const ancestors = await passedAncestors(run, place);
  // Its base holds only what it needs, so its result never depends on which sibling finished first.
  const { tree: base, conflicts } = await mergePackets(run, plan.base, ancestors);
  await run.record.emit({
    kind: 'packet_start',
    key,
    phase: phase.name,
    packet: packet.id,
    plan: plan.number,
    agent: role.name,
    namespace: key,
    base,
  });
  if (conflicts.length > 0) return conflictHalt(conflicts);
  const needed = [...plan.earlier, ...ancestors].filter((each) => packet.needs.includes(each.packet.id));
  const checks = packet.checks.map((command, at) => ({ name: String(at + 1), command }));
  const gate = { ...phase.gate, checks, criteria: 'The acceptance list of the packet.', memoryLint: false };
  const claims = run.workdir.claims === 'none' ? 'none' : 'proposed';
  const workdir = forkWorkdir(run, {
    namespace: key,
    base,
    origin: run.workdir.origin,
    claims,
    meter: run.workdir.meter,
  });
  const result = await runGate(run, {
    key,
    phase: { ...phase, taskClass: phase.delegation?.workerClass, gate },
    role,
    grant: narrowTo(grantFor(run, role, phase), packet),
    workdir,
    task: packetBrief(plan.goal, packet, needed),
    claims: packet.acceptance,
    base,
    proofs: `${plan.proofs}/${packet.id}`,
  }).finally(workdir.close);
  if (result.kind === 'halt') return result;
  const { report, assurance, submitted = base } = result;
  const tree = await withoutByProducts(run, submitted, assurance?.tree ?? base);
  return { kind: 'passed', packet, namespace: key, base, tree, report, assurance };
}

async function passedAncestors({ record }: Run, { plan, planKey, packet }: Place): Promise<PassedPacket[]> {
  const ids = ancestorsOf(plan.packets).get(packet.id);
  const ancestors: PassedPacket[] = [];
  for (const { id } of inOrder(plan.packets).filter((each) => ids?.has(each.id))) {
    const result = await record.recall<PassedPacket | Halt>(packetKey(planKey, id));
    if (result?.kind !== 'passed') throw new Error(`Packet ${packet.id} was started before ${id} had passed.`);
    ancestors.push(result);
  }
  return ancestors;
}

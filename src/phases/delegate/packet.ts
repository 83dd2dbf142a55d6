/** One packet: an offer to its own worker, in its own fork, behind its own gate. */

import { forkWorkdir } from '../../change/workdir.ts';
import type { Halt } from '../../core/halt.ts';
import { halt, isHalt } from '../../core/halt.ts';
import type { Packet } from '../../core/plan.ts';
import type { Role } from '../../core/project.ts';
import { orHalt } from '../../core/results/common.ts';
import type { PassedPacket, Plan, WorkPlace } from '../../core/results/delegation.ts';
import { passedPacketSchema, planSchema } from '../../core/results/delegation.ts';
import type { StepKey } from '../../core/steps.ts';
import { keys } from '../../core/steps.ts';
import type { Phase } from '../../core/workflow.ts';
import { runBestOf } from '../../gate/best-of/best-of.ts';
import { continuedBrief, sections } from '../../gate/briefs.ts';
import { describeRules, nameSome } from '../../gate/evidence-briefs.ts';
import type { GatedTask, GatePass } from '../../gate/gate.ts';
import { runGate } from '../../gate/gate.ts';
import type { Terms } from '../../gate/judge.ts';
import { examOf } from '../../gate/judge.ts';
import type { Conflict, Merged, Piece } from '../../gate/merge.ts';
import { describeConflicts, mergePieces } from '../../gate/merge.ts';
import type { EvidenceTerms } from '../../gate/rows.ts';
import { commandsOf } from '../../gate/rows.ts';
import { ancestorsOf, inOrder } from '../../graph/packets.ts';
import { narrowTo } from '../../policy/authority/grant.ts';
import type { Recorder } from '../../store/recorder.ts';
import type { Objects } from '../../workspace/workspace.ts';
import { partTerms, wholeTerms } from '../evidence.ts';
import type { Run } from '../run.ts';
import { listOutsideCalls, policyOf, termsOf } from '../terms.ts';
import { packetBrief } from './briefs.ts';
import { carryDrafts, grantOf, workerOf } from './drafts.ts';

interface Planned {
  readonly plan: Plan;
  readonly planKey: StepKey;
  readonly packet: Packet;
}

/** A plan's only packet is all the work that is left, so a gate that judges by evidence judges it just once. */
export function isWholeWork({ gate }: Phase, { packets }: Plan): boolean {
  return packets.length === 1 && gate.evidence !== undefined;
}

export function toPiece(passed: PassedPacket): PassedPacket & Piece {
  return { ...passed, id: passed.packet.id, needs: passed.packet.needs };
}

export function mergePackets(
  objects: Objects,
  start: string,
  packets: readonly PassedPacket[],
): Promise<Merged<PassedPacket & Piece>> {
  return mergePieces(objects, start, packets.map(toPiece));
}

export async function runPacket(run: Run, phase: Phase, planKey: StepKey, index: number): Promise<'passed' | 'halted'> {
  const { record } = run;
  const plan = await record.recall(planKey, planSchema);
  const packet = plan?.packets[index];
  if (!plan || !packet) throw new Error(`${planKey} holds no packet ${index + 1}.`);
  const key = keys.packet(planKey, packet.id);
  const result = await record.once(key, orHalt(passedPacketSchema), async (step) => {
    const planned = { plan, planKey, packet };
    const role = workerOf(run, phase, packet);
    const ancestors = await passedAncestors(record, planned);
    // Its base holds only what it needs, so its result never depends on which sibling finished first.
    const { tree: start, conflicts } = await mergePackets(run.objects, plan.base, ancestors);
    const { namespace, base } = plan.begun.find(({ id }) => id === packet.id) ?? { namespace: key, base: start };
    const names = { phase: phase.name, packet: packet.id, plan: plan.number };
    await record.emit({ kind: 'packet_start', key, ...names, agent: role.name, namespace, base });
    const ended =
      conflicts.length > 0
        ? conflictHalt(conflicts)
        : await gatePacket(run, phase, planned, { role, ancestors, namespace, base });
    if (ended.kind === 'passed') {
      const { tree, report, assurance } = ended;
      step.emit({ kind: 'packet_done', ...names, status: 'passed', tree, report, assurance });
    } else {
      const tree = record.state.trees.get(forkOf(run, phase, packet) ?? namespace) ?? base;
      step.emit({ kind: 'packet_done', ...names, status: ended.status, tree, halt: ended });
    }
    return ended;
  });
  return result.kind === 'passed' ? 'passed' : 'halted';
}

async function gatePacket(
  run: Run,
  phase: Phase,
  { plan, planKey, packet }: Planned,
  { role, ancestors, namespace, base }: WorkPlace & { role: Role; ancestors: readonly PassedPacket[] },
): Promise<PassedPacket | Halt> {
  const key = keys.packet(planKey, packet.id);
  const reports = [...plan.earlier, ...ancestors.map(toPiece)];
  const grant = grantOf(run, phase, packet);
  const needed = reports.filter(({ id }) => packet.needs.includes(id));
  const isWhole = isWholeWork(phase, plan);
  const ownTerms = packetTerms(termsOf(run, phase, grant, packetBrief(plan.goal, packet, needed)), packet);
  const terms = isWhole ? await soleTerms(run, phase, ownTerms) : await partTerms(run, phase, ownTerms);
  if (isHalt(terms)) return terms;
  const brief = packetBrief(plan.goal, packet, needed, describeJudging(phase, terms.evidence?.terms, isWhole));
  const { origin, meter } = run.workdir;
  const claims = run.workdir.claims === 'none' ? 'none' : 'proposed';
  const workdir = forkWorkdir(run, { namespace, base, origin, claims, meter });
  const carried = await carryDrafts(run, key, { grant, workdir, base });
  const task = sections([
    ['', brief],
    ['', plan.told],
    ['', carried?.told],
  ]);
  const hasWork = carried !== undefined && carried.tree !== base;
  const gated: GatedTask = {
    key,
    goal: packetBrief(plan.goal, packet, needed),
    task: namespace === key ? task : continuedBrief(task, listOutsideCalls(run.record.state, namespace)),
    role,
    grant,
    workdir,
    outside: phase.outsideAgents?.[0],
    taskClass: phase.delegation?.workerClass,
    policy: policyOf(run, phase),
    maxSteps: phase.maxSteps,
    maxAttempts: phase.gate.maxAttempts,
    terms,
    checksIn: 'copy',
    submitted: plan.judgesFirst && hasWork ? { report: carried.report ?? packet.task } : undefined,
    reoffers: false,
    base: (isWhole && terms.evidence?.terms.old) || base,
    proofs: `${plan.proofs}/${packet.id}`,
    scope: isWhole ? terms.evidence?.terms.scope : undefined,
  };
  const result = await gateWork(run, phase, gated, base).finally(workdir.close);
  if (result.kind === 'halt') return result;
  const { report, assurance, judgment } = result;
  return {
    kind: 'passed',
    packet,
    namespace: forkOf(run, phase, packet) ?? namespace,
    base,
    tree: judgment.tree,
    report,
    assurance,
    whole: isWhole ? judgment : undefined,
  };
}

/** With contenders, the fork of the one that leads. */
function forkOf({ record }: Run, phase: Phase, packet: Packet): string | undefined {
  return record.state.phases.get(`${phase.name}/${packet.id}`)?.work?.namespace;
}

async function gateWork(run: Run, phase: Phase, gated: GatedTask, base: string): Promise<GatePass | Halt> {
  const count = phase.delegation?.bestOf ?? 1;
  if (count === 1 && !run.record.state.steps.has(keys.lineup(gated.key))) return runGate(run, gated);
  const whole = await wholeTerms(run, phase, gated.grant);
  if (isHalt(whole)) return whole;
  return runBestOf(run, gated, { count, agents: phase.outsideAgents ?? [], base, exam: examOf(whole) });
}

/** The phase's terms, with those of the packet's checks that the operator's do not repeat. */
async function soleTerms(run: Run, phase: Phase, { checks, grant }: Terms): Promise<Terms | Halt> {
  const whole = await wholeTerms(run, phase, grant);
  const operators = phase.gate.checks.map(({ command }) => command.trim());
  return isHalt(whole)
    ? whole
    : { ...whole, checks: checks.filter(({ command }) => !operators.includes(command.trim())) };
}

function describeJudging({ gate }: Phase, evidence: EvidenceTerms | undefined, isWhole: boolean): string | undefined {
  if (gate.checks.length === 0) return undefined;
  const rules = evidence
    ? describeRules(evidence)
    : `The finished work must pass:\n${nameSome(commandsOf(gate.checks))}`;
  return isWhole
    ? rules
    : `This holds for all packets together, so some of it may be another packet's job.\n\n${rules}`;
}

/** The phase's verifier, with the checks and the criteria that the orchestrator wrote. */
function packetTerms({ grant, verifier }: Terms, packet: Packet): Terms {
  return {
    checks: packet.checks.map((command, at) => ({ name: String(at + 1), command })),
    grant,
    lintsMemory: false,
    verifier: verifier && {
      ...verifier,
      grant: narrowTo(verifier.grant, packet),
      criteria: 'The acceptance list of the packet.',
      claims: packet.acceptance,
      author: 'other',
    },
  };
}

function conflictHalt(conflicts: readonly Conflict[]): Halt {
  const summary = 'the packets that it needs do not merge';
  return halt('merge_conflict', { summary, evidence: describeConflicts(conflicts), advice: { kind: 'order_packets' } });
}

async function passedAncestors(record: Recorder, { plan, planKey, packet }: Planned): Promise<PassedPacket[]> {
  const ids = ancestorsOf(plan.packets).get(packet.id);
  const ancestors: PassedPacket[] = [];
  for (const { id } of inOrder(plan.packets).filter((each) => ids?.has(each.id))) {
    const result = await record.recall(keys.packet(planKey, id), orHalt(passedPacketSchema));
    if (result?.kind !== 'passed') throw new Error(`Packet ${packet.id} was started before ${id} had passed.`);
    ancestors.push(result);
  }
  return ancestors;
}

/** Every plan that a run has had: why it was made, what became of its packets, and what it cost. */

import type { LoggedEvent } from '../../core/events.ts';
import type { Packet } from '../../core/plan.ts';
import { describeSettings } from '../changed-settings.ts';
import type { RunView } from '../view.ts';
import { namePaths } from '../wording.ts';

export interface PlannedPacket {
  readonly packet: Packet;
  status: string;
  /** Why it did not pass. */
  note?: string;
}

interface Plan {
  readonly phase: string;
  number: number;
  /** Until then the orchestrator is still making it. */
  isSubmitted: boolean;
  /** Why the plan before it did not stand. */
  readonly why: readonly string[];
  packets: readonly PlannedPacket[];
  /** The packets of earlier plans that have passed, and that it builds on. */
  kept: readonly PlannedPacket[];
  /** The failing tests that it lets go on failing. */
  unrelated: readonly string[];
}

interface Followed {
  readonly plan: Plan;
  readonly firstAttempt: number;
  /** The operator's words. */
  rejection?: string;
  /** How it was set back, or else what last halted it. */
  setback?: string;
  halt?: string;
  /** What the operator has changed or said since it was begun. */
  readonly changes: string[];
}

/** By phase, oldest first. */
export type Plans = Map<string, Followed[]>;

export interface PlanView extends Readonly<Plan> {
  readonly status: string;
  /** The numbers of the attempts that made it and carried it out. Each of a phase's attempts belongs to one plan. */
  readonly attempts: readonly number[];
  readonly usd: number;
}

/** `attempts` is how many the run had before this event. */
export function foldPlans(plans: Plans, event: LoggedEvent, attempts: number): void {
  const change = describeChange(event);
  if (change) for (const followed of plans.values()) followed.at(-1)?.changes.push(change);
  const latest = 'phase' in event ? plans.get(event.phase ?? '')?.at(-1) : undefined;
  if (event.kind === 'role_start' && event.role_kind === 'orchestrator')
    begin(plans, event.phase, attempts).number = event.attempt;
  else if (event.kind === 'plan_submitted') submit(begin(plans, event.phase, attempts), event);
  else if (latest) follow(latest, event);
}

function describeChange(event: LoggedEvent): string | undefined {
  if (event.kind === 'settings_changed') return `You changed ${describeSettings(event.settings)}.`;
  return event.kind === 'operator_message' ? `You said: ${event.text}` : undefined;
}

/** The plan that is being made, which is a new one once the last has been submitted. */
function begin(plans: Plans, phase: string, attempts: number): Plan {
  const earlier = plans.get(phase) ?? [];
  const last = earlier.at(-1);
  if (last && !last.plan.isSubmitted) return last.plan;
  const { kept = [], packets = [] } = last?.plan ?? {};
  const plan: Plan = {
    phase,
    number: 1,
    isSubmitted: false,
    why: last ? explainEnd(last) : [],
    packets: [],
    kept: [...kept, ...packets].filter(({ status }) => status === 'passed' || status === 'unverified'),
    unrelated: [],
  };
  plans.set(phase, [...earlier, { plan, firstAttempt: last ? attempts : 0, changes: [] }]);
  return plan;
}

function submit(plan: Plan, { plan: number, packets, kept, unrelated = [] }: LoggedEvent<'plan_submitted'>): void {
  plan.number = number;
  plan.isSubmitted = true;
  plan.unrelated = unrelated;
  plan.packets = packets.map((packet) => ({ packet, status: 'not_reached' }));
  plan.kept = plan.kept.filter(({ packet: { id } }) => kept.includes(id) && !packets.some((own) => own.id === id));
}

function follow(followed: Followed, event: LoggedEvent): void {
  if (event.kind === 'plan_rejected') followed.rejection = event.feedback;
  if (event.kind === 'plan_setback') followed.setback = event.summary;
  if (event.kind === 'phase_done') followed.halt = event.halt?.stop === 'plan_review' ? undefined : event.halt?.summary;
  const planned = 'packet' in event && followed.plan.packets.find(({ packet }) => packet.id === event.packet);
  if (!planned) return;
  if (event.kind === 'packet_start') Object.assign(planned, { status: 'running', note: undefined });
  if (event.kind === 'paths_requested')
    Object.assign(planned, {
      status: 'asked_for_paths',
      note: `its worker asked to write ${namePaths(event)}: ${event.reason}`,
    });
  if (event.kind === 'packet_done' && planned.status !== 'asked_for_paths')
    Object.assign(planned, { status: nameEnd(event), note: event.halt?.summary });
}

function nameEnd({ status, halt, assurance }: LoggedEvent<'packet_done'>): string {
  if (status === 'passed') return assurance?.unverified ? 'unverified' : status;
  if (!halt?.final) return status;
  return halt.stop === 'declined' ? 'declined' : 'failed';
}

function explainEnd({ plan, rejection, setback, halt, changes }: Followed): string[] {
  if (rejection !== undefined) return [`You rejected plan ${plan.number}: ${rejection}`, ...changes];
  const notes = plan.packets.flatMap(({ packet, note }) => (note ? `Packet ${packet.id}: ${note}` : []));
  const why = [...(notes.length > 0 ? notes : [setback ?? halt ?? []].flat()), ...changes];
  return why.length > 0 ? why : ['The goal, the settings or the version of Harnessie changed.'];
}

/** A phase whose orchestrator never submitted a plan has none. */
export function listPlans(plans: Plans, view: RunView): PlanView[] {
  return [...plans].flatMap(([phase, all]) => {
    if (!all[0]?.plan.isSubmitted) return [];
    const own = view.attempts.filter(({ node }) => node === phase || node.startsWith(`${phase}/`));
    const report = view.phases.find(({ name }) => name === phase);
    const current = report?.unverified ? 'unverified' : (report?.status ?? 'superseded');
    return all.map(({ plan, firstAttempt, rejection }, at): PlanView => {
      const next = all[at + 1];
      const attempts = own.filter(({ number }) => number >= firstAttempt && number < (next?.firstAttempt ?? Infinity));
      const status = next ? 'replaced' : current;
      const settle = (planned: PlannedPacket): PlannedPacket => settlePacket(planned, status, view);
      return {
        ...plan,
        status: rejection === undefined ? status : 'rejected',
        packets: plan.packets.map(settle),
        kept: plan.kept.map(settle),
        attempts: attempts.map(({ number }) => number),
        usd: attempts.reduce((sum, { usd }) => sum + usd, 0),
      };
    });
  });
}

function settlePacket(planned: PlannedPacket, planStatus: string, view: RunView): PlannedPacket {
  const { status } = planned;
  if (view.status === 'broken') return { ...planned, status: 'untrusted' };
  const isOpen = status === 'running' || status.startsWith('needs_');
  if (isOpen && planStatus === 'replaced') return { ...planned, status: 'unfinished' };
  return status === 'running' && view.status !== 'running' ? { ...planned, status: 'interrupted' } : planned;
}

/** The part of a run's state that says how far each plan got. It holds what a visit under another version continues. */
import type { LoggedEvent } from './events.ts';
import type { Packet } from './plan.ts';

interface PacketProgress {
  readonly namespace: string;
  readonly base: string;
  done?: LoggedEvent<'packet_done'>;
}

export interface PlanProgress {
  readonly number: number;
  readonly packets: readonly Packet[];
  /** The failures that it excuses. A rejected plan excuses none. */
  unrelated: readonly string[];
  readonly begun: Map<string, PacketProgress>;
  approved: boolean;
  rejected?: true;
  /** The packets that passed and merged, in order. */
  merged?: readonly string[];
  /** Why it went back to the orchestrator. */
  setback?: { readonly summary: string; readonly evidence: string };
}

/** For each delegated phase, the plans of its latest visit and of the visits that this one continues. */
export type Progress = Map<string, PlanProgress[]>;

export function foldProgress(progress: Progress, event: LoggedEvent): void {
  if (event.kind === 'plan_submitted') {
    const plan = {
      number: event.plan,
      packets: event.packets,
      unrelated: event.unrelated ?? [],
      begun: new Map(),
      approved: false,
    };
    progress.set(event.phase, [...(progress.get(event.phase) ?? []), plan]);
    return;
  }
  const plan = 'phase' in event ? progress.get(event.phase ?? '')?.at(-1) : undefined;
  if (!plan) return;
  switch (event.kind) {
    case 'plan_approved':
      plan.approved = true;
      break;
    case 'plan_rejected':
      plan.rejected = true;
      plan.unrelated = [];
      plan.setback = { summary: 'The operator rejected it', evidence: event.feedback };
      break;
    case 'plan_setback':
      plan.setback = { summary: event.summary, evidence: '' };
      break;
    case 'packet_start':
      plan.begun.set(event.packet, { namespace: event.namespace, base: event.base });
      break;
    case 'packet_done': {
      const packet = plan.begun.get(event.packet);
      if (packet) packet.done = event;
      break;
    }
    case 'packets_merged':
      plan.merged = event.parts.map(({ id }) => id);
      break;
  }
}

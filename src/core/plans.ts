/** The part of a run's state that says how far each plan got. It holds what a later visit takes over. */
import type { LoggedEvent } from './events.ts';
import type { Packet } from './plan.ts';

interface PacketProgress {
  readonly namespace: string;
  readonly base: string;
  done?: LoggedEvent<'packet_done'>;
  /** The paths that its worker asked for. */
  requested?: readonly string[];
  /** It passed, but a later visit could not keep it. */
  dropped?: true;
}

export interface PlanProgress {
  readonly number: number;
  readonly packets: readonly Packet[];
  /** The failures that it excuses. A rejected plan excuses none. */
  unrelated: readonly string[];
  readonly begun: Map<string, PacketProgress>;
  approved: boolean;
  rejected?: true;
  /** What has changed since it was made. */
  outdated?: 'settings' | 'goal';
  /** The packets that passed and merged, in order. */
  merged?: readonly string[];
  /** Why it went back to the orchestrator. */
  setback?: { readonly summary: string; readonly evidence: string };
}

/** For each delegated phase, the plans of its visits since it last passed. */
export type Progress = Map<string, PlanProgress[]>;

/** The plans that were made for the present goal. */
export function listPlans(progress: Progress, phase: string): PlanProgress[] {
  return (progress.get(phase) ?? []).filter(({ outdated }) => outdated !== 'goal');
}

/**
 * The packets of the latest plan that go on with the work of one of an earlier plan. If none has its id, they are
 * the new packets that write where it did, or else a new packet that is the whole plan.
 */
export function findHeirs(plans: readonly PlanProgress[], id: string): string[] {
  const earlier = plans.findLast(({ packets }) => packets.some((packet) => packet.id === id));
  const latest = plans.at(-1);
  if (!earlier || !latest || earlier === latest) return [id];
  const writes = earlier.packets.find((packet) => packet.id === id)?.writes ?? [];
  const holds = (folder: string, path: string): boolean => folder.endsWith('/') && path.startsWith(folder);
  const isShared = (path: string): boolean =>
    writes.some((own) => own === path || holds(own, path) || holds(path, own));
  return latest.packets
    .filter((packet) => !earlier.packets.some((old) => old.id === packet.id))
    .filter((packet) => latest.packets.length === 1 || packet.writes.some(isShared))
    .map((packet) => packet.id);
}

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
    case 'paths_requested': {
      const packet = plan.begun.get(event.packet);
      if (packet) packet.requested = event.paths;
      break;
    }
    case 'work_inherited':
      for (const packet of progress.get(event.phase)?.flatMap(({ begun }) => [...begun.values()]) ?? [])
        if (event.drafts.some(({ namespace }) => namespace === packet.namespace)) packet.dropped = true;
      break;
    case 'packets_merged':
      plan.merged = event.parts.map(({ id }) => id);
      break;
  }
}

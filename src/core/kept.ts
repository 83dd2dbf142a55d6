/** The part of a run's state that holds a delegated phase's unfinished edits, and says what they were made for. */

import type { Draft } from './events/kept.ts';
import type { LoggedEvent } from './events.ts';
import type { Stop } from './halt.ts';
import type { Inbox } from './inbox.ts';
import type { Progress } from './plans.ts';

/** What this fold reads of a run's state. */
interface State {
  readonly kept: Map<string, Kept>;
  readonly phases: ReadonlyMap<string, { visit: number; status: string; work?: { namespace: string } }>;
  readonly progress: Progress;
  readonly trees: Map<string, string>;
  readonly inbox: Inbox;
  readonly start?: LoggedEvent<'workflow_start'>;
}

export interface Kept {
  /** The hash of what the phase is to achieve. An older log has only the run's goal. */
  readonly aim?: string;
  readonly goal?: string;
  /** The first visit that had this aim, and its position in the log. */
  readonly since: { readonly visit: number; readonly seq: number };
  drafts: readonly Draft[];
  /** Its orchestrator has read text that the quarantine flagged. */
  flagged?: boolean;
}

/** The fork of a packet that stops so may hold the cause. */
const TAINTING: readonly (Stop | undefined)[] = ['secret_egress', 'integrity'];

function treeOf({ trees }: State, { tree, namespace, base }: Draft): string {
  return tree ?? trees.get(namespace) ?? base;
}

/** Oldest first, each with its tree. */
export function listDrafts(state: State, phase: string): (Draft & { readonly tree: string })[] {
  return (state.kept.get(phase)?.drafts ?? [])
    .map((draft) => ({ ...draft, tree: treeOf(state, draft) }))
    .filter(({ base, tree }) => tree !== base);
}

/** The changes that the operator refused, since a position in the log. */
export function listRefused({ inbox }: State, phase: string, since = 0): LoggedEvent<'work_held'>[] {
  return [...inbox.heldWork.values()]
    .filter(({ held, answer }) => held.phase === phase && held.seq > since && answer?.approved === false)
    .map(({ held }) => held);
}

/** It reads the phase and its plans as they stood before the event. */
export function foldKept(state: State, event: LoggedEvent): void {
  if (event.kind === 'phase_start') {
    foldVisit(state, event);
    return;
  }
  const kept = 'phase' in event ? state.kept.get(event.phase ?? '') : undefined;
  if (kept) kept.drafts = foldDrafts(state, kept.drafts, event);
  if (kept && event.kind === 'injection_flag' && event.role === 'orchestrator') kept.flagged = true;
  if (event.kind === 'edits_carried' || event.kind === 'work_inherited') state.trees.set(event.namespace, event.tree);
}

function foldVisit({ kept, phases, progress, start }: State, event: LoggedEvent<'phase_start'>): void {
  const { phase, aim_sha256: aim, visit = 0, seq, continues } = event;
  const [earlier, before] = [phases.get(phase), kept.get(phase)];
  if (before && visit === earlier?.visit) return;
  const fresh = { aim, goal: start?.goal, since: { visit, seq }, drafts: [] };
  if (before && continues !== undefined) {
    kept.set(phase, { ...before, aim });
  } else if (!before || aim === undefined || earlier?.status === 'passed') {
    progress.delete(phase);
    kept.set(phase, fresh);
  } else {
    const isSame = before.aim === undefined ? before.goal === fresh.goal : before.aim === aim;
    for (const plan of progress.get(phase) ?? []) plan.outdated = isSame ? (plan.outdated ?? 'settings') : 'goal';
    kept.set(phase, { ...before, ...fresh, since: isSame ? before.since : fresh.since, drafts: before.drafts });
  }
}

function foldDrafts({ phases }: State, drafts: readonly Draft[], event: LoggedEvent): readonly Draft[] {
  const forkOf = (phase: string, packet: string): string | undefined =>
    phases.get(`${phase}/${packet}`)?.work?.namespace;
  const without = (forks: readonly (string | undefined)[]): Draft[] =>
    drafts.filter(({ namespace }) => !forks.includes(namespace));
  switch (event.kind) {
    case 'packet_start': {
      const { packet, namespace, base } = event;
      return [...without([namespace]), { packet, namespace, base, summary: 'the work was interrupted' }];
    }
    case 'packet_done': {
      const { halt } = event;
      const fork = forkOf(event.phase, event.packet);
      const ending = {
        summary: halt?.summary ?? 'the packet passed, but does not merge with the other work',
        evidence: halt?.evidence,
        barred: TAINTING.includes(halt?.stop),
      };
      return drafts.map((draft) => (draft.namespace === fork ? { ...draft, ...ending } : draft));
    }
    case 'packets_merged':
      return without(event.parts.map(({ id }) => forkOf(event.phase, id)));
    // An earlier version began each plan afresh. This one assigns the edits in the same append.
    case 'plan_submitted':
      return [];
    case 'edits_assigned':
      return event.drafts;
    case 'edits_carried':
      return [...event.drafts, ...drafts.filter(({ to }) => to !== event.packet)];
    case 'work_inherited':
      return [...event.drafts, ...without([...event.kept, ...event.drafts].map(({ namespace }) => namespace))];
    default:
      return drafts;
  }
}

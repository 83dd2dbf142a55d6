/** What the operator has been asked, and has answered. */
import type { LoggedEvent } from './events.ts';

export interface ProposedCall {
  readonly asked: LoggedEvent<'approval_denied'> & { readonly ref: string };
  approved?: boolean;
  /** The step that was let make the call. */
  usedBy?: string;
}

export interface RequestedChange {
  readonly asked: LoggedEvent<'change_request'>;
  approved?: boolean;
}

export interface HeldWork {
  readonly held: LoggedEvent<'work_held'>;
  answer?: LoggedEvent<'work_answered'>;
}

export type Decline = LoggedEvent<'consent_declined'> & {
  /** Its visit is over, so the next one starts without it. */
  ended?: boolean;
};

export interface Inbox {
  /** Calls that the operator has approved and that have not run since, by the hash of phase, tool and arguments. */
  readonly approvedCalls: Set<string>;
  /** By ref. Asking again for the same thing gives another ref to the same entry. */
  readonly proposals: Map<string, ProposedCall>;
  readonly requests: Map<string, RequestedChange>;
  readonly heldWork: Map<string, HeldWork>;
  /** The latest entry for each thing asked: a call by its hash, a request by its words. */
  readonly latestProposals: Map<string, ProposedCall>;
  readonly latestRequests: Map<string, RequestedChange>;
  /** By phase: the latest decline that has no answer, with the latest counter-proposal of its visit. */
  readonly declines: Map<string, Decline>;
  /** By phase: its latest decision record. */
  readonly disputes: Map<string, { readonly record: string; decided: boolean }>;
}

export function emptyInbox(): Inbox {
  return {
    approvedCalls: new Set(),
    proposals: new Map(),
    requests: new Map(),
    heldWork: new Map(),
    latestProposals: new Map(),
    latestRequests: new Map(),
    declines: new Map(),
    disputes: new Map(),
  };
}

export function foldInbox(inbox: Inbox, event: LoggedEvent): void {
  foldProposals(inbox, event);
  foldRequests(inbox, event);
  foldDeclines(inbox, event);
  foldDisputes(inbox, event);
  if (event.kind === 'work_held') inbox.heldWork.set(event.ref, { held: event });
  if (event.kind === 'work_answered') {
    const work = inbox.heldWork.get(event.ref);
    if (work) work.answer ??= event;
  }
}

/** A phase that halts again, as it does when its record is spoilt, has no decision that stands. */
function foldDisputes({ disputes }: Inbox, event: LoggedEvent): void {
  if (event.kind === 'needs_arbitration') disputes.set(event.phase, { record: event.record, decided: false });
  if (event.kind !== 'decision_arbitrated' && event.kind !== 'phase_done') return;
  const dispute = disputes.get(event.phase);
  if (dispute) dispute.decided = event.kind === 'decision_arbitrated';
}

function foldProposals({ approvedCalls, proposals, latestProposals }: Inbox, event: LoggedEvent): void {
  if (event.kind !== 'approval_denied' && event.kind !== 'approval_granted' && event.kind !== 'proposal_answered')
    return;
  const hash = event.call_sha256;
  const latest = latestProposals.get(hash);
  const unused = latest?.usedBy === undefined ? latest : undefined;
  if (event.kind === 'approval_granted') {
    approvedCalls.delete(hash);
    if (unused) unused.usedBy = event.key ?? '';
  } else if (event.kind === 'proposal_answered') {
    if (event.approved) approvedCalls.add(hash);
    else approvedCalls.delete(hash);
    if (unused) unused.approved = event.approved;
  } else if (event.ref !== undefined) {
    const proposal = unused ?? { asked: { ...event, ref: event.ref } };
    proposals.set(event.ref, proposal);
    latestProposals.set(hash, proposal);
  } else if (event.source === 'tty' && unused) unused.approved = false;
}

function foldRequests({ requests, latestRequests }: Inbox, event: LoggedEvent): void {
  if (event.kind === 'change_request') {
    const words = JSON.stringify([event.phase, event.agent, event.path, event.description]);
    const latest = latestRequests.get(words);
    const request = latest && latest.approved === undefined ? latest : { asked: event };
    requests.set(event.ref, request);
    latestRequests.set(words, request);
  } else if (event.kind === 'change_answered') {
    const request = requests.get(event.ref);
    if (request) request.approved = event.approved;
  }
}

function foldDeclines({ declines }: Inbox, event: LoggedEvent): void {
  const phase = 'phase' in event ? event.phase : undefined;
  if (phase === undefined) return;
  const earlier = declines.get(phase);
  if (event.kind === 'consent_declined') {
    const standing = earlier?.packet === event.packet ? earlier?.counter : undefined;
    declines.set(phase, { ...event, phase, counter: String(event.counter ?? '').trim() || (standing ?? '') });
  }
  if (!earlier) return;
  if (event.kind === 'phase_done') earlier.ended = event.halt?.final ?? true;
  if (
    event.kind === 'decline_answered' ||
    event.kind === 'plan_submitted' ||
    (event.kind === 'consent_granted' && event.packet === earlier.packet && event.agent === earlier.agent) ||
    (event.kind === 'phase_start' && earlier.ended)
  )
    declines.delete(phase);
}

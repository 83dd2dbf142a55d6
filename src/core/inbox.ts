/** What the operator has been asked, and has answered. */
import type { LoggedEvent } from './events.ts';

export interface ProposedCall {
  readonly asked: LoggedEvent<'approval_denied'> & { readonly ref: string };
  approved?: boolean;
  /** The step that was let make the call. */
  usedBy?: string;
  /** Its phase has made another plan since it was last proposed. */
  outdated?: boolean;
}

export interface RequestedChange {
  readonly asked: LoggedEvent<'change_request'>;
  /** The latest time that the same was asked. */
  last: LoggedEvent<'change_request'>;
  approved?: boolean;
}

export interface HeldWork {
  readonly held: LoggedEvent<'work_held'>;
  answer?: LoggedEvent<'work_answered'>;
}

export interface Question {
  readonly asked: LoggedEvent<'question_asked'>;
  answered: boolean;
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
  /** By phase, or `phase/packet`: the latest decline that has no answer, with the latest counter-proposal of its visit. */
  readonly declines: Map<string, Decline>;
  /** By phase: its latest decision record. */
  readonly disputes: Map<string, { readonly record: string; decided: boolean }>;
  /** By the step that asked. */
  readonly questions: Map<string, Question>;
  /** By phase: the position in the log of the operator's latest answer to what halted it. */
  readonly answeredAt: Map<string, number>;
  /** The operator has given the run up, and has not resumed it since. */
  dismissed: boolean;
}

/** A change request or a proposal is not what halts a run, so its answer leaves the halt standing. */
const ANSWERS_A_HALT = /^((decline|work|question)_answered|(maiden|plan)_(approved|rejected)|decision_arbitrated)$/;

/** What `answer` calls the phase or the packet that declined. */
export function nameOfDecliner({ phase, packet }: { phase: string; packet?: string }): string {
  return packet === undefined ? phase : `${phase}/${packet}`;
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
    questions: new Map(),
    answeredAt: new Map(),
    dismissed: false,
  };
}

export function foldInbox(inbox: Inbox, event: LoggedEvent): void {
  foldProposals(inbox, event);
  foldRequests(inbox, event);
  foldDeclines(inbox, event);
  foldDisputes(inbox, event);
  foldQuestions(inbox, event);
  if (event.kind === 'run_dismissed') inbox.dismissed = true;
  if (event.kind === 'run_configured') inbox.dismissed = false;
  if (ANSWERS_A_HALT.test(event.kind) && 'phase' in event) inbox.answeredAt.set(event.phase ?? '', event.seq);
  if (event.kind === 'work_held') inbox.heldWork.set(event.ref, { held: event });
  if (event.kind === 'work_answered') {
    const work = inbox.heldWork.get(event.ref);
    if (work) work.answer ??= event;
  }
}

function foldQuestions({ questions }: Inbox, event: LoggedEvent): void {
  if (event.kind === 'question_asked') questions.set(event.step, { asked: event, answered: false });
  const question = event.kind === 'question_answered' ? questions.get(event.step) : undefined;
  if (question) question.answered = true;
}

/** A phase that halts again, as it does when its record is spoilt, has no decision that stands. */
function foldDisputes({ disputes }: Inbox, event: LoggedEvent): void {
  if (event.kind === 'needs_arbitration') disputes.set(event.phase, { record: event.record, decided: false });
  if (event.kind !== 'decision_arbitrated' && event.kind !== 'phase_done') return;
  const dispute = disputes.get(event.phase);
  if (dispute) dispute.decided = event.kind === 'decision_arbitrated';
}

function foldProposals({ approvedCalls, proposals, latestProposals }: Inbox, event: LoggedEvent): void {
  if (event.kind === 'plan_submitted')
    for (const proposal of latestProposals.values()) proposal.outdated ||= proposal.asked.phase === event.phase;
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
    const proposal: ProposedCall = unused ?? { asked: { ...event, ref: event.ref } };
    proposal.outdated = false;
    proposals.set(event.ref, proposal);
    latestProposals.set(hash, proposal);
  } else if (event.source === 'tty' && unused) unused.approved = false;
}

function foldRequests({ requests, latestRequests }: Inbox, event: LoggedEvent): void {
  if (event.kind === 'change_request') {
    const words = JSON.stringify([event.phase, event.agent, event.path, event.description]);
    const latest = latestRequests.get(words);
    const request = latest && latest.approved === undefined ? latest : { asked: event, last: event };
    request.last = event;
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
  if (event.kind === 'consent_declined') {
    const name = nameOfDecliner(event);
    declines.set(name, {
      ...event,
      counter: String(event.counter ?? '').trim() || (declines.get(name)?.counter ?? ''),
    });
  }
  for (const [name, decline] of declines) {
    if (decline.phase !== phase) continue;
    if (event.kind === 'phase_done') decline.ended = event.halt?.final ?? true;
    if (endsDecline(event, decline)) declines.delete(name);
  }
}

function endsDecline(event: LoggedEvent, { packet, agent, ended = false }: Decline): boolean {
  switch (event.kind) {
    // An answer that names no packet is to the whole phase.
    case 'decline_answered':
      return (event.packet ?? packet) === packet;
    case 'consent_granted':
      return event.packet === packet && event.agent === agent;
    case 'phase_start':
      return ended;
    default:
      return event.kind === 'plan_submitted';
  }
}

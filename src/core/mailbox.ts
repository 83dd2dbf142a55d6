/** What has become of the operator's messages and requests to stop. */

import type { LoggedEvent } from './events.ts';

export interface MailboxState {
  /** By `ref`, in order. */
  readonly letters: Map<string, LoggedEvent<'operator_message' | 'message_refused'>>;
  /** For each position in `said`, the phases in which some agent has heard it. */
  readonly heardIn: Map<number, Set<string>>;
  /** When each phase was last reopened. */
  readonly reopenedAt: Map<string, number>;
  closed: boolean;
  /** The position of a request to stop that no process has ended or begun since. */
  stopAskedAt?: number;
}

export function emptyMailbox(): MailboxState {
  return { letters: new Map(), heardIn: new Map(), reopenedAt: new Map(), closed: false };
}

export function foldMailbox(mailbox: MailboxState, event: LoggedEvent): void {
  switch (event.kind) {
    case 'operator_message':
    case 'message_refused':
      mailbox.letters.set(event.ref, event);
      break;
    case 'messages_heard':
      for (const seq of event.said) mailbox.heardIn.set(seq, new Set(mailbox.heardIn.get(seq)).add(event.phase));
      break;
    case 'mailbox_closed':
      mailbox.closed = true;
      break;
    case 'phase_reopened':
      mailbox.reopenedAt.set(event.phase, event.seq);
      mailbox.closed = false;
      break;
    case 'phase_start':
    case 'role_start':
      mailbox.closed = false;
      break;
    case 'phase_done':
      if (event.status !== 'passed') mailbox.closed = false;
      break;
    case 'stop_requested':
      mailbox.stopAskedAt = event.seq;
      break;
    case 'run_configured':
    case 'cluster_attached':
      mailbox.stopAskedAt = undefined;
      break;
  }
}

/** Whether a message has come that none of the phase's agents has heard, and for which it has not been done again. */
export function hasUnheard({ letters, heardIn, reopenedAt }: MailboxState, phase: string): boolean {
  const last = [...letters.values()].findLast(({ kind }) => kind === 'operator_message');
  return last !== undefined && !heardIn.get(last.seq)?.has(phase) && last.seq > (reopenedAt.get(phase) ?? 0);
}

/** Whether approving this phase's staged work would pass the run with a message unheard. */
export function wouldLoseMessage(mailbox: MailboxState, phases: readonly string[] | undefined, phase: string): boolean {
  return phases?.at(-1) === phase && hasUnheard(mailbox, phase);
}

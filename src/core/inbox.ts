/** What the operator has been asked, and has answered. */
import type { LoggedEvent } from './events.ts';

export interface Inbox {
  /** Calls that the operator has approved and that have not run since, by the hash of phase, tool and arguments. */
  readonly approvedCalls: Set<string>;
}

export function emptyInbox(): Inbox {
  return { approvedCalls: new Set() };
}

export function foldInbox(inbox: Inbox, event: LoggedEvent): void {
  if (event.kind === 'approval_granted') inbox.approvedCalls.delete(event.call_sha256);
}

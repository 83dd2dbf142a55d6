import type { Actor } from './fields.ts';

export interface MailboxEvents {
  /** What `harnessie tell` left for the run. `ref` names the letter, so that it is logged once. */
  operator_message: { ref: string; text: string };
  /** It came after `mailbox_closed`, or held a secret while the boundary was on. */
  message_refused: { ref: string; cause: 'too_late' | 'secret' };
  /** From this turn on, the agent is shown what the operator said in the events at these positions. */
  messages_heard: Actor & { step: number; said: readonly number[] };
  /** The run's work has passed with every message heard, so it takes no more. */
  mailbox_closed: Record<never, never>;
  /** It passed before a message that no later agent would hear, so it is done again. */
  phase_reopened: { phase: string };
  /** `harnessie stop` asked the run to end. */
  stop_requested: Record<never, never>;
}

export interface MailboxEvents {
  /** What `harnessie tell` left for the run. `ref` names the letter, so that it is logged once. */
  operator_message: { ref: string; text: string };
  /** `harnessie stop` asked the run to end. */
  stop_requested: Record<never, never>;
}

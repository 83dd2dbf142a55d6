export interface InboxEvents {
  approval_policy_invalid: { problems: readonly string[] };
}

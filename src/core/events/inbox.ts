import type { ApprovalPolicy } from '../project.ts';

interface Answered {
  phase: string;
  /** What joins the phase's task from now until it passes. */
  feedback: string;
}

export interface InboxEvents {
  approval_policy_loaded: ApprovalPolicy & { file: string; warnings: readonly string[] };
  approval_policy_invalid: { problems: readonly string[] };
  proposal_answered: Answered & { ref: string; approved: boolean; tool: string; call_sha256: string };
  change_answered: Answered & { ref: string; approved: boolean; agent: string; path: string };
  /** `accepted` is of the counter-proposal. Otherwise the operator replied. */
  decline_answered: Answered & { accepted: boolean };
}

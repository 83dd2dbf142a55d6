import type { ApprovalPolicy } from '../project.ts';

interface Answered {
  phase: string;
  /** What the phase's agents are told. */
  feedback: string;
}

export interface InboxEvents {
  approval_policy_loaded: ApprovalPolicy & { file: string; warnings: readonly string[] };
  approval_policy_invalid: { problems: readonly string[] };
  proposal_answered: Answered & { ref: string; approved: boolean; tool: string; call_sha256: string };
  change_answered: Answered & { ref: string; approved: boolean; agent: string; path: string };
  /** `accepted` is of the counter-proposal. Otherwise the operator replied. */
  decline_answered: Answered & { accepted: boolean; packet?: string };
  /** `step` is the call that asked, which gives its result once the question is answered. */
  question_asked: { phase: string; agent: string; step: string; question: string };
  question_answered: Answered & { step: string; reply: string };
  /** The operator gave the run up. A resume takes it up again. */
  run_dismissed: { items: number };
}

import type { ApprovalPolicy } from '../project.ts';

export interface InboxEvents {
  approval_policy_loaded: ApprovalPolicy & { file: string; warnings: readonly string[] };
  approval_policy_invalid: { problems: readonly string[] };
}

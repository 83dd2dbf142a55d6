/** Who may say yes to a call. An explicit deny always wins. */
import type { ApprovalSource } from '../core/events/containment.ts';
import type { ApprovalPolicy, ApprovalRule } from '../core/project.ts';

export interface Approval {
  readonly granted: boolean;
  readonly source: ApprovalSource;
}

export interface Standing {
  /** `invalid` stands for a file that could not be read: what it meant to deny is unknown. */
  readonly policy?: ApprovalPolicy | 'invalid';
  /** The phase's `approve_tools` names the tool. */
  readonly preApproved: boolean;
  /** What the operator has answered about this very call, with these arguments. */
  readonly answer?: 'approved' | 'denied';
}

function names(rules: readonly ApprovalRule[], tool: string, phase: string): boolean {
  return rules.some((rule) => rule.tool === tool && (rule.phase ?? phase) === phase);
}

export function denies(policy: Standing['policy'], tool: string, phase: string): boolean {
  return typeof policy === 'object' && names(policy.deny, tool, phase);
}

export function allows(policy: ApprovalPolicy, tool: string, phase: string): boolean {
  return names(policy.allow, tool, phase) && !denies(policy, tool, phase);
}

/** The first matching rule wins. With none, it is for a person to decide. */
export function decideApproval(
  { policy, preApproved, answer }: Standing,
  tool: string,
  phase: string,
): Approval | undefined {
  if (policy === 'invalid' || denies(policy, tool, phase)) return { granted: false, source: 'policy-file' };
  if (answer === 'denied') return { granted: false, source: 'operator' };
  if (preApproved) return { granted: true, source: 'workflow-config' };
  if (policy && allows(policy, tool, phase)) return { granted: true, source: 'policy-file' };
  return answer === 'approved' ? { granted: true, source: 'operator' } : undefined;
}

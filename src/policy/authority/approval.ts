/** Who may say yes to a call. An explicit deny always wins. */
import type { ApprovalSource } from '../../core/events/containment.ts';
import type { ApprovalPolicy, ApprovalRule } from '../../core/project.ts';

const ACTING_TOOLS = ['run_shell', 'write_file', 'edit_file'];

export interface Approval {
  readonly granted: boolean;
  readonly source: ApprovalSource;
}

export interface PriorDecisions {
  /** A file with a fault is `unusable`, and denies each tool that it names. With no text to go by, it is `invalid`. */
  readonly policy?: (ApprovalPolicy & { readonly unusable?: true }) | 'invalid';
  /** The phase's `approve_tools` names the tool. */
  readonly preApproved: boolean;
  /** What the operator has answered about this very call, with these arguments. */
  readonly answer?: 'approved' | 'denied';
}

function names(rules: readonly ApprovalRule[], tool: string, phase: string): boolean {
  return rules.some((rule) => rule.tool === tool && (rule.phase ?? phase) === phase);
}

export function isUnusable(policy: PriorDecisions['policy']): boolean {
  return policy === 'invalid' || policy?.unusable === true;
}

/** What an unusable file meant to deny is unknown, so it denies whatever could act: a name with `__` is a plugin's. */
export function denies(policy: PriorDecisions['policy'], tool: string, phase: string): boolean {
  if (isUnusable(policy) && (ACTING_TOOLS.includes(tool) || tool.includes('__'))) return true;
  return typeof policy === 'object' && names(policy.deny, tool, phase);
}

export function allows(policy: ApprovalPolicy, tool: string, phase: string): boolean {
  return names(policy.allow, tool, phase) && !denies(policy, tool, phase);
}

/** The first matching rule wins. With none, it is for a person to decide. */
export function decideApproval(
  { policy, preApproved, answer }: PriorDecisions,
  tool: string,
  phase: string,
): Approval | undefined {
  if (isUnusable(policy) || denies(policy, tool, phase)) return { granted: false, source: 'policy-file' };
  if (answer === 'denied') return { granted: false, source: 'operator' };
  if (preApproved) return { granted: true, source: 'workflow-config' };
  if (typeof policy === 'object' && allows(policy, tool, phase)) return { granted: true, source: 'policy-file' };
  return answer === 'approved' ? { granted: true, source: 'operator' } : undefined;
}

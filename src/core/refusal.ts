/** Each refusal's boundary, and the reason that the rule exists. A model reads both. */
const REFUSALS = {
  tool_denied_for_phase: ['phase', 'The operator removed this tool from this phase.'],
  action_unsupported: ['allowlist', 'Only the tools that you were offered exist.'],
  authority_insufficient: ['role', 'Each role has a fixed set of tools.'],
  consent_required: ['consent', 'A task is an offer: nothing changes until you accept it.'],
  malformed_arguments: ['phase', 'A call whose arguments cannot be read is never guessed at.'],
  bad_arguments: ['phase', "Arguments must fit the tool's schema."],
  tool_exception: ['phase', 'The tool ran and could not do what was asked.'],
  workspace_jail_escape: ['jail', 'File tools work inside the workspace only.'],
  protected_path: ['jail', 'This path belongs to the operator or judges the work, so agents cannot change it.'],
  unreadable_path: ['jail', 'The operator keeps this file from every agent.'],
  operator_lane_denied: ['ownership', 'Operator lanes are locked to every agent.'],
  ownership_denied: ['ownership', 'Read together; write only what you own.'],
  outside_declared_writes: ['ownership', 'This task may change only the paths that it declares.'],
  blast_radius_exceeded: ['blast_radius', 'The operator limits how much one phase or run may change.'],
  plan_refused: ['phase', "A plan runs only when it is sound and within the phase's authority."],
  exam_refused: ['phase', 'A probe that is broken proves nothing.'],
  approval_required: ['approval', 'Some calls run only when the operator has said yes.'],
  secret_write_refused: ['secrets', 'Credentials are never written into the workspace.'],
  sensitive_arguments: ['secrets', 'Credentials and personal data are never sent to a remote server.'],
  real_value_overwrite: ['secrets', 'You see marks where the file has real values, and those values must survive.'],
  unread_overwrite: ['phase', 'Replacing a file that you have not seen whole would drop the part you did not see.'],
  command_not_allowlisted: ['allowlist', 'The operator chose which programs this role may start.'],
  argument_jail_escape: ['jail', 'Arguments of allowlisted commands must stay inside the workspace.'],
  sandbox_unavailable: ['sandbox', 'Commands never run without confinement.'],
} as const;

export type RefusalCode = keyof typeof REFUSALS;
export const REFUSAL_CODES = Object.keys(REFUSALS) as RefusalCode[];

export interface Refusal {
  readonly kind: 'refusal';
  readonly error: RefusalCode;
  readonly boundary: string;
  /** What was refused, and what to do instead. */
  readonly detail: string;
  readonly why: string;
  /** Where `detail` ends with advice on our own tools: the rest of it, for an agent that has others. */
  readonly fact?: string;
}

export function refuse(error: RefusalCode, fact: string, toolAdvice?: string): Refusal {
  const [boundary, why] = REFUSALS[error];
  const refusal = { kind: 'refusal', error, boundary, detail: fact, why } as const;
  return toolAdvice ? { ...refusal, detail: `${fact} ${toolAdvice}`, fact } : refusal;
}

/** The compact JSON that a model receives. */
export function renderRefusal({ error, boundary, detail, why }: Refusal): string {
  return JSON.stringify({ error, boundary, detail, why });
}

/** Authority is a value, made once per agent from the operator's files. Nothing that a model writes reaches it. */
import type { Actor } from '../core/events.ts';
import type { Role, ShellPolicy, ToolSettings } from '../core/project.ts';
import type { Phase } from '../core/workflow.ts';

export interface Grant extends Readonly<Actor> {
  readonly deniedTools: readonly string[];
  readonly shell: ShellPolicy;
  readonly network: boolean;
  /** Tools that write or execute stay locked until the task is accepted. */
  readonly needsConsent: boolean;
}

/** A phase's verifier is bound by its `deny_tools`, and never gets its network. */
export function grantFor(role: Role, phase: Phase, settings: ToolSettings): Grant {
  const works = role.kind === 'worker';
  const shell = role.kind === 'orchestrator' ? [] : settings.shell[role.kind];
  return Object.freeze({
    role: role.kind,
    agent: role.name,
    phase: phase.name,
    deniedTools: shell !== 'any' && shell.length === 0 ? [...phase.denyTools, 'run_shell'] : phase.denyTools,
    shell,
    network: works && phase.allowNetwork,
    needsConsent: works && phase.consent,
  });
}

export function actorOf({ role, agent, phase }: Actor): Actor {
  return { role, agent, phase };
}

/** Authority is a value, made once per agent from the operator's files. Nothing that a model writes reaches it. */

import type { Containment } from '../../core/containment.ts';
import type { Actor } from '../../core/events/fields.ts';
import type { Packet } from '../../core/plan.ts';
import type { Role, ShellPolicy, ToolSettings } from '../../core/project.ts';
import type { Network, Phase, Workflow } from '../../core/workflow.ts';
import type { Limits } from './blast-radius.ts';
import { compileProtectGlob } from './glob.ts';
import type { Protection } from './protection.ts';

export interface Grant extends Readonly<Actor> {
  readonly deniedTools: readonly string[];
  readonly approvedTools: readonly string[];
  readonly shell: ShellPolicy;
  readonly network: Network;
  /** Tools that write or execute stay locked until the task is accepted. */
  readonly needsConsent: boolean;
  /** Each list must allow a path for it to be written: a child adds its own and can only narrow. */
  readonly writes: readonly (readonly string[])[];
  readonly protect: readonly Protection[];
  /** It may submit packets. */
  readonly plans: boolean;
  readonly limits: Limits;
  readonly cascade?: string;
  /** The contained policy that keeps it on unexposed tiers. */
  readonly contained?: string;
}

interface Setting {
  readonly project: { readonly tools: ToolSettings };
  readonly protection?: Protection;
  readonly record: { readonly state: { readonly containment: Containment } };
  readonly workflow: Pick<Workflow, 'blastRadius'>;
}

/** A verifier is bound by the phase's `deny_tools` and never gets its network. It works on a copy, so it has no lanes. */
export function grantFor({ project, workflow, protection, record }: Setting, role: Role, phase: Phase): Grant {
  const works = role.kind === 'worker';
  const shell = role.kind === 'orchestrator' ? [] : project.tools.shell[role.kind];
  return Object.freeze({
    role: role.kind,
    agent: role.name,
    phase: phase.name,
    deniedTools: [...phase.denyTools, ...deniedBy(shell)],
    approvedTools: works ? phase.approveTools : [],
    cascade: phase.cascade,
    contained: record.state.containment.policies.get(phase.name),
    shell,
    network: works && phase.allowNetwork,
    needsConsent: works && phase.consent,
    writes: works && phase.writes ? [phase.writes] : [],
    protect: [...phase.gate.protect.map(compileProtectGlob), ...(protection ? [protection] : [])],
    plans: role.kind === 'orchestrator' && phase.delegation !== undefined,
    limits: works ? { phase: phase.blastRadius, run: workflow.blastRadius } : {},
  });
}

/** For a role outside any workflow, as in `verify`. Only checks and workers get the network. */
export function standaloneGrant(tools: ToolSettings, role: Role, name: string, network: Network = false): Grant {
  const shell = role.kind === 'orchestrator' ? [] : tools.shell[role.kind];
  return Object.freeze({
    role: role.kind,
    agent: role.name,
    phase: name,
    deniedTools: deniedBy(shell),
    approvedTools: [],
    shell,
    network: role.kind === 'worker' && network,
    needsConsent: false,
    writes: [],
    protect: [],
    plans: false,
    limits: {},
  });
}

/** For checks in a throw-away copy. Nothing of it is kept, so neither `writes` nor the blast radius applies. */
export function copyGrant(grant: Grant): Grant {
  return Object.freeze({ ...grant, writes: [], limits: {} });
}

/** For a panellist, who is offered no task and has no network. */
export function readerGrant(grant: Grant): Grant {
  return Object.freeze({ ...grant, needsConsent: false, network: false, approvedTools: [] });
}

/** For an approved call that the harness makes: the proposer's name and containment, with no shell, network or path. */
export function proposerGrant(proposer: Actor, containment: Containment): Grant {
  return Object.freeze({
    ...actorOf(proposer),
    contained: containment.policies.get(proposer.phase),
    deniedTools: [],
    approvedTools: [],
    shell: [],
    network: false,
    needsConsent: false,
    writes: [[]],
    protect: [],
    plans: false,
    limits: {},
  });
}

function deniedBy(shell: ShellPolicy): string[] {
  return shell !== 'any' && shell.length === 0 ? ['run_shell'] : [];
}

export function needingConsent(grant: Grant): Grant {
  return Object.freeze({ ...grant, needsConsent: grant.role === 'worker' });
}

export function withoutTools(grant: Grant, tools: readonly string[]): Grant {
  return Object.freeze({ ...grant, deniedTools: [...grant.deniedTools, ...tools] });
}

/** A packet adds its own list of writes to the phase's. */
export function narrowTo(grant: Grant, { id, writes }: Packet): Grant {
  return Object.freeze({ ...grant, packet: id, writes: grant.role === 'worker' ? [...grant.writes, writes] : [] });
}

export function actorOf({ role, agent, phase, packet }: Actor): Actor {
  return { role, agent, phase, packet };
}

/** Authority is a value, made once per agent from the operator's files. Nothing that a model writes reaches it. */

import type { Containment } from '../../core/containment.ts';
import type { Actor } from '../../core/events/fields.ts';
import { isWholeGoal, type Packet } from '../../core/plan.ts';
import type { Role, ShellPolicy, ToolSettings } from '../../core/project.ts';
import type { Network, Phase, Workflow } from '../../core/workflow.ts';
import type { Limits } from './blast-radius.ts';
import type { Glob } from './glob.ts';
import { compileProtectGlob } from './glob.ts';

export interface Grant extends Readonly<Actor> {
  readonly deniedTools: readonly string[];
  readonly approvedTools: readonly string[];
  readonly shell: ShellPolicy;
  readonly network: Network;
  /** Tools that write or execute stay locked until the task is accepted. */
  readonly needsConsent: boolean;
  /** Each list must allow a path for it to be written: a child adds its own and can only narrow. */
  readonly writes: readonly (readonly string[])[];
  readonly protect: readonly Glob[];
  /** It may submit packets. */
  readonly plans: boolean;
  /** It may end the run with an answer to the goal. */
  readonly answers?: boolean;
  readonly limits: Limits;
  readonly cascade?: string;
  /** The contained policy that keeps it on unexposed tiers. */
  readonly contained?: string;
}

interface Setting {
  readonly project: { readonly tools: ToolSettings };
  readonly record: { readonly state: { readonly containment: Containment } };
  readonly workflow: Pick<Workflow, 'blastRadius'>;
}

/** A verifier is bound by the phase's `deny_tools` and never gets its network. It works on a copy, so it has no lanes. */
export function grantFor({ project, workflow, record }: Setting, role: Role, phase: Phase): Grant {
  const works = role.kind === 'worker';
  const shell = shellOf(project.tools, role);
  return Object.freeze({
    role: role.kind,
    agent: role.name,
    phase: phase.name,
    deniedTools: [...phase.denyTools, ...deniedBy(role, shell)],
    approvedTools: works ? phase.approveTools : [],
    cascade: phase.cascade,
    contained: record.state.containment.policies.get(phase.name),
    shell,
    network: works && phase.allowNetwork,
    needsConsent: works && phase.consent,
    writes: works && phase.writes ? [phase.writes] : [],
    protect: phase.gate.protect.map(compileProtectGlob),
    plans: role.kind === 'orchestrator' && phase.delegation !== undefined,
    limits: works ? { phase: phase.blastRadius, run: workflow.blastRadius } : {},
  });
}

function shellOf({ shell }: ToolSettings, { kind }: Role): ShellPolicy {
  if (kind === 'orchestrator') return [];
  return kind === 'worker' ? shell.worker : shell.verifier;
}

/** For a role outside any workflow, as in `verify`. Only checks and workers get the network. */
export function standaloneGrant(tools: ToolSettings, role: Role, name: string, network: Network = false): Grant {
  const shell = shellOf(tools, role);
  return Object.freeze({
    role: role.kind,
    agent: role.name,
    phase: name,
    deniedTools: deniedBy(role, shell),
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

/** An empty allowlist is the operator's way to remove the shell. An orchestrator's role has none to remove. */
function deniedBy({ kind }: Role, shell: ShellPolicy): string[] {
  return kind !== 'orchestrator' && shell !== 'any' && shell.length === 0 ? ['run_shell'] : [];
}

export function answeringGrant(grant: Grant, { plans }: Pick<Grant, 'plans'>): Grant {
  return Object.freeze({ ...grant, plans, answers: true });
}

export function needingConsent(grant: Grant): Grant {
  return Object.freeze({ ...grant, needsConsent: grant.role === 'worker' });
}

/** A verifier's grant, for setting the exam. Plugins and MCP servers, which workers also reach, offer it no tool. */
export function examinerGrant(grant: Grant): Grant {
  return Object.freeze({ ...grant, role: 'examiner', network: false });
}

/** Whether it works on a throw-away copy, where it may add files and change none. */
export function onlyJudges({ role }: Grant): boolean {
  return role === 'verifier' || role === 'examiner';
}

export function withoutTools(grant: Grant, tools: readonly string[]): Grant {
  return Object.freeze({ ...grant, deniedTools: [...grant.deniedTools, ...tools] });
}

/** A packet adds its own list of writes to the phase's. The whole goal adds none, and so has none to ask for. */
export function narrowTo(grant: Grant, { id, writes }: Packet): Grant {
  if (isWholeGoal({ writes })) return withoutTools({ ...grant, packet: id }, ['request_paths']);
  return Object.freeze({ ...grant, packet: id, writes: grant.role === 'worker' ? [...grant.writes, writes] : [] });
}

export function actorOf({ role, agent, phase, packet }: Actor): Actor {
  return { role, agent, phase, packet };
}

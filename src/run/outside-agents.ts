/** Which outside agents a run can start, and whether each could work, known before anything is spent. */

import { isAbsolute } from 'node:path';
import type { Endpoint, TierName } from '../core/model.ts';
import { nameAgent, type OutsideAgent } from '../core/outside-agent.ts';
import { OperatorError } from '../core/problem.ts';
import type { Project } from '../core/project.ts';
import { protocolOf, serverOf } from '../core/providers.ts';
import type { Launch } from '../core/results/launch.ts';
import type { Phase } from '../core/workflow.ts';
import { isUnexposed } from '../policy/models/containment.ts';
import { listReachable, routeFor } from '../policy/models/routing.ts';
import { protocolsOf } from '../presets/protocols.ts';
import { admitSandbox } from '../sandbox/admit.ts';
import type { Admission } from '../sandbox/sandbox.ts';
import { type Boundary, SECRETS_ONLY } from '../store/boundary.ts';
import { findObstacle } from '../workers/outside/obstacle.ts';
import type { Search } from '../workers/outside/program.ts';
import type { Preview } from './options.ts';

/** An agent on one tier that a phase's workers can reach. */
export interface Placement {
  readonly phase: Phase;
  readonly agent: OutsideAgent;
  readonly tier: TierName;
  /** Those of the tier that the phase's work may go to. */
  readonly allowed: readonly Endpoint[];
  /** The first of them that the agent can speak to. */
  readonly endpoint?: Endpoint;
}

/** Where the operator would change a tier. */
type ModelsFrom = 'file' | 'flags' | 'keys';

export function listPlacements({ models, roles, cascade }: Project, phases: readonly Phase[]): Placement[] {
  return phases.flatMap((phase) => {
    if (phase.panel || (!phase.delegation && roles.get(phase.agent)?.kind !== 'worker')) return [];
    const policy = phase.cascade === undefined ? undefined : cascade.policies.get(phase.cascade);
    const route = routeFor(models, phase.delegation ? phase.delegation.workerClass : phase.taskClass, policy);
    return listReachable(models, route, phase.gate.maxAttempts, policy).flatMap((tier) => {
      const all = models.tiers[tier] ?? [];
      const allowed = all.filter((each) => !policy?.contained || isUnexposed(models, tier, each));
      // Such a tier is no agent's fault, and has a halt of its own.
      if (allowed.length === 0) return [];
      return (phase.outsideAgents ?? [all[0]?.outside ?? []].flat()).map((agent) => {
        const endpoint = allowed.find(({ provider }) => protocolsOf(agent).some((spoken) => spoken === provider));
        return { phase, agent, tier, allowed, endpoint };
      });
    });
  });
}

/** The machine that would start the agents. */
export interface Site extends Search {
  readonly project: Project;
  /** For a caller that has already probed it. */
  readonly admission?: Admission;
}

/** Each reason once. Without a site, as on a cluster's client, only the models are checked. */
export async function listAgentErrors(
  placements: readonly Placement[],
  { site, launch }: { readonly site?: Site; readonly launch?: Launch } = {},
): Promise<OperatorError[]> {
  const found = placements.flatMap((placement) => findMisfit(placement, traceModels(launch)) ?? []);
  if (site && placements.length > 0) {
    const admission = site.admission ?? (await admitSandbox(site.env));
    found.push(...placements.flatMap((placement) => findLocalFault(placement, site, admission)));
  }
  return [...new Map(found.map((error) => [error.message, error])).values()];
}

/** A command may hold a token, and the preview is not read from the log. */
export function previewAgents(placements: readonly Placement[], { sieve }: Boundary = SECRETS_ONLY): Preview['agents'] {
  const rows = placements.flatMap(({ agent, tier, endpoint }) => {
    if (!endpoint || endpoint.provider === 'mock') return [];
    const { host } = new URL(serverOf(endpoint.provider, endpoint.baseUrl));
    return { agent: sieve.sift(nameAgent(agent)).text, tier, model: endpoint.modelId, host };
  });
  return [...new Map(rows.map((row) => [JSON.stringify(row), row])).values()];
}

function traceModels(launch: Launch | undefined): ModelsFrom {
  if (launch?.kind !== 'do' || isAbsolute(launch.modelSource)) return 'file';
  return launch.models.model === undefined ? 'keys' : 'flags';
}

function findMisfit(placement: Placement, from: ModelsFrom): OperatorError | undefined {
  const { agent, tier, allowed, endpoint } = placement;
  const name = agent.kind === 'preset' ? nameAgent(agent) : "The agent's command";
  if (allowed.every(({ provider }) => provider === 'mock')) {
    const message = `${name} needs a model's server to ask, and tier ${tier} is a scripted mock. Give the tier a real provider, or drop the agent.`;
    return new OperatorError('agent.mock_tier', message);
  }
  if (!endpoint) {
    const spoken = [...new Set(allowed.map(({ provider }) => provider))].join(' and ');
    const needed = protocolsOf(agent).join(' or ');
    const message = `${name} speaks only ${needed}, and its work can reach tier ${tier}, which has only ${spoken}.`;
    return new OperatorError(
      'agent.protocol',
      `${message}\n${adviseProtocol(placement, from)}, or choose another agent.`,
    );
  }
  if (agent.kind === 'preset' && !endpoint.supportsTools) {
    const message = `${name} works through tool calls, and tier ${tier} is set to make none, by --no-tool-calls or supports_tools. Use a model that calls tools, or drop the agent.`;
    return new OperatorError('agent.no_tool_calls', message);
  }
  return undefined;
}

function findLocalFault({ phase, agent }: Placement, site: Site, admission: Admission): OperatorError[] {
  const { project } = site;
  const rules = { deniedTools: phase.denyTools, approvedTools: phase.approveTools, shell: project.tools.shell.worker };
  const obstacle = findObstacle(agent, { ...site, admission, grant: { phase: phase.name, ...rules } });
  if (!obstacle) return [];
  const { summary, evidence = '' } = obstacle;
  return [
    new OperatorError(
      'agent.cannot_run',
      `${summary.replace(/^./, (first) => first.toUpperCase())}.\n${evidence}`.trim(),
    ),
  ];
}

function adviseProtocol({ agent, tier }: Placement, from: ModelsFrom): string {
  const [provider = ''] = protocolsOf(agent);
  const key = protocolOf(provider)?.home?.keyVariable;
  if (from === 'keys' && key) return `Set ${key}`;
  if (from === 'flags') return `Add --provider ${provider} if the model's server speaks that`;
  return `In the models file, give tier ${tier} the provider ${provider} or a fallback that has it`;
}

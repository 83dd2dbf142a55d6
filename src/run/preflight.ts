/** What must hold before a run spends anything. */

import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { noSandbox, outcomeUnknown } from '../change/operate.ts';
import { type Halt, pause } from '../core/halt.ts';
import { type Endpoint, hasUnknownCost } from '../core/model.ts';
import type { Problem } from '../core/problem.ts';
import type { Models } from '../core/project.ts';
import { replaceFile } from '../core/replace-file.ts';
import { isCostUnknown } from '../core/spend.ts';
import type { Phase } from '../core/workflow.ts';
import { roleNamed } from '../gate/roles.ts';
import type { Run, RunFiles } from '../phases/run.ts';
import { hasPassed } from '../phases/visit.ts';
import { grantFor } from '../policy/authority/grant.ts';
import { listUnknownCosts } from '../policy/models/budget.ts';
import { offeredTools } from '../tools/admit.ts';
import type { Preview } from './options.ts';
import { type Placement, previewAgents } from './outside-agents.ts';

export function endpointsOf({ tiers }: Models): (readonly [tier: string, endpoint: Endpoint])[] {
  return Object.entries(tiers).flatMap(([tier, all]) => all.map((endpoint) => [tier, endpoint] as const));
}

export function isLive(run: Pick<Run, 'project'>): boolean {
  return endpointsOf(run.project.models).some(([, { provider }]) => provider !== 'mock');
}

export function previewOf(
  run: Pick<Run, 'id' | 'record' | 'project' | 'egress' | 'workdir'>,
  warnings: readonly Problem[],
  cautions: readonly string[] = [],
  placements: readonly Placement[] = [],
): Preview {
  const isEmpty = fs.readdirSync(run.workdir.origin).length === 0;
  const { spend } = run.record.state;
  return {
    runId: run.id,
    live: isLive(run),
    ceiling: run.egress.ceiling,
    spent: { ...spend.total, costUnknown: isCostUnknown(spend, listUnknownCosts(run.project.models)) },
    endpoints: previewEndpoints(run.project.models),
    agents: previewAgents(placements, run.record.boundary),
    warnings,
    cautions: isEmpty ? [...cautions, 'The workspace is empty.'] : cautions,
  };
}

export function previewEndpoints(models: Models): Preview['endpoints'] {
  return endpointsOf(models).map(([tier, endpoint]) => ({
    tier,
    provider: endpoint.provider,
    model: endpoint.modelId,
    input: endpoint.price.input,
    output: endpoint.price.output,
    long: endpoint.price.long,
    pricedOn: endpoint.pricedOn,
    priced: endpoint.priced,
    costUnknown: hasUnknownCost(endpoint),
  }));
}

export function describeBlankGoal({ goal, workflow }: Pick<Run, 'goal' | 'workflow'>): string[] {
  const blank = !goal.trim() && workflow.phases.some(({ task }) => task.includes('{goal}'));
  return blank ? ['The goal is empty, and this workflow uses it. Give one with --goal.'] : [];
}

/** Even under a changed goal, work that may have had effects outside is never silently done twice. */
export function requireDecisions({ record }: Pick<Run, 'record'>): Halt | undefined {
  const undecided = [...record.state.doubtful.values()].filter(({ decision }) => decision === undefined);
  return undecided.length > 0 ? outcomeUnknown(undecided.map(({ what }) => what).join('\n')) : undefined;
}

/** Mocks spend nothing, so for them a missing sandbox can wait until a command needs it. */
export async function requireSandbox(run: Run): Promise<Halt | undefined> {
  const needed = (phase: Phase): boolean => phase.gate.checks.length > 0 || (isLive(run) && offersShell(run, phase));
  const users = run.workflow.phases.filter((phase) => needed(phase) && !hasPassed(run, phase));
  return users.length > 0 ? confirmSandbox(run, users) : undefined;
}

/** A halt unless a sandbox works here and can give each of its users the network that it is to have. */
export async function confirmSandbox(
  { sandbox, record }: Pick<Run, 'sandbox' | 'record'>,
  users: readonly Pick<Phase, 'name' | 'allowNetwork'>[],
): Promise<Halt | undefined> {
  const admission = await sandbox();
  if (admission.kind === 'unavailable') return noSandbox(admission.rejections);
  const listing = users.find(({ allowNetwork }) => typeof allowNetwork !== 'boolean');
  if (listing && !admission.enforcesHosts) {
    return pause('environment', {
      summary: `${listing.name} has a list of allowed hosts, which the ${admission.sandbox.name} sandbox cannot enforce`,
      advice: { kind: 'enforce_hosts' },
    });
  }
  await record.emit({ kind: 'sandbox_admitted', backend: admission.sandbox.name, notes: admission.notes });
  return undefined;
}

function offersShell(run: Run, phase: Phase): boolean {
  if (phase.panel) return false;
  const agents = [phase.agent, phase.delegation?.workers ?? [], phase.gate.verifier ?? []].flat();
  return agents.some((agent) => {
    const grant = grantFor(run, roleNamed(run.project, agent), phase);
    return offeredTools(run.tools, grant).some((tool) => tool.effect === 'execute');
  });
}

/**
 * Notes that this run is the workspace's latest. If another came between, undoing this run's interrupted operation
 * would undo that run's work as well, so the operator decides instead.
 */
export async function takeOverWorkspace({ id, record, scratch, workdir }: RunFiles): Promise<void> {
  if (workdir.kind === 'fork') return;
  const marker = join(dirname(scratch), 'latest');
  const latest = fs.existsSync(marker) ? fs.readFileSync(marker, 'utf8') : undefined;
  if (latest === id) return;
  const abandoned = latest === undefined ? [] : [...record.state.operations.values()];
  await record.emit(
    ...abandoned.map(({ namespace, key = '' }) => ({ kind: 'operation_abandoned', namespace, step: key }) as const),
  );
  replaceFile(marker, id);
}

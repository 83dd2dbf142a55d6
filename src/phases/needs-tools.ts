/** Panels and plans are made of tool calls. A workflow that routes one to a tier without them halts before it spends. */

import { type Halt, pause } from '../core/halt.ts';
import type { TierName } from '../core/model.ts';
import type { Phase } from '../core/workflow.ts';
import { confine } from '../policy/models/containment.ts';
import { routeFor } from '../policy/models/routing.ts';
import { callsTools } from '../policy/models/tool-calls.ts';
import type { Run } from './run.ts';
import { policyOf } from './terms.ts';
import { hasPassed } from './visit.ts';

export function refuseWithoutTools(run: Run): Halt | undefined {
  for (const phase of run.workflow.phases.filter((each) => !hasPassed(run, each))) {
    const tier = listToolTiers(run, phase).find((name) => !callsTools(run.project.models, name));
    if (tier === undefined) continue;
    const work = phase.panel ? 'a panel' : 'a plan';
    const summary = `${phase.name} needs ${work}, which takes tool calls, and tier ${tier} has supports_tools: false`;
    return pause('environment', { summary, advice: { kind: 'route_to_tools' } });
  }
  return undefined;
}

function listToolTiers(run: Run, phase: Phase): TierName[] {
  const { models } = run.project;
  const policy = policyOf(run, phase);
  const seats = phase.panel?.positions.map(({ taskClass }) => routeFor(models, taskClass, policy)) ?? [];
  const routes = phase.delegation?.plans ? [routeFor(models, phase.taskClass)] : seats;
  return routes.map((route) => ((policy?.contained && confine(models, policy, route)) || route).tier);
}

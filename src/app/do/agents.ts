/** Who does the work of a run of `do`, and in how many attempts at once. */

import { findUnknownPreset } from '../../config/outside-agent.ts';
import { findAttemptsFault } from '../../core/outside-agent.ts';
import { OperatorError } from '../../core/problem.ts';
import type { GoalSettings } from '../../run/options.ts';

type Attempts = Pick<GoalSettings, 'agents' | 'bestOf'>;

/** What is given replaces what was there. An empty list of agents means our own worker. */
export function chooseAttempts(given: Attempts, earlier: Attempts = {}): Attempts {
  const agents = given.agents ?? earlier.agents ?? [];
  for (const agent of agents) {
    const unknown = agent.kind === 'preset' && findUnknownPreset(agent.name);
    if (unknown) throw new OperatorError('usage', `${unknown} Any other program goes in --agent-command.`);
  }
  const { length } = agents;
  const fault = findAttemptsFault(length, given.bestOf, '--best-of');
  if (fault) throw new OperatorError('usage', fault.message);
  const bestOf = given.bestOf ?? earlier.bestOf;
  return { agents: length > 0 ? agents : undefined, bestOf: bestOf && Math.max(bestOf, length) };
}

export function countAttempts({ agents, bestOf }: Attempts): number {
  return bestOf ?? agents?.length ?? 1;
}

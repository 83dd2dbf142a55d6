/** Who does the work of a run of `do`, and in how many attempts at once. */

import { findUnknownPreset } from '../../config/outside-agent.ts';
import { MOST_ATTEMPTS } from '../../core/outside-agent.ts';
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
  if (length > MOST_ATTEMPTS)
    throw new OperatorError('usage', `Each agent makes an attempt, and at most ${MOST_ATTEMPTS} run at once.`);
  if (given.bestOf !== undefined && given.bestOf < length) {
    const message = `Each of the ${length} agents makes an attempt, so --best-of must be ${length} or more. Raise it, or name fewer with --agent.`;
    throw new OperatorError('usage', message);
  }
  const bestOf = given.bestOf ?? earlier.bestOf;
  return { agents: length > 0 ? agents : undefined, bestOf: bestOf && Math.max(bestOf, length) };
}

export function countAttempts({ agents, bestOf }: Attempts): number {
  return bestOf ?? agents?.length ?? 1;
}

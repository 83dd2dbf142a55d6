/** Another program that works in place of our own loop, as the operator named it. */

export type OutsideAgent =
  { readonly kind: 'preset'; readonly name: string } | { readonly kind: 'command'; readonly command: string };

/** At one packet, at once. */
export const MOST_ATTEMPTS = 16;

export function nameAgent(agent: OutsideAgent): string {
  return agent.kind === 'preset' ? agent.name : agent.command;
}

/** Why so many agents cannot make `bestOf` attempts. `setting` is the operator's name for that number. */
export function findAttemptsFault(
  agents: number,
  bestOf: number | undefined,
  setting: string,
): { readonly at: 'agents' | 'best_of'; readonly message: string } | undefined {
  if (agents > MOST_ATTEMPTS)
    return { at: 'agents', message: `Each agent makes an attempt, and at most ${MOST_ATTEMPTS} run at once.` };
  if (bestOf === undefined || bestOf >= agents) return undefined;
  const message = `Each of the ${agents} agents makes an attempt, so ${setting} must be ${agents} or more. Raise it, or name fewer agents.`;
  return { at: 'best_of', message };
}

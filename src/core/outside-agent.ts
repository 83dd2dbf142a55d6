/** Another program that works in place of our own loop, as the operator named it. */

export type OutsideAgent =
  { readonly kind: 'preset'; readonly name: string } | { readonly kind: 'command'; readonly command: string };

/** At one packet, at once. */
export const MOST_ATTEMPTS = 16;

export function nameAgent(agent: OutsideAgent): string {
  return agent.kind === 'preset' ? agent.name : agent.command;
}

/** What a run's models cost and how far it may go, as the terminal and the page say before it starts. */

import type { Preview } from '../run/options.ts';
import { counted, dollars } from './wording.ts';

export function describePrice(endpoint: Preview['endpoints'][number]): { text: string; doubtful: boolean } {
  const { provider, input, output, long = [], priced, pricedOn, costUnknown } = endpoint;
  const rates = `$${input} in, $${output} out per million tokens`;
  if (provider === 'mock') return { text: 'free', doubtful: false };
  if (!priced && input === 0 && output === 0) {
    const consequence = `${costUnknown ? 'its cost is unknown and ' : ''}only the token ceiling binds it`;
    return { text: `no price is set, so ${consequence}`, doubtful: true };
  }
  if (costUnknown)
    return { text: `half of its price is set, so its cost is unknown: at least ${rates}`, doubtful: true };
  const dearer = long.map((each) => `; $${each.input} and $${each.output} above ${counted(each.above, 'token')}`);
  return { text: `${rates}${dearer.join('')}${pricedOn ? ` (as listed on ${pricedOn})` : ''}`, doubtful: false };
}

export function describeCeiling({ maxUsd, maxTokens }: Preview['ceiling'], endpoints: Preview['endpoints']): string {
  const tokens = counted(maxTokens, 'token');
  if (!endpoints.some(({ costUnknown }) => costUnknown)) return `${dollars(maxUsd)} and ${tokens}`;
  const countsDollars = endpoints.some(({ input, output }) => input + output > 0);
  return countsDollars ? `${dollars(maxUsd)} for what has a price, and ${tokens}` : tokens;
}

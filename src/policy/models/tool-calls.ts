/** Which tiers call tools. One that does not is asked in plain text. */

import type { TierName } from '../../core/model.ts';
import type { Models } from '../../core/project.ts';
import { routeFor } from './routing.ts';

export function callsTools({ tiers }: Models, tier: TierName): boolean {
  return tiers[tier]?.[0].supportsTools !== false;
}

export function classCallsTools(models: Models, taskClass: string | undefined): boolean {
  return callsTools(models, routeFor(models, taskClass).tier);
}

/** A plan takes tools to make, and is wasted on a worker that has none. */
export function canPlanGoal(models: Models): boolean {
  return classCallsTools(models, 'plan') && classCallsTools(models, 'implement');
}

/** What `--no-tool-calls` does. */
export function withoutToolCalls(models: Models): Models {
  const tiers = Object.entries(models.tiers).map(([name, endpoints]) => [
    name,
    endpoints.map((endpoint) => ({ ...endpoint, supportsTools: false, supportsEffort: false })),
  ]);
  return { ...models, tiers: Object.fromEntries(tiers) };
}

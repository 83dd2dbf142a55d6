/** Which model works is the operator's configuration, never a model's choice. */
import { EFFORTS, type Route, type TierName } from '../core/model.ts';
import type { Models } from '../core/project.ts';

/** `sovereign` is left out: nothing climbs into or past a controlled endpoint unless a policy names it. */
const DEFAULT_LADDER: readonly TierName[] = ['local', 'cheap', 'mid', 'frontier'];

/** A class without a row gets mid at medium, not the row `default`, as in Harnessie 1.1. */
export function routeFor(models: Models, taskClass: string | undefined): Route {
  return models.routing.get(taskClass ?? 'default') ?? { tier: 'mid', effort: 'medium' };
}

/** Where a gated task stands on its ladder. */
export interface Rung {
  readonly route: Route;
  readonly reformulated: boolean;
  readonly effortRaised: boolean;
}

export function firstRung(route: Route): Rung {
  return { route, reformulated: false, effortRaised: false };
}

/** Reformulate once, raise effort once on each tier, then take the next configured tier. The top rung repeats. */
export function climb(models: Models, rung: Rung): Rung {
  if (!rung.reformulated) return { ...rung, reformulated: true };
  const { tier, effort } = rung.route;
  const higher = EFFORTS[EFFORTS.indexOf(effort) + 1];
  if (!rung.effortRaised && higher && models.tiers[tier]?.[0].supportsEffort) {
    return { ...rung, route: { tier, effort: higher }, effortRaised: true };
  }
  const above = tier === 'sovereign' ? [] : DEFAULT_LADDER.slice(DEFAULT_LADDER.indexOf(tier) + 1);
  const next = above.find((name) => models.tiers[name]);
  return next ? { ...rung, route: { tier: next, effort: 'medium' }, effortRaised: false } : rung;
}

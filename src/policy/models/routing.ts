/** Which model works is the operator's configuration, never a model's choice. */
import { EFFORTS, type Route, TIERS, type TierName } from '../../core/model.ts';
import type { CascadePolicy, FailureReason, Models } from '../../core/project.ts';

/** `sovereign` is left out: nothing climbs into or past a controlled endpoint unless a policy names it. */
const DEFAULT_LADDER: readonly TierName[] = ['local', 'cheap', 'mid', 'frontier'];
/** A ladder gives a tier three attempts at most. */
const LONGEST_CLIMB = 3 * TIERS.length;

/** A class without a row gets mid at medium, not the row `default`. A ladder picks the tier. */
export function routeFor(models: Models, taskClass: string | undefined, policy?: CascadePolicy): Route {
  const route = models.routing.get(taskClass ?? 'default') ?? { tier: 'mid', effort: 'medium' };
  return policy ? { ...route, tier: policy.ladder[0] } : route;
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

/** The moves within a tier: reformulate once, and raise effort once where the model has a dial. */
function stepWithinTier(models: Models, rung: Rung): Rung | undefined {
  if (!rung.reformulated) return { ...rung, reformulated: true };
  const { tier, effort } = rung.route;
  const higher = EFFORTS[EFFORTS.indexOf(effort) + 1];
  const raises = !rung.effortRaised && higher && models.tiers[tier]?.[0].supportsEffort;
  return raises ? { ...rung, route: { tier, effort: higher }, effortRaised: true } : undefined;
}

function onTier(tier: TierName): Rung {
  return { route: { tier, effort: 'medium' }, reformulated: true, effortRaised: false };
}

/** The default ladder then takes the next configured tier. Its top rung repeats. */
export function climb(models: Models, rung: Rung): Rung {
  const { tier } = rung.route;
  const above = tier === 'sovereign' ? [] : DEFAULT_LADDER.slice(DEFAULT_LADDER.indexOf(tier) + 1);
  const next = above.find((name) => models.tiers[name]);
  return stepWithinTier(models, rung) ?? (next ? onTier(next) : rung);
}

/** Every tier that so many attempts at one task can come to, in order. */
export function listReachable(models: Models, route: Route, attempts: number, policy?: CascadePolicy): TierName[] {
  const tiers = new Set<TierName>();
  let rung = firstRung(route);
  for (let attempt = 0; attempt < Math.min(attempts, LONGEST_CLIMB); attempt++) {
    tiers.add(rung.route.tier);
    rung = policy ? decideCascade(models, policy, rung, policy.escalateOn).rung : climb(models, rung);
  }
  return [...tiers];
}

export interface Move {
  readonly action: 'step' | 'hold' | 'climb' | 'exhausted';
  readonly rung: Rung;
}

/** A cascade moves at the same pace, but climbs only for the reasons that it lists. The first matching rule wins. */
export function decideCascade(
  models: Models,
  policy: CascadePolicy,
  rung: Rung,
  reasons: readonly FailureReason[],
): Move {
  const listed = reasons.some((reason) => policy.escalateOn.includes(reason));
  const step = stepWithinTier(models, rung);
  // More effort neither changes a provider's mind nor gets a verdict from a silent verifier.
  if (step && (listed || reasons.includes('gate_fail'))) return { action: 'step', rung: step };
  if (!listed) return { action: 'hold', rung };
  const climbed = policy.ladder.indexOf(rung.route.tier);
  const next = climbed < policy.maxClimb ? policy.ladder[climbed + 1] : undefined;
  return next ? { action: 'climb', rung: onTier(next) } : { action: 'exhausted', rung };
}

/** Which model works is the operator's configuration, never a model's choice. */
import { EFFORTS, type Route, type TierName } from '../../core/model.ts';
import type { CascadePolicy, FailureReason, Models } from '../../core/project.ts';

/** `sovereign` is left out: nothing climbs into or past a controlled endpoint unless a policy names it. */
const DEFAULT_LADDER: readonly TierName[] = ['local', 'cheap', 'mid', 'frontier'];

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

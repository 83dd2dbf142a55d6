/** What a failed attempt leads to: the default ladder, or the phase's cascade with its headroom rule. */

import { type Halt, pause } from '../core/halt.ts';
import type { CascadePolicy, FailureReason, Project } from '../core/project.ts';
import { haltSchema } from '../core/results/common.ts';
import { committed } from '../core/spend.ts';
import type { StepKey } from '../core/steps.ts';
import { keys } from '../core/steps.ts';
import type { Egress } from '../egress/egress.ts';
import type { Grant } from '../policy/authority/grant.ts';
import { remaining, worstCase } from '../policy/models/budget.ts';
import { climb, decideCascade, type Rung } from '../policy/models/routing.ts';
import type { Recorder } from '../store/recorder.ts';

export interface LadderServices {
  readonly project: Pick<Project, 'models'>;
  readonly egress: Pick<Egress, 'ceiling'>;
  readonly record: Pick<Recorder, 'state' | 'once' | 'emitOnce'>;
}

export interface Failed {
  readonly key: StepKey;
  readonly grant: Grant;
  readonly policy: CascadePolicy | undefined;
  readonly rung: Rung;
  /** The most specific first. With none, a stronger worker would not help. */
  readonly reasons: readonly FailureReason[];
  /** No attempt is left. */
  readonly last: boolean;
}

export async function nextRung(
  services: LadderServices,
  { key, grant, policy, rung, reasons, last }: Failed,
): Promise<Rung | 'exhausted' | Halt> {
  const { models } = services.project;
  if (!policy && last) return 'exhausted';
  if (!policy) return reasons.includes('gate_fail') ? climb(models, rung) : rung;
  const move = last ? ({ action: 'exhausted', rung } as const) : decideCascade(models, policy, rung, reasons);
  const { action } = move;
  if (action === 'step') return move.rung;
  const { tier } = move.rung.route;
  const refusal = await services.record.once(keys.cascade(key, action), haltSchema.optional(), (step) => {
    const short = action === 'climb' ? lacksHeadroom(services, move.rung) : undefined;
    const reason = reasons.find((each) => policy.escalateOn.includes(each)) ?? reasons[0] ?? 'no_verdict';
    const facts = { phase: grant.phase, packet: grant.packet, policy: policy.name, reason };
    step.emit({
      kind: 'cascade_decision',
      ...facts,
      action: short ? 'refused_headroom' : action,
      tier: action === 'exhausted' ? null : tier,
    });
    return short;
  });
  return refusal ?? (action === 'exhausted' ? action : move.rung);
}

/** The worst first turn is taken as the tier's whole output cap, in and out. */
function lacksHeadroom({ project, egress, record }: LadderServices, { route: { tier } }: Rung): Halt | undefined {
  const [endpoint] = project.models.tiers[tier] ?? [];
  if (!endpoint) return undefined;
  const { input, output } = endpoint.price;
  const price = { input, output, cacheRead: input, cacheWrite: input };
  const turn = worstCase({ ...endpoint, price }, endpoint.maxTokens, endpoint.maxTokens);
  const left = remaining(egress.ceiling, committed(record.state.spend));
  if (turn.usd <= left.usd && turn.tokens <= left.tokens) return undefined;
  const lacksUsd = turn.usd > left.usd;
  const shortfall = lacksUsd
    ? `$${turn.usd.toFixed(2)} and ${turn.tokens} tokens, and $${left.usd.toFixed(2)} and ${left.tokens} are left`
    : `${turn.tokens} tokens, and ${left.tokens} are left`;
  return pause('budget', {
    summary: `the climb to ${tier} was refused for lack of headroom: its first turn could take ${shortfall}`,
    advice: { kind: lacksUsd ? 'raise_usd' : 'raise_tokens' },
  });
}

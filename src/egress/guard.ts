/**
 * Every model request passes `guard`, ours through `ask` and an outside agent's through the gateway. Its order is the
 * guarantee: the reserved classes; containment, against each endpoint; the boundary; then, in `meter`, the budget and
 * the request. An outage or a refusal moves sideways through the tier's fallbacks, and never up.
 */

import { setTimeout as sleep } from 'node:timers/promises';
import type { Advice } from '../core/advice.ts';
import { type Halt, pause } from '../core/halt.ts';
import type { Endpoint, Failure, TierName } from '../core/model.ts';
import type { Cascade } from '../core/project.ts';
import { actorOf } from '../policy/authority/grant.ts';
import { isUnexposed } from '../policy/models/containment.ts';
import { secretHalt, secretMetElsewhere } from '../policy/secrets/halt.ts';
import type { Sieve } from '../policy/secrets/sieve.ts';
import { isPassing, nextWait } from './backoff.ts';
import type { Egress } from './egress.ts';
import type { Asker, TierEndpoint } from './question.ts';
import type { Withheld } from './screen.ts';

/** How a server says that its model has no tools. */
const NO_TOOLS = /\b(?:not|no \w+ found that) support (?:tool|function)|tools? (?:\w+ ){0,2}not supported/i;

/** The model refused, and a fallback may not. */
export interface Declined {
  readonly kind: 'declined_by_provider';
}

/** Which of a tier's endpoints a request can go to. */
export interface Reach {
  /** A conversation starts from the endpoint that last answered it, whose cache and reasoning it holds. */
  readonly from?: number;
  /** The protocol that it is written in, if it cannot be put into another. */
  readonly speaks?: readonly string[];
}

/** A request in any form: `Screened` is what the boundary leaves of it, and `Done` is how it ends. */
export interface Outgoing<Screened extends Withheld, Done> extends Reach {
  readonly hasTools: boolean;
  screen(sieve: Sieve): Screened;
  send(screened: Screened, target: TierEndpoint): Promise<Done | Halt | Failure | Declined>;
}

export async function guard<Screened extends Withheld, Done extends { readonly kind: 'answer' }>(
  egress: Egress,
  asker: Asker,
  outgoing: Outgoing<Screened, Done>,
): Promise<Done | Halt> {
  const { record } = egress;
  const targets = listTargets(egress, asker, outgoing);
  if ('kind' in targets) return targets;
  if (record.state.containment.secretMet) return secretMetElsewhere();
  const screened = outgoing.screen(record.boundary.sieve);
  const secret = await passBoundary(egress, asker, screened);
  if (secret) return secret;
  const { key, caller, route, policy = null } = asker;
  for (const target of targets) {
    const result = await sendWithRetries(egress, asker, target, () => outgoing.send(screened, target));
    if (result.kind === 'answer' || result.kind === 'halt') return result;
    if (result.kind === 'failure' && (target.last || !isPassing(result))) {
      return giveUp(route.tier, target.endpoint, result, outgoing.hasTools);
    }
    const reason = result.kind === 'failure' ? 'availability' : 'refusal';
    const { phase, packet } = caller;
    await record.emit({
      kind: 'cascade_decision',
      key,
      phase,
      packet,
      policy,
      action: 'sideways',
      tier: route.tier,
      reason,
    });
  }
  throw new Error('The last endpoint of a tier always answers or halts.');
}

/** Arbitration is for people in every project, whatever its configuration lists. */
export function refuseReserved({ reserved }: Cascade, taskClass = 'default'): Halt | undefined {
  if (taskClass !== 'arbitration' && !reserved.includes(taskClass)) return undefined;
  return pause('reserved', {
    summary: `the class "${taskClass}" is reserved, so no model may do this work`,
    advice: { kind: 'do_reserved' },
  });
}

/** The endpoints that may be asked, in order. There is at least one. */
export function listTargets(
  { project: { models, cascade } }: Egress,
  { route: { tier }, contained, taskClass }: Pick<Asker, 'route' | 'contained' | 'taskClass'>,
  { from, speaks }: Reach,
): TierEndpoint[] | Halt {
  const reserved = refuseReserved(cascade, taskClass);
  if (reserved) return reserved;
  const all = (models.tiers[tier] ?? []).map((endpoint, alt) => ({ endpoint, alt }));
  const allowed = contained ? all.filter(({ endpoint }) => isUnexposed(models, tier, endpoint)) : all;
  if (allowed.length === 0) {
    return contained
      ? noContainedTier(`tier ${tier} is exposed`)
      : pause('model_error', { summary: `tier ${tier} is not configured`, advice: { kind: 'add_tier' } });
  }
  const usable = allowed.filter(({ endpoint }) => speaks?.includes(endpoint.provider) ?? true);
  if (usable.length === 0) {
    const spoken = [...new Set(allowed.map(({ endpoint }) => endpoint.provider))].join(' and ');
    return pause('model_error', {
      summary: `the agent needs the provider ${speaks?.join(' or ')}, and tier ${tier} has only ${spoken}, so nothing was sent`,
      advice: { kind: 'mend_tier' },
    });
  }
  const first = Math.max(
    0,
    usable.findIndex(({ alt }) => alt === from),
  );
  return [...usable.slice(first), ...usable.slice(0, first)].map((target, at) => ({
    ...target,
    last: at === usable.length - 1,
  }));
}

export function noContainedTier(why: string): Halt {
  return pause('containment', {
    summary: `this work is contained, and ${why}, so nothing was sent`,
    advice: { kind: 'contain_ladder' },
  });
}

async function passBoundary(
  { record }: Egress,
  { key, caller }: Asker,
  { personal, secrets }: Withheld,
): Promise<Halt | undefined> {
  if (record.boundary.sieve.strict && secrets.length > 0) {
    await record.emit({ kind: 'secret_egress_halt', key, ...actorOf(caller), kinds: [...new Set(secrets)] });
    return secretHalt(`the task or prompt of ${caller.agent}`, secrets);
  }
  if (personal.length > 0) {
    await record.emit({
      kind: 'boundary_strip',
      key,
      role: caller.role,
      kinds: [...new Set(personal)],
      count: personal.length,
    });
  }
  return undefined;
}

/** Backs off in place, for as long as the failure may pass. */
async function sendWithRetries<Other extends { readonly kind: 'answer' | 'halt' | Declined['kind'] }>(
  egress: Egress,
  { key, caller }: Asker,
  target: TierEndpoint,
  send: () => Promise<Other | Failure>,
): Promise<Other | Failure> {
  for (let retries = 0, waitedMs = 0; ; retries++) {
    const result = await send();
    if (result.kind !== 'failure') return result;
    const neverAnswered = result.cause === 'unreachable' && egress.record.state.spend.total.tokens === 0;
    const wait = nextWait(result, target.endpoint, { retries, waitedMs, brief: neverAnswered || !target.last });
    if (wait === undefined) return result;
    const model = target.endpoint.modelId;
    await egress.record.emit({
      kind: 'model_retry',
      key,
      ...actorOf(caller),
      model,
      cause: result.cause,
      wait_ms: wait,
    });
    await sleep(wait, undefined, { signal: egress.signal });
    waitedMs += wait;
  }
}

export function giveUp(tier: TierName, endpoint: Endpoint, failure: Failure, hasTools: boolean): Halt {
  const refusesTools = hasTools && NO_TOOLS.test(failure.detail);
  const who = `${endpoint.modelId} (tier ${tier})`;
  const causes: Record<Failure['cause'], [summary: string, advice: Advice]> = {
    rate_limit: [`${who} is still rate limited`, { kind: 'wait', until: 'limit' }],
    outage: [`${who} is still unavailable`, { kind: 'wait', until: 'outage' }],
    timeout: [`${who} stopped answering`, { kind: 'check_server' }],
    unreachable: [`${who} cannot be reached`, { kind: 'start_server' }],
    overflow: [
      `even without its history, the task does not fit the context window of ${who}`,
      { kind: 'enlarge_server_window' },
    ],
    auth: [`${who} did not accept the credentials`, { kind: 'set_key', variable: endpoint.apiKeyEnv }],
    rejected: [`${who} rejected the request`, { kind: refusesTools ? 'use_tool_model' : 'mend_tier' }],
  };
  const [summary, advice] = causes[failure.cause];
  return pause(failure.cause === 'overflow' ? 'context_overflow' : 'model_error', {
    summary,
    evidence: [failure.detail, failure.remedy ?? []].flat().join('\n'),
    advice: failure.remedy ? { kind: 'try_again' } : advice,
  });
}

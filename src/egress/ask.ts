/**
 * Every model request goes through `ask`, and its order is the guarantee: the recorded turn if there is one; the
 * reserved classes; containment, against each endpoint; the boundary; then, in `send`, the budget and the request.
 * An outage or a refusal moves sideways through the tier's fallbacks, and never up.
 */

import { setTimeout as sleep } from 'node:timers/promises';
import type { Advice } from '../core/advice.ts';
import { type Halt, pause } from '../core/halt.ts';
import type { Failure } from '../core/model.ts';
import type { Cascade } from '../core/project.ts';
import type { Answer } from '../core/results/conversation.ts';
import { answerSchema } from '../core/results/conversation.ts';
import { actorOf } from '../policy/authority/grant.ts';
import { isUnexposed } from '../policy/models/containment.ts';
import { secretHalt, secretMetElsewhere } from '../policy/secrets/halt.ts';
import { isPassing, nextWait } from './backoff.ts';
import type { Egress } from './egress.ts';
import type { Question, TierEndpoint } from './question.ts';
import { screen } from './screen.ts';
import { type Sent, send } from './send.ts';

/** How a server says that its model has no tools. */
const NO_TOOLS = /\b(?:not|no \w+ found that) support (?:tool|function)|tools? (?:\w+ ){0,2}not supported/i;

export async function ask(egress: Egress, question: Question): Promise<Answer | Halt> {
  const { record, project } = egress;
  const recorded = await record.recall(question.key, answerSchema);
  if (recorded) return recorded;
  const reserved = refuseReserved(project.cascade, question.taskClass);
  if (reserved) return reserved;
  const targets = listTargets(egress, question);
  if ('kind' in targets) return targets;
  const screened = await passBoundary(egress, question);
  if ('kind' in screened) return screened;
  const { key, caller, route, policy = null } = question;
  for (const target of targets) {
    const result = await sendWithRetries(egress, screened, target);
    if (result.kind === 'answer' || result.kind === 'halt') return result;
    if (result.kind === 'failure' && (target.last || !isPassing(result))) return giveUp(question, target, result);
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

/** A conversation starts from the endpoint that last answered it, whose cache and reasoning it holds. */
function listTargets(
  { project: { models } }: Egress,
  { route: { tier }, contained, earlier }: Question,
): TierEndpoint[] | Halt {
  const all = (models.tiers[tier] ?? []).map((endpoint, alt) => ({ endpoint, alt }));
  const usable = contained ? all.filter(({ endpoint }) => isUnexposed(models, tier, endpoint)) : all;
  if (usable.length === 0) {
    return contained
      ? noContainedTier(`tier ${tier} is exposed`)
      : pause('model_error', {
          summary: `tier ${tier} is not configured`,
          advice: { kind: 'add_tier' },
        });
  }
  const first = Math.max(
    0,
    usable.findIndex(({ alt }) => alt === earlier?.alt),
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

async function passBoundary({ record }: Egress, question: Question): Promise<Question | Halt> {
  if (record.state.containment.secretMet) return secretMetElsewhere();
  const { key, caller } = question;
  const { sieve } = record.boundary;
  const { prompt, personal, secrets } = screen(sieve, question.prompt);
  if (sieve.strict && secrets.length > 0) {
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
  return { ...question, prompt };
}

/** Backs off in place, for as long as the failure may pass. */
async function sendWithRetries(egress: Egress, question: Question, target: TierEndpoint): Promise<Sent> {
  const { key, caller } = question;
  for (let retries = 0, waitedMs = 0; ; retries++) {
    const result = await send(egress, question, target);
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

function giveUp({ route, prompt }: Question, { endpoint }: TierEndpoint, failure: Failure): Halt {
  const refusesTools = prompt.tools.length > 0 && NO_TOOLS.test(failure.detail);
  const who = `${endpoint.modelId} (tier ${route.tier})`;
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

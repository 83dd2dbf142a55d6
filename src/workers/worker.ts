/** The seam at which the gate offers a task. What a worker says proves nothing: its result is what its workdir holds. */

import * as z from 'zod';
import { forkWorkdir } from '../change/workdir.ts';
import type { Halt } from '../core/halt.ts';
import type { OutsideAgent } from '../core/outside-agent.ts';
import type { Role } from '../core/project.ts';
import type { Ending } from '../core/results/conversation.ts';
import type { StepKey } from '../core/steps.ts';
import { keys } from '../core/steps.ts';
import { callsTools } from '../policy/models/tool-calls.ts';
import type { Assignment } from './loop/assignment.ts';
import { confinedRoute, runAgent } from './loop/loop.ts';
import type { AgentServices } from './services.ts';
import { converseInText } from './text/converse.ts';
import type { PlainTask } from './text/prompts.ts';

export interface Offer extends Assignment {
  /** It takes the task in place of our own loop. */
  readonly outside?: OutsideAgent;
  /** The same task for a model that calls no tools. */
  inPlainText(): Promise<PlainTask | Halt>;
}

export type Worker = (offer: Offer) => Promise<Ending | Halt>;

/** A verifier that is given a phase of its own still works on a copy. */
export function workerFor(services: AgentServices, role: Role): Worker {
  if (role.kind !== 'verifier') return (offer) => makeOffer(services, offer);
  return async (offer) => {
    const { key, workdir } = offer;
    const base = await services.record.once(keys.copy(key), z.string(), async () => (await workdir.look()).hash);
    const copy = forkWorkdir(services, { namespace: key, base, origin: workdir.origin });
    return makeOffer(services, { ...offer, workdir: copy }).finally(copy.close);
  };
}

/** The tier decides between the loop of tool calls, plain text and an outside agent, so a ladder can hold each. */
export async function makeOffer(services: AgentServices, given: Offer): Promise<Ending | Halt> {
  const { models } = services.project;
  const { tier } = confinedRoute(services, given);
  const agent = given.role.kind === 'worker' ? (given.outside ?? models.tiers[tier]?.[0]?.outside) : undefined;
  const isPlain = !agent && !callsTools(models, tier);
  const offer = { ...given, key: await findKey(services, given.key, isPlain) };
  if (agent) {
    const { workOutside } = await import('./outside/agent.ts');
    return runAgent(services, offer, (_, assignment, progress) => workOutside(services, assignment, agent, progress));
  }
  if (!isPlain) return runAgent(services, offer);
  return runAgent(services, offer, async (_, assignment, progress) => {
    const task = await offer.inPlainText();
    return task.kind === 'halt' ? task : converseInText(services, assignment, task, progress);
  });
}

/** A conversation that was paused before the tier's setting changed cannot go on, so another takes its place. */
async function findKey({ record }: AgentServices, key: StepKey, isPlain: boolean): Promise<StepKey> {
  const other = keys.retold(key);
  if (record.state.steps.has(other)) return other;
  if (record.state.steps.has(key)) return key;
  const opening = await record.recall(keys.opening(key), z.object({ exhibits: z.unknown().optional() }));
  return opening && (opening.exhibits !== undefined) !== isPlain ? other : key;
}

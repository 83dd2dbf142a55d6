/** The seam at which the gate offers a task. What a worker says proves nothing: its result is what its workdir holds. */

import * as z from 'zod';
import { forkWorkdir } from '../change/workdir.ts';
import type { Halt } from '../core/halt.ts';
import type { Role } from '../core/project.ts';
import type { Ending } from '../core/results/conversation.ts';
import { keys } from '../core/steps.ts';
import type { Assignment } from './loop/assignment.ts';
import { runAgent } from './loop/loop.ts';
import type { AgentServices } from './services.ts';

export type Worker = (offer: Assignment) => Promise<Ending | Halt>;

/** A verifier that is given a phase of its own still works on a copy. */
export function workerFor(services: AgentServices, role: Role): Worker {
  if (role.kind !== 'verifier') return (offer) => runAgent(services, offer);
  return async (offer) => {
    const { key, workdir } = offer;
    const base = await services.record.once(keys.copy(key), z.string(), async () => (await workdir.look()).hash);
    const copy = forkWorkdir(services, { namespace: key, base, origin: workdir.origin });
    return runAgent(services, { ...offer, workdir: copy }).finally(copy.close);
  };
}

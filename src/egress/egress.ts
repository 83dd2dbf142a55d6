import type { Brain, Endpoint } from '../core/model.ts';
import type { Ceiling, Project } from '../core/project.ts';
import { openBrain } from '../providers/brain.ts';
import type { Recorder } from '../store/recorder.ts';

/** All that a model request needs, shared by every conversation of a run. */
export interface Egress {
  readonly record: Recorder;
  readonly project: Project;
  readonly ceiling: Ceiling;
  readonly signal: AbortSignal;
  /** Holds the keys and the proxy. */
  readonly env: NodeJS.ProcessEnv;
  brain(endpoint: Endpoint): Promise<Brain>;
  /** Settles when each request in flight does. Its reservation may then leave room for another. */
  readonly inFlight: Set<Promise<unknown>>;
  /** Other processes spend from the same budget. */
  readonly shared?: boolean;
}

interface Options extends Omit<Egress, 'brain' | 'inFlight'> {
  /** Answers in place of every endpoint. */
  readonly brain?: Brain;
}

export function openEgress({ env, brain, ...shared }: Options): Egress {
  const brains = new Map<unknown, Promise<Brain>>();
  return {
    ...shared,
    env,
    inFlight: new Set(),
    brain(endpoint: Endpoint): Promise<Brain> {
      if (brain) return Promise.resolve(brain);
      // Tiers that play one script share its queue.
      const identity = endpoint.script ? JSON.stringify(endpoint.script) : endpoint;
      const opened = brains.get(identity) ?? openBrain(endpoint, { env, turnsTaken: shared.record.state.queuedTurns });
      brains.set(identity, opened);
      return opened;
    },
  };
}

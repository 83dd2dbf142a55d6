/** The work that this server has under way. All of it gets its supervision here, and so its share of the caps. */

import type { Models } from '../core/project.ts';
import type { Preview, Supervision } from '../run/options.ts';
import { type Caps, takeShare } from './allowance.ts';
import type { Scope } from './scope.ts';

/** All that work can be given: no approver, approval policy, plugin or cluster. */
type Oversight = Pick<Supervision, 'env' | 'signal' | 'onEvent' | 'onPreview' | 'adaptModels'>;
type Hooks = Pick<Oversight, 'signal' | 'onEvent' | 'onPreview'>;
type Work<T> = (oversight: Oversight) => Promise<T>;

interface Job<T> {
  readonly done: Promise<T>;
  /** Settles, without failing, once the share is back. */
  readonly ended: Promise<unknown>;
  stop(): void;
}

export interface Jobs {
  /** Waits for the work's result. */
  carry<T>(work: Work<T>, hooks: { readonly signal: AbortSignal; onEvent(kind: string): void }): Promise<T>;
  /** Waits only until the run has its id and its ceiling. */
  start(work: Work<unknown>): Promise<Preview>;
  /** Absent unless this server has the run under way. */
  find(runId: string): Job<unknown> | undefined;
  /** Leaves every run resumable, and takes no more. */
  close(): Promise<void>;
}

interface Surroundings {
  readonly scope: Scope;
  readonly env: NodeJS.ProcessEnv;
  onModels(models: Models): void;
  /** For the operator. */
  log(line: string): void;
  onError(error: unknown): void;
}

export function openJobs(caps: Caps, { scope, env, onModels, log, onError }: Surroundings): Jobs {
  const closing = new AbortController();
  const active = new Set<Job<unknown>>();
  const runs = new Map<string, Job<unknown>>();

  async function underCaps<T>(work: Work<T>, hooks: Hooks, stop: AbortController): Promise<T> {
    const share = await takeShare(scope, caps);
    try {
      closing.signal.throwIfAborted();
      return await work({
        env,
        signal: AbortSignal.any([closing.signal, stop.signal, hooks.signal ?? []].flat()),
        onPreview: hooks.onPreview,
        onEvent(event, state): void {
          try {
            share.record(state.spend);
          } catch (error) {
            // A request that cannot be counted is not sent.
            if (!stop.signal.aborted) onError(error);
            stop.abort(error);
          }
          hooks.onEvent?.(event, state);
        },
        adaptModels(models: Models): Models {
          onModels(models);
          return share.limit(models);
        },
      });
    } finally {
      share.settle();
    }
  }

  function begin<T>(work: Work<T>, hooks: Hooks): Job<T> {
    closing.signal.throwIfAborted();
    const stop = new AbortController();
    const done = underCaps(work, hooks, stop).finally(() => active.delete(job));
    const job: Job<T> = { done, ended: done.catch(() => undefined), stop: () => stop.abort(new Error('stop_run')) };
    active.add(job);
    return job;
  }

  return {
    carry: (work, { signal, onEvent }) => begin(work, { signal, onEvent: ({ kind }) => onEvent(kind) }).done,
    start: (work) =>
      new Promise<Preview>((resolve, reject) => {
        let runId: string | undefined;
        const onPreview = (preview: Preview): void => {
          runId = preview.runId;
          runs.set(runId, job);
          log(`Run ${runId} started.`);
          resolve(preview);
        };
        const job: Job<unknown> = begin(work, { onPreview });
        void job.done
          .catch((error: unknown) => (runId === undefined ? reject(error) : onError(error)))
          .then(() => runId && runs.delete(runId) && log(`Run ${runId} ended. See: harnessie report ${runId}`));
      }),
    find: (runId) => runs.get(runId),
    async close(): Promise<void> {
      closing.abort(new Error('the server is closing'));
      await Promise.all([...active].map(({ ended }) => ended));
    },
  };
}

/** The work that this server has under way. All of it gets its supervision here, and so its share of the caps. */
import type { Preview, Supervision } from '../app/run-options.ts';
import type { Models } from '../core/project.ts';
import { committed, noSpend } from '../core/spend.ts';
import { type Caps, openAllowance } from './allowance.ts';

/** All that work can be given: no approver, approval policy, plugin or cluster. */
type Oversight = Pick<Supervision, 'env' | 'signal' | 'onEvent' | 'onPreview' | 'adaptModels'>;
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
  readonly env: NodeJS.ProcessEnv;
  onModels(models: Models): void;
  /** For the operator. */
  log(line: string): void;
  onError(error: unknown): void;
}

export function openJobs(caps: Caps, { env, onModels, log, onError }: Surroundings): Jobs {
  const allowance = openAllowance(caps);
  const closing = new AbortController();
  const active = new Set<Job<unknown>>();
  const runs = new Map<string, Job<unknown>>();

  function begin<T>(work: Work<T>, hooks: Pick<Oversight, 'signal' | 'onEvent' | 'onPreview'>): Job<T> {
    closing.signal.throwIfAborted();
    const share = allowance.take();
    const stop = new AbortController();
    let spend = noSpend();
    const done = work({
      env,
      signal: AbortSignal.any([closing.signal, stop.signal, hooks.signal ?? []].flat()),
      onPreview: hooks.onPreview,
      onEvent(event, state): void {
        spend = state.spend;
        hooks.onEvent?.(event, state);
      },
      adaptModels(models: Models): Models {
        onModels(models);
        return share.limit(models);
      },
    }).finally(() => {
      // A request that was cut off counts at its reservation.
      share.settle(committed(spend));
      active.delete(job);
    });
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

/** What a workflow engine is told and keeps about a run: ids, numbers and statuses, and nothing else. */
import type { RunJob } from './jobs.ts';
import type { JobOutcome } from './scheduler.ts';

export interface SessionPlan {
  readonly runId: string;
  readonly session: number;
  readonly jobs: readonly RunJob[];
  readonly limit: number;
  /** The phases whose jobs go to `containedQueue` and nowhere else. */
  readonly contained: readonly string[];
  readonly containedQueue?: string;
  /** A worker that is silent for this long loses its job. */
  readonly leaseSeconds: number;
}

export interface JobOrder extends Pick<SessionPlan, 'runId' | 'session' | 'leaseSeconds'> {
  readonly job: RunJob;
  readonly round: number;
  /** When the engine began this execution, in epoch milliseconds. */
  readonly generation: number;
}

/** A halt is a result. `failed` and `refused` end the session, and the log says why. */
export type JobResult = JobOutcome<RunJob> | { readonly kind: 'failed' } | { readonly kind: 'refused' };

export interface SessionResult {
  readonly status: 'passed' | 'halted' | 'failed' | 'refused' | 'cancelled';
  /** The phases that were reached. */
  readonly reached: readonly string[];
}

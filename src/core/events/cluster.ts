/** Events of runs on many machines. A session lasts from one start or resume until its work is back with the client. */

export interface ClusterEvents {
  /** `base` is the workspace as the workers get it, kept under `namespace`. */
  cluster_started: {
    session: number;
    namespace: string;
    base: string;
    /** The client's own workspace at that moment. Absent in format 1. */
    workspace?: string;
  };
  /** A client has come back to an open session. What it `changed` meanwhile does not reach that session. */
  cluster_attached: { session: number; changed: readonly string[] };
  /** No worker has asked this queue for jobs lately. */
  queue_unserved: { queue: string };
  cluster_ended: { session: number; cancelled: boolean };
  /** Requests under `scope` that an earlier try left in flight stay charged. */
  job_started: { job: string; scope: string; worker: string; round: number; attempt: number; contained: boolean };
  /** A change to memory, which the step's result describes. */
  memory_queued: Record<never, never>;
  /** A worker holds keys that the run has not met. The step's result has their fingerprints. */
  worker_keys_noted: Record<never, never>;
  job_refused: { job: string; worker: string; reason: string };
}

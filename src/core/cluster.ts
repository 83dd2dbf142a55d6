import type { LoggedEvent } from './events.ts';
import type { StepKey } from './steps.ts';

/** The latest session of a run on many machines. */
export interface ClusterState {
  readonly started: LoggedEvent<'cluster_started'>;
  open: boolean;
  /** The operator asked for it to stop, so it is never attached to again. */
  stopped: boolean;
  /** Whether some worker has accepted an ordinary job, and a contained one. */
  readonly served: { ordinary: boolean; contained: boolean };
  /** Phases that have started since their group, if they have one, last ended. */
  readonly ungathered: Set<string>;
  /** Claims that workers made. The client enters them in the ledger. */
  readonly claims: Map<string, string>;
  /** The steps that hold changes to memory, in order. */
  readonly memoryChanges: Set<StepKey>;
  /** The steps that hold the fingerprints of workers' keys, from this session and all earlier ones. */
  readonly workerKeys: Set<StepKey>;
  /** By worker. */
  readonly refusals: Map<string, string>;
}

export function foldCluster(cluster: ClusterState | undefined, event: LoggedEvent): ClusterState | undefined {
  if (event.kind === 'cluster_started')
    return {
      started: event,
      open: true,
      stopped: false,
      served: { ordinary: false, contained: false },
      ungathered: new Set(),
      claims: new Map(),
      memoryChanges: new Set(),
      workerKeys: new Set(cluster?.workerKeys),
      refusals: new Map(),
    };
  if (!cluster?.open) return cluster;
  if (event.kind === 'cluster_ended') cluster.open = false;
  if (event.kind === 'stop_requested') cluster.stopped = true;
  if (event.kind === 'memory_queued' && event.key) cluster.memoryChanges.add(event.key);
  if (event.kind === 'worker_keys_noted' && event.key) cluster.workerKeys.add(event.key);
  if (event.kind === 'job_started') cluster.served[event.contained ? 'contained' : 'ordinary'] = true;
  if (event.kind === 'phase_start') cluster.ungathered.add(event.phase);
  if (event.kind === 'parallel_group_done')
    for (const phase of Object.keys(event.statuses)) cluster.ungathered.delete(phase);
  if (event.kind === 'job_refused') cluster.refusals.set(event.worker, event.reason);
  if (event.kind === 'ownership_claimed' && !cluster.claims.has(event.path))
    cluster.claims.set(event.path, event.agent);
  return cluster;
}

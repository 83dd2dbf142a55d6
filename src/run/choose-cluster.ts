import { OperatorError } from '../core/problem.ts';
import type { ClusterChoice, Launch } from '../core/results/launch.ts';
import type { Recorder } from '../store/recorder.ts';
import { DEFAULT_CLUSTER } from './cluster.ts';
import type { Supervision } from './options.ts';
import { isClusterRecord } from './record.ts';

/** A run stays where it started: on this machine, or on many. */
export function chooseCluster(
  { cluster, approve }: Supervision,
  earlier: Launch | undefined,
  record: Recorder | undefined,
): ClusterChoice | undefined {
  const given = Object.fromEntries(Object.entries(cluster?.choice ?? {}).filter(([, value]) => value !== undefined));
  const inPostgres = record ? isClusterRecord(record) : given.address !== undefined;
  const refuse = (message: string): never => {
    throw new OperatorError('usage', message);
  };
  if (!inPostgres) {
    if (record?.state.cluster?.open) return refuse('This run was exported while workers had it. Resume the original.');
    return Object.keys(given).length === 0
      ? undefined
      : refuse('The flags for many machines need a run that was started with --temporal.');
  }
  if (record && isClusterRecord(record) && !record.startedHere)
    return refuse('This run was started in another folder, which has its workspace. Resume it there.');
  const { address, ...rest } = { ...DEFAULT_CLUSTER, ...earlier?.cluster, ...given };
  if (!cluster || address === undefined)
    return refuse('This run is on many machines. Resume it with --temporal ADDRESS.');
  if (approve) return refuse('Workers have no terminal to ask on. Use --approval-policy, or answer from the inbox.');
  return { ...rest, address };
}

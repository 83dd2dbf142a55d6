import { join } from 'node:path';
import { addLegacyReports } from '../compat/phases.ts';
import { loadBoundary } from '../config/boundary.ts';
import { OperatorError } from '../core/problem.ts';
import { openFolderStore } from '../store/folder-store.ts';
import { readJournal } from '../store/journal.ts';
import { isInPostgres, runPlaces } from '../store/places.ts';
import { type Listener, openRecorder, type Recorder } from '../store/recorder.ts';
import { findRunKeys } from './configured-keys.ts';
import type { ClusterRecord } from './postgres/record.ts';
import { openTraced } from './traces/traced.ts';

export interface RunAddress {
  /** The folder that holds `runs/`. */
  readonly root: string;
  readonly runId: string;
  readonly onEvent?: Listener;
  /** For a run that is kept in Postgres. The default is this process's. */
  readonly env?: NodeJS.ProcessEnv;
}

interface Opening {
  readonly home: string;
  readonly id: string;
  readonly create: boolean;
  readonly inPostgres: boolean;
  readonly env: NodeJS.ProcessEnv;
  readonly durable?: boolean;
}

export function openRecord({ inPostgres, durable = true, ...address }: Opening, onEvent?: Listener): Promise<Recorder> {
  const open = async (listener?: Listener): Promise<Recorder> =>
    inPostgres
      ? (await import('./postgres/record.ts')).openClusterRecord(address, listener)
      : openRecorder((onStored) => openFolderStore({ ...address, durable }, onStored), listener);
  return openTraced(open, address.id, onEvent);
}

export function isClusterRecord(record: Recorder): record is ClusterRecord {
  return 'database' in record;
}

/** Takes an existing run for writing, for as long as `work` lasts. A broken chain or a busy run is refused. */
export async function withRecord<T>(
  { root, runId, onEvent, env = process.env, attaching = false }: RunAddress & { readonly attaching?: boolean },
  work: (record: Recorder) => Promise<T>,
): Promise<T> {
  const inPostgres = isInPostgres(root, runId);
  const record = await openRecord({ home: root, id: runId, create: false, inPostgres, env }, onEvent);
  try {
    if (record.state.cluster?.open && !attaching) {
      const message = `Workers still have run ${runId}. Attach to it, and answer once it has halted.`;
      throw new OperatorError('run.busy', message, { next: `harnessie resume ${runId}` });
    }
    await addLegacyReports(record.state, () => readJournal(runPlaces(root, runId).journal));
    await raiseRecordedBoundary(record, { root, runId, env });
    return await work(record);
  } finally {
    await record.close();
  }
}

/** Whether the boundary is on is known here only from the record. Resuming adds the project's other settings. */
export async function raiseRecordedBoundary(
  record: Recorder,
  { root, runId, env = process.env }: RunAddress,
): Promise<void> {
  const keys = await findRunKeys(root, record, env);
  const { allow = [] } = loadBoundary(join(root, 'config/boundary.yaml'), root).boundary ?? {};
  await record.raiseBoundary({ runId, enabled: false, contextual: false, allow, ...keys });
}

/** Nothing, where another process has the run. */
export function unlessBusy<T>(work: Promise<T>): Promise<T | undefined> {
  return work.catch((error: unknown) => {
    if (error instanceof OperatorError && error.code === 'run.busy') return undefined;
    throw error;
  });
}

/** The operator's way into a run's shared log. It needs no lease, so it works while a client and workers have theirs. */

import { openDatabase } from '../../store/postgres/database.ts';
import { OPERATOR_LEASE } from '../../store/postgres/leases.ts';
import { openLeasedStore } from '../../store/postgres/postgres-store.ts';
import { openSharedLog } from '../../store/postgres/shared-log.ts';
import { openRecorder, type Recorder } from '../../store/recorder.ts';
import { type RunAddress, raiseRecordedBoundary } from '../record.ts';
import { pullRuns } from './pull.ts';

export async function withSharedRecord<T>(address: RunAddress, work: (record: Recorder) => Promise<T>): Promise<T> {
  const { root, runId: id, env = process.env } = address;
  const database = await openDatabase(env);
  try {
    const leased = { database, id, log: openSharedLog(database, id), lease: OPERATOR_LEASE };
    const record = await openRecorder((onEvent) => openLeasedStore(leased, onEvent));
    await raiseRecordedBoundary(record, address);
    const result = await work(record);
    await pullRuns([{ home: root, runId: id }], env);
    return result;
  } finally {
    await database.close();
  }
}
